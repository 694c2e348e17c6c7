//! The unary append, and what comes back as log and as history.

use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    AppendRequest, AppendResponse, Event, MessageKind, MessageStatus, ReceiptStatus, RunStatus, SessionEnded,
    SessionStatus, SessionUpdated,
};
use turnlog_testbed::Service;

use crate::harness::events::{Producer, batch};
use crate::harness::{history, log, reason, run, start, text};

fn statuses(response: &AppendResponse) -> Vec<(ReceiptStatus, u64)> {
    response.receipts.iter().map(|receipt| (receipt.status(), receipt.seq)).collect()
}

#[tokio::test]
async fn a_turn_is_read_back_as_soon_as_it_is_acknowledged() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let turn = Producer::new("r").turn("When?", "In May.");

    client.append("s", turn[..5].to_vec()).await.unwrap();
    assert_eq!(client.get_session("s").await.unwrap().status(), SessionStatus::Busy);
    client.append("s", turn[5..].to_vec()).await.unwrap();
    assert_eq!(client.get_session("s").await.unwrap().status(), SessionStatus::Idle);

    let stored = log(client, "s").await;
    assert!(stored.iter().map(|event| event.seq).eq(1..=7));
    let as_sent: Vec<_> =
        stored.into_iter().map(|event| Event { seq: 0, commit_time: None, ..event }).collect();
    assert_eq!(as_sent, turn);
    assert_eq!(history(client, "s").await.iter().map(text).collect::<Vec<_>>(), ["When?", "In May."]);
    assert_eq!(run(client, "s", "r").await.status(), RunStatus::Completed);
}

#[tokio::test]
async fn a_retry_gets_its_original_receipts_from_a_reducer_that_never_saw_it() {
    let (mut cluster, tenant) = start().await;
    let titled = Body::SessionUpdated(SessionUpdated { title: Some("Beans".into()), ..Default::default() });
    let mut events = vec![Event::new("title", "", titled)];
    events.extend(Producer::new("ended").turn("a", "b"));
    events.extend_from_slice(&Producer::new("running").turn("c", "d")[..5]);
    tenant.client.append("s", events.clone()).await.unwrap();

    cluster.restart(Service::Reducer, 0).await.unwrap();
    let retried = tenant.client.append("s", events).await.unwrap();

    assert_eq!(statuses(&retried), (1..=13).map(|seq| (ReceiptStatus::Duplicate, seq)).collect::<Vec<_>>());
    let other_content = Producer::new("ended").turn("a", "other");
    assert_eq!(reason(tenant.client.append("s", other_content).await), "conflicting_event_id");
    assert_eq!(log(&tenant.client, "s").await.len(), 13);
}

#[tokio::test]
async fn a_violation_fails_its_run_keeps_what_came_before_and_is_counted() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut agent = Producer::new("r");
    let events = vec![
        agent.start(),
        agent.open("m"),
        agent.delta("m", "Half"),
        agent.delta("x", "?"),
        agent.close("m"),
    ];

    let error = client.append("s", events.clone()).await.unwrap_err();
    assert_eq!(error.reason(), Some("item_not_started"));
    assert_eq!((&*error.metadata()["index"], &*error.metadata()["event_id"]), ("3", "e4"));

    let retried = client.append_with(batch("s", events)).await.unwrap();
    assert_eq!(statuses(&retried)[3..], [(ReceiptStatus::Violated, 5), (ReceiptStatus::NotAttempted, 0)]);

    let history = history(client, "s").await;
    assert_eq!((text(&history[0]).as_str(), history[0].status()), ("Half", MessageStatus::Failed));
    assert_eq!(history[1].kind(), MessageKind::Error);
    assert_eq!(run(client, "s", "r").await.error.unwrap().code, "item_not_started");

    let metrics =
        reqwest::get(format!("{}/metrics", cluster.replica(Service::Reducer, 0).url())).await.unwrap();
    let metrics = metrics.text().await.unwrap();
    let counted = metrics.lines().find(|line| line.starts_with("stream_conformance_error_total{")).unwrap();
    assert!(counted.contains(r#"reason="item_not_started""#) && counted.ends_with(" 1"), "{counted}");
}

#[tokio::test]
async fn a_refused_first_event_creates_no_session() {
    let (_cluster, tenant) = start().await;

    assert_eq!(
        reason(tenant.client.append("s", vec![Producer::new("r").open("m")]).await),
        "run_not_started"
    );
    assert_eq!(reason(tenant.client.append("s", vec![Producer::new("a\0b").start()]).await), "invalid_event");
    assert_eq!(reason(tenant.client.append("", vec![Producer::new("r").start()]).await), "invalid_request");
    assert_eq!(reason(tenant.client.get_session("s").await), "session_not_found");
}

#[tokio::test]
async fn of_writers_who_expect_the_same_seq_exactly_one_wins() {
    let (_cluster, tenant) = start().await;

    let appends = (0..8).map(|writer| {
        let events = vec![Producer::new(&format!("r{writer}")).start()];
        tenant.client.append_with(AppendRequest { expected_seq: Some(0), ..batch("s", events) })
    });
    let responses = futures::future::try_join_all(appends).await.unwrap();

    let reasons: Vec<_> = responses.iter().map(|response| response.receipts[0].reason.as_str()).collect();
    assert_eq!(reasons.iter().filter(|reason| **reason == "unexpected_seq").count(), 7);
    assert_eq!(log(&tenant.client, "s").await.len(), 1);
}

#[tokio::test]
async fn an_ended_session_cancels_its_runs_ends_its_viewers_and_takes_no_more() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let ended = Event::new("end", "", Body::SessionEnded(SessionEnded::default()));
    client.append("s", vec![Producer::new("r").start(), ended]).await.unwrap();

    let seen: Vec<Event> = futures::TryStreamExt::try_collect(client.subscribe("s", 0)).await.unwrap();
    assert_eq!(seen, log(client, "s").await);
    assert_eq!(run(client, "s", "r").await.status(), RunStatus::Canceled);
    assert_eq!(reason(client.append("s", vec![Producer::new("next").start()]).await), "session_ended");
}
