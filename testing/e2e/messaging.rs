//! Messages to agents: the queue, the busy policies, and what else a user can ask of a session.

use turnlog_client::v1::BusyPolicy::{Interrupt, Queue, Reject, Steer};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::*;
use turnlog_testbed::{Cluster, Service, Tenant};

use crate::harness::events::Producer;
use crate::harness::{self, history, log, reason, run};
use crate::workers::worker::{AGENT, Worker, apply, cancel, message, register, send, words};

async fn start() -> (Cluster, Tenant) {
    let (cluster, tenant) = harness::start().await;
    register(&tenant.client, AgentLimits::default()).await;
    (cluster, tenant)
}

#[tokio::test]
async fn a_message_makes_a_run_that_keeps_its_agent_and_a_retry_makes_no_other() {
    let (mut cluster, Tenant { client, .. }) = start().await;
    let options = RunOptions { system_prompt: Some("Be brief.".into()), max_steps: 3, ..Default::default() };
    let request = SendMessageRequest { options: Some(options.clone()), ..message("s", "When?", Queue) };
    let sent = client.control().send_message(request.clone()).await.unwrap().into_inner();
    assert_eq!(run(&client, "s", &sent.run_id).await.wait.unwrap().kind(), WaitKind::Worker);

    apply(&client, AGENT, AgentSpec { system_prompt: "Changed.".into(), ..Default::default() }).await;
    let mut worker = Worker::claim(&client).await;
    assert_eq!((worker.question(), worker.claimed.agent.as_ref().unwrap().version), ("When?", 1));
    assert_eq!(worker.claimed.assignment.clone().unwrap().options, Some(options));
    worker.finish("In May.").await;

    cluster.restart(Service::Reducer, 0).await.unwrap();
    let retried = client.control().send_message(request.clone()).await.unwrap().into_inner();
    assert_eq!(retried, SendMessageResponse { duplicate: true, ..sent });
    let other = SendMessageRequest { parts: vec![Part::text("", "Where?")], ..request };
    assert_eq!(reason(client.control().send_message(other).await), "conflicting_event_id");
    assert_eq!(words(&client, "s").await, ["When?", "In May."]);

    let unaddressed = SendMessageRequest { agent: String::new(), ..message("s", "And then?", Queue) };
    client.control().send_message(unaddressed).await.unwrap();
    assert_eq!(Worker::claim(&client).await.claimed.agent.unwrap().version, 2);
}

#[tokio::test]
async fn a_message_that_cannot_be_answered_is_refused_and_leaves_no_session() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let good = message("s", "Hi", Queue);
    let tool = ClientTool { name: "no spaces".into(), ..Default::default() };
    let options = Some(RunOptions { client_tools: vec![tool], ..Default::default() });

    for (request, expected) in [
        (SendMessageRequest { agent: "nobody".into(), ..good.clone() }, "agent_not_found"),
        (SendMessageRequest { agent: String::new(), ..good.clone() }, "invalid_request"),
        (SendMessageRequest { parts: vec![], ..good.clone() }, "invalid_request"),
        (SendMessageRequest { parts: vec![Part::default()], ..good.clone() }, "invalid_event"),
        (SendMessageRequest { parts: vec![Part::text("a", "b"); 2], ..good.clone() }, "duplicate_part_id"),
        (SendMessageRequest { busy_policy: 99, ..good.clone() }, "invalid_request"),
        (SendMessageRequest { options, ..good }, "invalid_request"),
    ] {
        assert_eq!(reason(client.control().send_message(request).await), expected);
    }
    assert_eq!(reason(client.get_session("s").await), "session_not_found");
}

#[tokio::test]
async fn however_a_run_stops_the_next_message_starts_in_the_same_commit_even_on_a_cold_reducer() {
    let (mut cluster, Tenant { client, .. }) = start().await;
    for question in ["complete", "violate", "interrupt", "cancel", "withdrawn", "last"] {
        assert_eq!(send(&client, "s", question, Queue).await.queued, question != "complete");
    }
    assert_eq!(reason(client.control().send_message(message("s", "no", Reject)).await), "session_busy");

    let withdrawal = |id: &str| WithdrawMessageRequest { session_id: "s".into(), input_id: id.into() };
    let withdrawn = client.control().withdraw_message(withdrawal("withdrawn")).await.unwrap().into_inner();
    assert_eq!(
        client.control().withdraw_message(withdrawal("withdrawn")).await.unwrap().into_inner(),
        withdrawn
    );
    assert_eq!(reason(client.control().withdraw_message(withdrawal("complete")).await), "input_not_queued");
    cluster.restart(Service::Reducer, 0).await.unwrap();

    for question in ["complete", "violate", "interrupt", "cancel"] {
        let mut worker = Worker::claim(&client).await;
        assert_eq!(worker.question(), question);
        assert!(Worker::finds_nothing(&client).await);

        let ending = match question {
            "complete" => worker.events.finish(),
            "violate" => worker.events.close("never-started"),
            "interrupt" => worker.events.event(Body::RunInterrupted(RunInterrupted::default())),
            _ => {
                cancel(&client, "s").await;
                worker.events.finish()
            }
        };
        worker.try_append(vec![ending]).await;

        let stopped_at = run(&client, "s", &worker.run_id).await.last_seq as usize;
        let [stop, next] = &log(&client, "s").await[stopped_at - 1..=stopped_at] else { panic!() };
        assert!(matches!(next.body, Some(Body::RunStarted(_))) && next.commit_time == stop.commit_time);
    }
    assert_eq!(Worker::claim(&client).await.question(), "last");
}

#[tokio::test]
async fn steering_joins_the_run_that_takes_it_and_otherwise_starts_its_own() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let first = send(&client, "s", "Write it.", Steer).await;
    assert_eq!((first.queued, first.steered_run_id.as_str()), (false, ""));
    let mut worker = Worker::claim(&client).await;

    assert_eq!(send(&client, "s", "In Rust.", Steer).await.steered_run_id, worker.run_id);
    worker.take_steering("In Rust.").await.unwrap();
    worker.take_steering("In Rust.").await.unwrap();

    let late = send(&client, "s", "With tests.", Steer).await;
    send(&client, "s", "Later.", Queue).await;
    assert_eq!(reason(worker.take_steering("Later.").await), "input_not_queued");
    worker.finish("Done.").await;

    assert_eq!(Worker::claim(&client).await.run_id, late.run_id);
    assert_eq!(words(&client, "s").await, ["Write it.", "In Rust.", "Done.", "With tests."]);
}

#[tokio::test]
async fn never_mind_denies_the_pending_call_and_goes_ahead_of_the_queue() {
    let (_cluster, Tenant { client, .. }) = start().await;
    send(&client, "s", "Clean up.", Queue).await;
    let mut worker = Worker::claim(&client).await;
    worker.call("c1", InteractionKind::Approval, 0).await;
    send(&client, "s", "Later.", Queue).await;

    assert!(!send(&client, "s", "Never mind.", Interrupt).await.queued);

    let canceled = run(&client, "s", &worker.run_id).await;
    assert_eq!((canceled.status(), canceled.discarded), (RunStatus::Canceled, false));
    let resolution = history(&client, "s").await.into_iter().find_map(|message| message.resolution);
    assert_eq!(resolution.unwrap().decision(), Decision::Rejected);
    let denial = "Not executed: the user denied it, and sent a new message.";
    assert_eq!(words(&client, "s").await, ["Clean up.", "{}", denial, "Never mind."]);

    Worker::claim(&client).await.finish("Fine.").await;
    assert_eq!(Worker::claim(&client).await.question(), "Later.");
}

#[tokio::test]
async fn a_message_of_sixteen_mebibytes_waits_in_the_queue_and_arrives_whole() {
    let (_cluster, Tenant { client, .. }) = start().await;
    send(&client, "s", "First.", Queue).await;
    let long = "\0é.".repeat(4 * 1_024 * 1_024);
    let parts = vec![Part::text("", "See:"), Part::text("", &long)];
    client.control().send_message(SendMessageRequest { parts, ..message("s", "long", Queue) }).await.unwrap();

    Worker::claim(&client).await.finish("Yes.").await;

    let parts = Worker::claim(&client).await.claimed.parts;
    assert_eq!(parts[1].overflow.as_ref().unwrap().size_bytes, long.len() as u64);
    assert!(words(&client, "s").await[2] == format!("See:{long}"));
}

#[tokio::test]
async fn compacting_is_a_run_with_no_message_and_clearing_needs_an_idle_session() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let clear = ClearContextRequest { session_id: "s".into(), idempotency_key: "clear".into() };
    send(&client, "s", "When?", Queue).await;
    let compact = CompactRequest { session_id: "s".into(), ..Default::default() };
    let compaction = client.control().compact(compact).await.unwrap().into_inner();
    assert_eq!(reason(client.control().clear_context(clear.clone()).await), "session_busy");

    Worker::claim(&client).await.finish("In May.").await;
    let mut worker = Worker::claim(&client).await;
    assert_eq!((&worker.run_id, worker.claimed.parts.len()), (&compaction.run_id, 0));
    assert!(worker.claimed.assignment.as_ref().unwrap().compact_only);
    let finish = worker.events.finish();
    worker.append(vec![finish]).await;

    let cleared = client.control().clear_context(clear.clone()).await.unwrap().into_inner();
    assert!(matches!(log(&client, "s").await.pop().unwrap().body, Some(Body::ContextCleared(_))));
    send(&client, "s", "Anew.", Queue).await;
    assert_eq!(client.control().clear_context(clear).await.unwrap().into_inner(), cleared);
}

#[tokio::test]
async fn a_copy_of_a_log_gives_no_worker_any_work() {
    let (cluster, Tenant { client, .. }) = start().await;
    let running = send(&client, "s", "Running.", Queue).await;
    let queued = send(&client, "s", "Queued.", Queue).await;
    let squatter = Producer::new(&queued.run_id).start();
    assert_eq!(reason(client.append("s", [squatter]).await), "already_exists");

    Worker::claim(&client).await;
    let fork = ForkRequest { session_id: "s".into(), new_session_id: "fork".into(), ..Default::default() };
    client.control().fork(fork).await.unwrap();
    assert!(Worker::finds_nothing(&client).await);

    let other = cluster.tenant("other").await.unwrap().client;
    other.append("copy", log(&client, "s").await).await.unwrap();
    assert!(Worker::finds_nothing(&other).await);

    other.append("copy", [Producer::new(&running.run_id).finish()]).await.unwrap();
    assert!(Worker::finds_nothing(&other).await);
    assert_eq!(other.get_session("copy").await.unwrap().run_count, 1);
}
