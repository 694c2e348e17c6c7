//! Remaking the read models.

use std::cell::Cell;

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::Session;
use turnlog_testbed::{Cluster, Service};

use super::{listed, parse, say, search, session_event, settle, spending, sums};
use crate::harness::{cluster, connect, history, reason, soon, start, start_with};

const SESSIONS: [&str; 4] = ["a", "b", "c", "fork"];

async fn fill(client: &Client) {
    for session_id in &SESSIONS[..3] {
        let mut events = spending("spend", "m", "2026-01-01T12:00:00Z", json!({"inputTokens": 10}));
        events.push(session_event("who", json!({"sessionUpdated": {"agent": "coder"}})));
        client.append(session_id, events).await.unwrap();
        say(client, session_id, "r", "Which bird?", "A heron.").await;
    }
    client.fork(parse(json!({"sessionId": "a", "newSessionId": "fork"}))).await.unwrap();
    settle(client, &SESSIONS).await;
}

/// What the queries across sessions answer. None of them would mend anything.
async fn answers(client: &Client) -> Value {
    let request = parse(json!({"filter": {"agent": "coder"}}));
    let sessions: Vec<Session> = client.list_sessions(request).try_collect().await.unwrap();
    json!({
        "sessions": sessions,
        "hits": search(client, json!({"query": "heron"})).await.unwrap(),
        "usage": sums(client, json!({"groupBy": ["USAGE_DIMENSION_SESSION"], "model": "m"})).await.unwrap(),
    })
}

async fn damage(cluster: &Cluster, statements: &'static str) {
    let mut database = connect(cluster).await;
    sqlx::raw_sql(statements).execute(&mut database).await.unwrap();
}

async fn rebuild(cluster: &Cluster, tenant: &str) -> Value {
    let operator = cluster.client(cluster.admin_key()).unwrap();
    json!(soon("the rebuild", operator.rebuild(tenant, |_, _| ())).await.unwrap())
}

#[tokio::test]
async fn a_rebuild_mends_one_tenant_or_all() {
    let (cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    tokio::join!(fill(client), fill(other));
    let (sound, others_sound) = (answers(client).await, answers(other).await);
    let messages = history(client, "b").await;

    let statements = "
        DELETE FROM session_summaries WHERE session_id = 'a';
        UPDATE session_summaries SET checkpoint = '\\xff', cursor_seq = 99 WHERE session_id = 'b';
        DELETE FROM session_facets;
        UPDATE messages SET seq = seq + 100, terms = NULL;
        UPDATE usage_reports SET seq = seq + 100, input_tokens = 999";
    damage(&cluster, statements).await;
    let damaged = answers(other).await;
    assert!(["sessions", "hits", "usage"].iter().all(|query| damaged[query] != others_sound[query]));

    assert_eq!(rebuild(&cluster, "acme").await, json!({}));
    assert_eq!((answers(client).await, history(client, "b").await), (sound.clone(), messages));
    assert_eq!(answers(other).await, damaged);

    assert_eq!(rebuild(&cluster, "").await, json!({}));
    assert_eq!((answers(client).await, answers(other).await), (sound, others_sound));

    assert_eq!(reason(client.rebuild("acme", |_, _| ()).await), "wrong_key");
    let operator = cluster.client(cluster.admin_key()).unwrap();
    assert_eq!(reason(operator.rebuild("nobody", |_, _| ()).await), "not_found");
}

#[tokio::test]
async fn queries_stay_right_while_rebuilds_and_writes_go_on() {
    let (cluster, tenant) = start_with(cluster().replicas(Service::Projector, 2)).await;
    let client = &tenant.client;
    fill(client).await;
    let sound = answers(client).await;
    let is_over = Cell::new(false);

    let rebuilds = async {
        for _ in 0..5 {
            assert_eq!(rebuild(&cluster, "").await, json!({}));
        }
        is_over.set(true);
    };
    let reads = async {
        while !is_over.get() {
            assert_eq!(answers(client).await, sound);
        }
    };
    let writes = async {
        let mut count = 0;
        while !is_over.get() {
            count += 1;
            let run = spending(&count.to_string(), "live", "2026-01-01T12:00:00Z", json!({"inputTokens": 1}));
            client.append("live", run).await.unwrap();

            let total = sums(client, json!({"sessionId": "live"})).await.unwrap();
            assert_eq!(total[0].usage.unwrap().input_tokens, count);
        }
    };
    tokio::join!(rebuilds, reads, writes);
}

#[tokio::test]
async fn a_session_whose_log_is_unreadable_is_named_and_keeps_what_it_had() {
    let (cluster, tenant) = start().await;
    fill(&tenant.client).await;
    let statement = "
        UPDATE log SET format = 999 WHERE session_uuid = (SELECT session_uuid FROM sessions WHERE session_id = 'b')";
    damage(&cluster, statement).await;

    let outcome = rebuild(&cluster, "").await;
    assert_eq!((&outcome["failedCount"], &outcome["failures"][0]["sessionId"]), (&json!("1"), &json!("b")));
    assert!(outcome["failures"][0]["message"].as_str().unwrap().contains("format 999"), "{outcome}");
    assert_eq!(listed(&tenant.client, json!({})).await, ["fork", "c", "b", "a"]);

    damage(&cluster, "UPDATE log SET format = 1").await;
    assert_eq!(rebuild(&cluster, "").await, json!({}));
}
