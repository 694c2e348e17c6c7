//! How runs end: cancels, the idle limit, and takeovers.

use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::*;
use turnlog_testbed::Service;

use crate::harness::events::{Producer, batch};
use crate::harness::{eventually, history, reason, run, start, text};

async fn shown(client: &Client, session_id: &str) -> Vec<(String, MessageStatus)> {
    history(client, session_id).await.iter().map(|message| (text(message), message.status())).collect()
}

async fn stopped(client: &Client, session_id: &str) -> Run {
    let has_stopped =
        async || Some(run(client, session_id, "r").await).filter(|run| run.status() != RunStatus::Running);
    eventually("the run to stop", has_stopped).await
}

#[tokio::test]
async fn a_cancel_keeps_the_partial_answer_unless_it_discards_it() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let question = ("Hi".to_owned(), MessageStatus::Completed);

    for (session_id, discard) in [("keep", false), ("discard", true)] {
        let turn = Producer::new("r").turn("Hi", "Hel");
        client.append(session_id, turn[..5].to_vec()).await.unwrap();
        assert_eq!(shown(client, session_id).await[1], ("Hel".to_owned(), MessageStatus::Open));

        let request = CancelRequest { session_id: session_id.into(), discard, ..Default::default() };
        assert_eq!(
            client.control().cancel(request).await.unwrap().into_inner().runs[0].status(),
            RunStatus::Canceled
        );
        assert_eq!(reason(client.append(session_id, turn[5..].to_vec()).await), "run_already_terminal");
    }

    assert_eq!(
        shown(client, "keep").await,
        [question.clone(), ("Hel".to_owned(), MessageStatus::Interrupted)]
    );
    assert_eq!(shown(client, "discard").await, [question]);
}

#[tokio::test]
async fn a_noted_error_is_in_history_until_a_delta_follows_it() {
    let (_cluster, tenant) = start().await;
    let mut agent = Producer::new("r");
    let error = Some(Error { code: "retrying".into(), ..Default::default() });
    let kinds = async || history(&tenant.client, "s").await.iter().map(Message::kind).collect::<Vec<_>>();

    let events = vec![agent.start(), agent.open("m"), agent.event(Body::ErrorNoted(ErrorNoted { error }))];
    tenant.client.append("s", events).await.unwrap();
    assert_eq!(kinds().await, [MessageKind::Message, MessageKind::Error]);

    tenant.client.append("s", vec![agent.delta("m", "Back")]).await.unwrap();
    assert_eq!(kinds().await, [MessageKind::Message]);
}

#[tokio::test]
async fn silence_fails_a_live_run_and_interrupts_a_recorded_one_even_after_a_restart() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut agent = Producer::new("r");
    let started = agent.event(Body::RunStarted(RunStarted { idle_timeout_ms: 500, ..Default::default() }));
    let events = vec![started, agent.open("m"), agent.delta("m", "Half")];

    client.append("live", events.clone()).await.unwrap();
    client.append_with(AppendRequest { recorded: true, ..batch("recorded", events) }).await.unwrap();
    cluster.restart(Service::Reducer, 0).await.unwrap();

    assert_eq!(stopped(client, "live").await.error.unwrap().code, "idle_timeout");
    assert_eq!(shown(client, "live").await[0], ("Half".to_owned(), MessageStatus::Failed));
    assert_eq!(stopped(client, "recorded").await.status(), RunStatus::Interrupted);

    client
        .append("recorded", vec![agent.delta("m", " done"), agent.close("m"), agent.finish()])
        .await
        .unwrap();
    assert_eq!(shown(client, "recorded").await, [("Half done".to_owned(), MessageStatus::Completed)]);
}

#[tokio::test]
async fn a_keep_alive_is_acknowledged_with_the_deadline_that_is_stored() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    client.append("s", vec![Producer::new("r").start()]).await.unwrap();
    let before = run(client, "s", "r").await.wait.unwrap().deadline_time;

    let request = KeepAliveRequest { session_id: "s".into(), run_id: "r".into(), lease_token: 0 };
    let promised = client.ingest().keep_alive(request).await.unwrap().into_inner().deadline_time;

    assert_ne!(promised, before);
    assert_eq!(run(client, "s", "r").await.wait.unwrap().deadline_time, promised);
}

#[tokio::test]
async fn a_late_write_from_the_old_holder_is_fenced_by_any_reducer() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut agent = Producer::new("r");
    client.append("s", vec![agent.start()]).await.unwrap();

    let (session_id, run_id) = ("s".to_owned(), "r".to_owned());
    let claim =
        AcquireLeaseRequest { session_id: session_id.clone(), run_id: run_id.clone(), ..Default::default() };
    let acquire = async |holder: &str, period_ms| {
        let request = AcquireLeaseRequest { holder: holder.into(), period_ms, ..claim.clone() };
        client
            .ingest()
            .acquire_lease(request)
            .await
            .map(|response| response.into_inner().lease.unwrap().token)
    };

    let old = acquire("old", 50).await.unwrap();
    let new = eventually("the lease to expire", async || acquire("new", 600_000).await.ok()).await;
    cluster.restart(Service::Reducer, 0).await.unwrap();
    assert_eq!(reason(acquire("third", 50).await), "lease_held");
    assert_eq!(run(client, "s", "r").await.lease_holder, "new");

    let write = batch("s", vec![agent.open("m")]);
    let reason_for = async |lease_token| {
        client
            .append_with(AppendRequest { lease_token, ..write.clone() })
            .await
            .unwrap()
            .receipts
            .remove(0)
            .reason
    };
    assert_eq!(
        [reason_for(old).await, reason_for(0).await, reason_for(new).await],
        ["stale_fence", "stale_fence", ""]
    );

    let renew = |lease_token| RenewLeaseRequest {
        session_id: session_id.clone(),
        run_id: run_id.clone(),
        lease_token,
    };
    assert_eq!(reason(client.ingest().renew_lease(renew(old)).await), "stale_fence");
    client.ingest().renew_lease(renew(new)).await.unwrap();
    client
        .ingest()
        .release_lease(ReleaseLeaseRequest { session_id, run_id, lease_token: new })
        .await
        .unwrap();
    assert_eq!(acquire("third", 50).await.unwrap(), new + 1);
}
