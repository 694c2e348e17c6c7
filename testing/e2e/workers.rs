//! Workers: claims, takeovers, and runs that wait for a person.

pub mod claimer;
mod job;
pub mod worker;

use futures::future::join_all;
use futures::{StreamExt, stream};
use turnlog_client::Client;
use turnlog_client::v1::BusyPolicy::{Queue, Steer};
use turnlog_client::v1::append_stream_response::News;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::*;
use turnlog_testbed::Tenant;

use self::worker::{AGENT, Worker, apply, register, send, words};
use crate::harness::events::batch;
use crate::harness::{eventually, history, reason, run, soon, start};

/// Sends a first message to the session `s`, and claims its run.
async fn begin(client: &Client, limits: AgentLimits, period_ms: u32) -> Worker {
    register(client, limits).await;
    send(client, "s", "Go.", Queue).await;
    Worker::claim_for(client, period_ms).await
}

async fn failure(client: &Client, run_id: &str) -> String {
    eventually("the run to fail", async || run(client, "s", run_id).await.error).await.code
}

#[tokio::test]
async fn asking_for_work_registers_the_agent_and_a_run_goes_to_one_worker_of_its_tenant() {
    let (cluster, Tenant { client, .. }) = start().await;
    assert!(Worker::finds_nothing(&client).await);
    send(&client, "s", "Go.", Queue).await;

    assert!(Worker::finds_nothing(&cluster.tenant("other").await.unwrap().client).await);
    let empty_handed = join_all((0..8).map(|_| Worker::finds_nothing(&client))).await;
    assert_eq!(empty_handed.iter().filter(|nothing| !**nothing).count(), 1);

    apply(
        &client,
        AGENT,
        AgentSpec { provider: "anthropic".into(), model: "m".into(), ..Default::default() },
    )
    .await;
    let request = ClaimRunRequest { agent: AGENT.into(), ..Default::default() };
    assert_eq!(reason(client.workers().claim_run(request).await), "invalid_request");
}

#[tokio::test]
async fn a_waiting_worker_gets_the_message_that_comes() {
    let (_cluster, Tenant { client, .. }) = start().await;
    register(&client, AgentLimits::default()).await;

    let (worker, sent) = tokio::join!(Worker::claim(&client), send(&client, "s", "Go.", Queue));

    assert_eq!((worker.run_id, worker.claimed.input_id), (sent.run_id, sent.input_id));
}

#[tokio::test]
async fn a_dead_worker_is_taken_over_its_late_result_is_fenced_and_the_queue_drains() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let mut dead = begin(&client, AgentLimits::default(), 200).await;
    send(&client, "s", "Next.", Queue).await;

    let mut heir = Worker::claim(&client).await;
    assert_eq!((&heir.run_id, heir.lease_token), (&dead.run_id, 2));
    assert_eq!(heir.result("c1", "unknown").await, None);
    assert_eq!(dead.result("c1", "late").await.unwrap(), "stale_fence");

    let note = SessionUpdated { title: Some("A note from outside".into()), ..Default::default() };
    client.append("s", [Event::new("note", "", Body::SessionUpdated(note))]).await.unwrap();
    heir.finish("One.").await;
    Worker::claim(&client).await.finish("Two.").await;

    assert_eq!(words(&client, "s").await, ["Go.", "unknown", "One.", "Next.", "Two."]);
    assert_eq!(client.get_session("s").await.unwrap().status(), SessionStatus::Idle);
}

#[tokio::test]
async fn waiting_for_a_worker_has_a_limit_at_first_after_an_expiry_and_after_a_release() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let expired = begin(&client, AgentLimits { worker_timeout_ms: 3_000, ..Default::default() }, 100).await;
    assert_eq!(failure(&client, &expired.run_id).await, "worker_timeout");

    send(&client, "s", "Released.", Queue).await;
    let released = Worker::claim(&client).await;
    released.release().await;
    let unclaimed = send(&client, "s", "Unclaimed.", Queue).await;

    assert_eq!(failure(&client, &released.run_id).await, "worker_timeout");
    assert_eq!(failure(&client, &unclaimed.run_id).await, "worker_timeout");
}

#[tokio::test]
async fn a_run_that_waits_for_a_person_holds_no_worker_and_counts_no_takeover() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let mut worker = begin(&client, AgentLimits::default(), 0).await;

    for round in 0..=turnlog_core::limits::TAKEOVERS.max {
        let id = format!("c{round}");
        worker.call(&id, InteractionKind::Approval, 0).await;
        worker.release().await;
        assert!(Worker::finds_nothing(&client).await);
        let waiting = run(&client, "s", &worker.run_id).await;
        assert_eq!(
            (waiting.wait.unwrap().kind(), waiting.lease_holder.as_str()),
            (WaitKind::Interaction, "")
        );

        client.control().answer(worker.answer(&id, Decision::Approved)).await.unwrap();
        worker = Worker::claim(&client).await;
    }
    worker.finish("Done.").await;
}

#[tokio::test]
async fn of_two_answers_one_wins_and_it_is_not_lost_to_a_release_that_did_not_see_it() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let mut worker = begin(&client, AgentLimits::default(), 0).await;
    worker.call("c1", InteractionKind::Approval, 0).await;
    worker.call("c2", InteractionKind::Question, 0).await;
    let answer = async |id, decision| client.control().answer(worker.answer(id, decision)).await;

    for (id, unfit) in [("c1", Decision::Answered), ("c1", Decision::Expired), ("c2", Decision::Approved)] {
        assert_eq!(reason(answer(id, unfit).await), "incompatible_interaction_kind");
    }
    let (yes, no) = tokio::join!(answer("c1", Decision::Approved), answer("c1", Decision::Rejected));
    assert_eq!(reason(yes.and(no)), "interaction_already_resolved");

    worker.release().await;
    Worker::claim(&client).await.release().await;
    assert!(Worker::finds_nothing(&client).await);
}

#[tokio::test]
async fn an_unanswered_approval_expires_and_the_session_goes_on() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let mut worker = begin(&client, AgentLimits::default(), 0).await;
    send(&client, "s", "Next.", Queue).await;
    worker.call("patient", InteractionKind::Question, 0).await;
    worker.call("hasty", InteractionKind::Approval, 100).await;

    assert_eq!(failure(&client, &worker.run_id).await, "interaction_timeout");

    let resolutions = history(&client, "s").await.into_iter().filter_map(|message| message.resolution);
    let decisions: Vec<_> = resolutions.map(|resolution| resolution.decision()).collect();
    assert_eq!(decisions, [Decision::Canceled, Decision::Expired]);
    assert_eq!(Worker::claim(&client).await.question(), "Next.");
}

#[tokio::test]
async fn a_clients_tool_is_claimed_once() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let mut worker = begin(&client, AgentLimits::default(), 0).await;
    worker.call("tool", InteractionKind::ClientTool, 0).await;
    worker.call("approval", InteractionKind::Approval, 0).await;
    worker.release().await;

    let claim = async |interaction_id: &str, key: &str| {
        let (session_id, run_id) = ("s".into(), worker.run_id.clone());
        let (interaction_id, key) = (interaction_id.into(), key.into());
        let request = ClaimCallRequest {
            session_id,
            run_id,
            interaction_id,
            idempotency_key: key,
            ..Default::default()
        };
        client.control().claim_call(request).await.map(|response| response.into_inner().seq)
    };
    assert_eq!(claim("tool", "mine").await.unwrap(), claim("tool", "mine").await.unwrap());
    assert_eq!(reason(claim("tool", "theirs").await), "call_already_claimed");
    assert_eq!(reason(claim("approval", "another").await), "incompatible_interaction_kind");
    assert!(run(&client, "s", &worker.run_id).await.pending_interactions[0].claimed);
    assert!(Worker::finds_nothing(&client).await);

    let result =
        AnswerRequest { idempotency_key: "mine".into(), ..worker.answer("tool", Decision::Answered) };
    client.control().answer(result).await.unwrap();
    assert_eq!(Worker::claim(&client).await.run_id, worker.run_id);
}

#[tokio::test]
async fn an_append_stream_tells_its_worker_of_steering_even_from_before_it_opened() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let worker = begin(&client, AgentLimits::default(), 0).await;
    send(&client, "s", "Not for this run.", Queue).await;
    send(&client, "s", "Faster.", Steer).await;

    let notices_after_seq = worker.claimed.run.map(|run| run.first_seq);
    let request =
        AppendStreamRequest { append: Some(batch("s", vec![])), notices_after_seq, ..Default::default() };
    let requests = stream::iter([request]).chain(stream::pending());
    let mut responses = client.ingest().append_stream(requests).await.unwrap().into_inner();

    let notice = loop {
        if let Some(News::Notice(event)) = soon("news", responses.message()).await.unwrap().unwrap().news {
            break event;
        }
    };
    assert_eq!(notice.parts(), [Part::text("", "Faster.")]);
}
