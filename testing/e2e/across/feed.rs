//! The change feed.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::{Change, ListChangesRequest};
use turnlog_testbed::Service;

use super::{feed, write};
use crate::customers::shop::Shop;
use crate::data::{count, execute, fork, operate, run, until_none};
use crate::harness::events::Producer;
use crate::harness::{connect, log, parse, reason, soon, start};

fn lines(changes: &[Change]) -> Vec<String> {
    let line =
        |change: &Change| format!("{} {} {} {}", change.r#type, change.session_id, change.seq, change.run_id);
    changes.iter().map(|change| line(change).trim().to_owned()).collect()
}

#[tokio::test]
async fn each_change_comes_once_in_order_with_no_content_and_outlives_its_session() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    let (none, beginning) = feed(client, "", Value::Null).await;
    assert!(none.is_empty() && !beginning.is_empty());

    let events = [
        json!({"sessionUpdated": {"title": "Private", "endUser": "ada", "agent": "support"}}),
        json!({"runStarted": {}}),
        json!({"interactionRequested": {"interactionId": "i", "kind": 1, "prompt": "Private"}}),
        json!({"runInterrupted": {}}),
        json!({"interactionResolved": {"interactionId": "i", "decision": 1}}),
        json!({"runFailed": {"error": {"code": "x", "message": "Private"}}}),
        json!({"feedbackGiven": {"runId": "r", "name": "thumbs", "comment": "Private"}}),
        json!({"rewound": {"runId": "r"}}),
    ];
    write(client, "s", "r", (0..).zip(events)).await;
    fork(client, "s", "copy").await.unwrap();
    let time = log(client, "s").await[0].commit_time.unwrap();
    client.delete_session("s").await.unwrap();
    fork(client, "copy", "s").await.unwrap();
    client.append("s", Producer::new("again").turn("Private", "Private")).await.unwrap();

    let (changes, end) = feed(client, &beginning, Value::Null).await;
    let of = |session_id: &str| {
        lines(&Vec::from_iter(changes.iter().filter(|change| change.session_id == session_id).cloned()))
    };
    #[rustfmt::skip]
    assert_eq!(of("s"), [
        "session.created s 1", "session.updated s 1", "run.started s 2 r", "interaction.requested s 3 r", "run.interrupted s 4 r",
        "interaction.resolved s 5 r", "run.failed s 6 r", "feedback.given s 7 r", "run.rewound s 8 r", "session.deleted s 0",
        "session.created s 10", "session.updated s 10", "run.started s 11 again", "run.completed s 17 again",
    ]);
    assert_eq!(of("copy"), ["session.created copy 9", "session.updated copy 9"]);
    assert!(!format!("{changes:?}").contains("Private") && changes[0].time.unwrap().seconds >= time.seconds);

    let filter = json!({"types": ["session.deleted", "run.started"], "endUser": "ada", "agent": "support"});
    assert_eq!(
        lines(&feed(client, "", filter).await.0),
        ["run.started s 2 r", "session.deleted s 0", "run.started s 11 again"]
    );
    operate(&cluster, &["admin", "rebuild"]).await.success();
    assert_eq!(feed(client, "", Value::Null).await, (changes, end.clone()));
    assert_eq!(feed(client, &end, Value::Null).await, (Vec::new(), end));
}

#[tokio::test]
async fn a_commit_that_becomes_visible_late_is_not_skipped() {
    let (cluster, tenant) = start().await;
    let mut slow = connect(&cluster).await;
    let begin = "BEGIN; INSERT INTO unpublished_changes SELECT tenant_id, 1, 1, 1, now_us(), 'session.created', 'slow', '', '', ''
                 FROM tenants";
    sqlx::raw_sql(begin).execute(&mut slow).await.unwrap();

    tenant.client.append("quick", [Producer::new("r").start()]).await.unwrap();
    let (early, cursor) = feed(&tenant.client, "", Value::Null).await;
    sqlx::raw_sql("COMMIT").execute(&mut slow).await.unwrap();

    assert_eq!(early.len(), 2);
    assert_eq!(lines(&feed(&tenant.client, &cursor, Value::Null).await.0), ["session.created slow 1"]);
}

#[tokio::test]
async fn a_subscriber_goes_on_through_the_loss_of_its_server_and_of_nats() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    let begin =
        async |session_id: &str| drop(client.append(session_id, [Producer::new("r").start()]).await.unwrap());
    begin("earlier").await;

    let request =
        parse(json!({"fromNow": true, "filter": {"types": ["session.created", "session.deleted"]}}));
    let mut batches = client.subscribe_changes(request);
    assert_eq!(soon("the cursor", batches.try_next()).await.unwrap().unwrap().changes, []);
    let mut batches = batches.try_filter(|batch| std::future::ready(!batch.changes.is_empty()));
    let mut next = async || lines(&soon("a change", batches.try_next()).await.unwrap().unwrap().changes);

    begin("a").await;
    assert_eq!(next().await, ["session.created a 1"]);
    cluster.replica(Service::Projector, 0).kill().await;
    begin("b").await;
    cluster.restart(Service::Projector, 0).await.unwrap();
    assert_eq!(next().await, ["session.created b 1"]);
    cluster.kill_nats().await;
    client.delete_session("a").await.unwrap();
    assert_eq!(next().await, ["session.deleted a 0"]);
}

#[tokio::test]
async fn a_cursor_that_is_too_old_or_anothers_and_a_type_that_is_unknown_are_refused() {
    let (cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, cluster.tenant("other").await.unwrap().client);
    let (_, oldest) = feed(client, "", Value::Null).await;
    client.append("old", [Producer::new("r").start()]).await.unwrap();
    let (_, kept) = feed(client, "", Value::Null).await;
    client.append("new", [Producer::new("r").start()]).await.unwrap();
    feed(client, "", Value::Null).await;

    let age = "UPDATE changes SET time_us = time_us - 604801e6 WHERE session_id = 'old'; UPDATE feeds SET trim_time_us = 0";
    execute(&cluster, age).await;
    until_none(&cluster, "changes WHERE session_id = 'old'").await;
    assert_eq!(count(&cluster, "changes").await, 2);
    assert_eq!(feed(client, "", Value::Null).await, feed(client, &kept, Value::Null).await);

    let ask = async |client: &turnlog_client::Client, request: Value| {
        reason(client.sessions().list_changes(parse::<ListChangesRequest>(request)).await)
    };
    assert_eq!(ask(client, json!({"cursor": oldest})).await, "cursor_expired");
    assert_eq!(ask(&other, json!({"cursor": kept})).await, "invalid_cursor");
    assert_eq!(ask(client, json!({"filter": {"types": ["run.complete"]}})).await, "invalid_request");
}

#[tokio::test]
async fn the_command_tells_of_a_budget_and_goes_on_from_its_file() {
    let (shop, folder) = (Shop::open().await, tempfile::tempdir().unwrap());
    let file = folder.path().join("cursor");
    let changes = async || {
        let words = ["changes", "--type", "budget.reached", "--cursor-file", file.to_str().unwrap()];
        run(&shop.stage.cluster, &shop.api_key, &words).await.success()
    };
    shop.command(&["budgets", "set", "--each-end-user", "--tokens", "1", "--per", "day"]).await.success();
    let ada = shop.customer("ada").await;

    ada.say("s", "1", "Hi").await;
    assert_eq!(changes().await, "");
    ada.say("s", "2", "More").await;
    assert_eq!(changes().await.split_whitespace().collect::<Vec<_>>()[1..3], ["budget.reached", "s"]);
    assert_eq!(changes().await, "");
}
