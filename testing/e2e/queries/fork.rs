//! Forking a session at a seq.

use futures::TryStreamExt;
use futures::future::join_all;
use serde_json::{Value, json};
use turnlog_client::v1::{Event, ForkResponse, MessageStatus, ReceiptStatus, RunStatus, SessionStatus};
use turnlog_client::{Client, Result};
use turnlog_testbed::Service;

use super::{body, listed, parse, say, search, session_event, settle, spending, sums};
use crate::harness::events::Producer;
use crate::harness::{cluster, history, log, reason, run, soon, start, start_with, text};

const NOON: &str = "2026-01-01T12:00:00Z";

async fn fork(client: &Client, request: Value) -> Result<ForkResponse> {
    client.fork(parse(request)).await
}

#[tokio::test]
async fn a_fork_keeps_the_prefix_closes_what_was_open_and_goes_its_own_way() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    let large = "é".repeat(600 * 1_024);
    say(client, "s", "done", &large, "Read it.").await;

    let (mut paused, mut open) = (Producer::new("paused"), Producer::new("open"));
    let titled = session_event("title", json!({"sessionUpdated": {"title": "Plans", "agent": "coder"}}));
    let one_commit = [
        titled.clone(),
        paused.start(),
        paused.event(body(json!({"runInterrupted": {}}))),
        session_event("queued", json!({"inputQueued": {"inputId": "next", "parts": [{"text": "And?"}]}})),
        open.start(),
        open.open("a"),
        open.delta("a", "Hel"),
        open.delta("a", "lo"),
    ];
    client.append("s", one_commit).await.unwrap();
    let parent = log(client, "s").await;
    let mut viewer = client.subscribe("f", 0);

    let forked = fork(client, json!({"sessionId": "s", "atSeq": 14, "newSessionId": "f"})).await.unwrap();
    assert_eq!(json!(forked), json!({"sessionId": "f", "forkedFrom": {"sessionId": "s", "seq": "14"}}));

    let copy = log(client, "f").await;
    assert_eq!(copy[..14], parent[..14]);
    let own = [
        json!({"sessionUpdated": {"forkedFrom": forked.forked_from}}),
        json!({"inputWithdrawn": {"inputId": "next"}}),
        json!({"runCanceled": {"reason": "the session was forked"}}),
        json!({"runCanceled": {"reason": "the session was forked"}}),
    ];
    assert_eq!(copy[14..].iter().map(|event| event.body.clone().unwrap()).collect::<Vec<_>>(), own.map(body));
    assert_eq!(soon("the fork's first event", viewer.try_next()).await.unwrap().unwrap(), parent[0]);

    let session = client.get_session("f").await.unwrap();
    assert_eq!((session.status(), session.title.as_str()), (SessionStatus::Idle, "Plans"));
    assert_eq!((session.forked_from, session.create_time), (forked.forked_from, copy[14].commit_time));
    let messages = history(client, "f").await;
    assert!(messages.iter().map(text).eq([large.as_str(), "Read it.", "Hel"]));
    assert_eq!(messages[2].status(), MessageStatus::Interrupted);
    assert_eq!(run(client, "f", "paused").await.status(), RunStatus::Canceled);
    assert_eq!(search(client, json!({"query": "hel", "sessionId": "f"})).await.unwrap().len(), 1);

    // A reducer that knows nothing must find all it needs in what the fork stored.
    cluster.restart(Service::Reducer, 0).await.unwrap();
    let retried = client.append("f", [titled, Producer::new("done").start()]).await.unwrap();
    assert!(retried.receipts.iter().all(|receipt| receipt.status() == ReceiptStatus::Duplicate));
    assert_eq!(reason(client.append("f", [open.close("a")]).await), "run_already_terminal");
    say(client, "f", "new", "Again?", "Yes.").await;

    assert_eq!(log(client, "s").await, parent);
    assert_eq!(run(client, "s", "open").await.status(), RunStatus::Running);
    settle(client, &["s", "f"]).await;
    assert_eq!(listed(client, json!({"agent": "coder"})).await, ["f", "s"]);
}

#[tokio::test]
async fn a_fork_at_any_seq_is_a_log_that_the_rules_accept_and_counts_no_spending_again() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut events = spending("spend", "m", NOON, json!({"inputTokens": 100}));
    events.extend(Producer::new("r").turn("When?", "In May."));
    events.push(session_event("end", json!({"sessionEnded": {}})));
    client.append("s", events.clone()).await.unwrap();

    for seq in 1..=events.len() {
        let (name, copy_name) = (format!("fork-{seq}"), format!("copy-{seq}"));
        fork(client, json!({"sessionId": "s", "atSeq": seq, "newSessionId": name})).await.unwrap();
        client.append(&name, spending("own", "m", NOON, json!({"inputTokens": 1}))).await.unwrap();

        // The copy's read models have counted the parent's spending by the time it turns out to be a fork.
        let forked: Vec<Event> = log(client, &name).await;
        for stretch in forked.chunks(2) {
            client.append(&copy_name, stretch.to_vec()).await.unwrap();
            settle(client, &[&copy_name]).await;
        }

        for name in [name, copy_name] {
            let session = client.get_session(&name).await.unwrap();
            assert_eq!(
                (session.status(), session.usage.unwrap().input_tokens),
                (SessionStatus::Idle, 1),
                "{name}"
            );
        }
    }

    fork(client, json!({"sessionId": "fork-5", "newSessionId": "grandchild"})).await.unwrap();
    settle(client, &["s", "grandchild"]).await;
    let total = sums(client, json!({})).await.unwrap()[0].usage.unwrap();
    assert_eq!(total.input_tokens, 100 + 2 * events.len() as u64);
}

#[tokio::test]
async fn a_retry_gets_the_same_fork_and_any_other_use_of_its_name_is_refused() {
    let (cluster, tenant) = start_with(cluster().reducers(2)).await;
    let client = &tenant.client;
    say(client, "s", "1", "When?", "In May.").await;

    let request = |key: &str| json!({"sessionId": "s", "newSessionId": "f", "idempotencyKey": key});
    let first = join_all([0; 4].map(|_| fork(client, request("k")))).await;
    say(client, "s", "2", "Where?", "Here.").await;
    let retried = fork(client, request("k")).await.unwrap();
    assert!(first.into_iter().all(|forked| forked.unwrap() == retried));
    assert_eq!(log(client, "f").await.len(), 8);

    let refusals = [
        (request("other"), "already_exists"),
        (json!({"sessionId": "s", "newSessionId": "f", "idempotencyKey": "k", "atSeq": 2}), "already_exists"),
        (json!({"sessionId": "s", "newSessionId": "s"}), "already_exists"),
        (json!({"sessionId": "s", "newSessionId": "g", "atSeq": 15}), "cursor_past_head"),
        (json!({"sessionId": "none", "newSessionId": "g"}), "session_not_found"),
        (json!({"sessionId": "s", "newSessionId": "g\n"}), "invalid_request"),
    ];
    for (request, expected) in refusals {
        assert_eq!(reason(fork(client, request.clone()).await), expected, "{request}");
    }
    assert_eq!(reason(client.get_session("g").await), "session_not_found");

    let other = cluster.tenant("other").await.unwrap().client;
    assert_eq!(reason(fork(&other, request("k")).await), "session_not_found");
}
