//! Finding runs in all sessions.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::FoundRun;

use super::{tool_call, write};
use crate::data::{assert_sound, fork, run};
use crate::harness::{parse, reason, start};

async fn find(client: &Client, mut request: Value) -> Vec<FoundRun> {
    request["pageSize"] = json!(1);
    client.search_runs(parse(request)).try_collect().await.unwrap()
}

async fn ids(client: &Client, filter: Value) -> String {
    find(client, json!({"filter": filter})).await.into_iter().map(|found| found.run.unwrap().run_id).collect()
}

/// Three runs, `a` to `c`: one that went well, one that failed, and one that waits.
pub(super) async fn three_runs(client: &Client) {
    let owner = |end_user: &str| json!({"sessionUpdated": {"endUser": end_user, "agent": "support", "setLabels": {"team": end_user}}});
    let spend = |model: &str, cost: f64| json!({"usageReported": {"model": model, "usage": {"outputTokens": 10, "costUsd": cost}}});
    let liked = |run_id: &str, value: f64| json!({"feedbackGiven": {"runId": run_id, "name": "thumbs", "value": value}});

    let start = [(0, owner("ada")), (0, json!({"runStarted": {}})), (1, spend("small", 0.25))];
    let end = [(5, json!({"runCompleted": {}})), (6, liked("a", 1.0))];
    write(client, "one", "a", start.into_iter().chain(tool_call("look", 1, 2, false)).chain(end)).await;

    let start =
        [(10, owner("bob")), (10, json!({"runStarted": {"agent": "clerk"}})), (11, spend("large", 2.0))];
    let calls = [tool_call("look", 11, 4, false), tool_call("pay", 15, 1, true)].concat();
    let end = [(70, json!({"runFailed": {"error": {"code": "boom"}}})), (71, liked("b", 0.0))];
    write(client, "two", "b", start.into_iter().chain(calls).chain(end)).await;

    let asked = json!({"interactionRequested": {"interactionId": "i", "kind": 1, "timeoutMs": 3_600_000}});
    write(client, "one", "c", [(86_400, json!({"runStarted": {}})), (86_401, asked)]).await;
}

#[tokio::test]
async fn each_filter_finds_its_runs_and_a_forks_copies_are_none() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    three_runs(client).await;
    fork(client, "two", "copy").await.unwrap();
    client.get_session("copy").await.unwrap();

    for (filter, expected) in [
        (json!({}), "cba"),
        (json!({"status": "RUN_STATUS_COMPLETED"}), "a"),
        (json!({"agent": "support"}), "ca"),
        (json!({"model": "large"}), "b"),
        (json!({"model": "look"}), ""),
        (json!({"tool": "look"}), "ba"),
        (json!({"tool": "look", "toolFailed": true}), ""),
        (json!({"toolFailed": true}), "b"),
        (json!({"errorCode": "boom"}), "b"),
        (json!({"endUser": "ada"}), "ca"),
        (json!({"labels": {"team": "bob"}}), "b"),
        (json!({"feedback": "thumbs"}), "ba"),
        (json!({"feedback": "thumbs", "feedbackValue": {"max": 0}}), "b"),
        (json!({"costUsd": {"min": 0.25, "max": 1}}), "a"),
        (json!({"durationMs": {"min": 60_000}}), "b"),
        (json!({"awaitsPerson": true}), "c"),
    ] {
        assert_eq!(ids(client, filter.clone()).await, expected, "{filter}");
    }

    let started = json!({"startTime": "2026-03-01T00:00:10Z", "endTime": "2026-03-02T00:00:00Z"});
    let [FoundRun { session_id, end_user, run: Some(found) }] =
        &find(client, json!({"started": started})).await[..]
    else {
        panic!()
    };
    assert_eq!([session_id, end_user, &found.feedback[0].name], ["two", "bob", "thumbs"]);
    let backwards = parse(json!({"filter": {"costUsd": {"min": 2, "max": 1}}}));
    assert_eq!(reason(client.search_runs(backwards).try_next().await), "invalid_request");

    let table = run(&cluster, &tenant.api_key, &["runs", "--status", "failed", "--seconds", "60..", "--csv"])
        .await
        .success();
    assert_eq!(table.lines().nth(1), Some("two,b,bob,clerk,failed,2026-03-01T00:00:10Z,60.0,10,2.0000,boom"));

    write(
        client,
        "one",
        "c",
        [(86_402, json!({"interactionResolved": {"interactionId": "i", "decision": 1}}))],
    )
    .await;
    client.delete_session("two").await.unwrap();
    assert_eq!([ids(client, json!({"awaitsPerson": true})).await, ids(client, json!({})).await], ["", "ca"]);
    assert_sound(&cluster).await;
}
