//! Whose a session is, when tokens compete for its id and when it changes hands.

use reqwest::Response;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::TokenRight::{Cancel, Read, Send};
use turnlog_client::v1::*;
use turnlog_testbed::Cluster;

use super::browser::{ai_sdk, chat};
use super::{http, mint, outcome, whole};
use crate::data::{count, fork};
use crate::harness::events::Producer;
use crate::harness::{connect, eventually, log, parse, read_until, reason, start};
use crate::workers::worker::{AGENT, Worker, message, register, words};

async fn token(client: &Client, mut grant: Value) -> String {
    grant["agents"] = json!([AGENT]);
    mint(client, grant, &[Read, Send, Cancel]).await
}

async fn send(cluster: &Cluster, token: &str, session_id: &str, words: &str) -> Result<(), tonic::Status> {
    let page = cluster.client(token).unwrap();
    page.control().send_message(message(session_id, words, BusyPolicy::Queue)).await.map(drop)
}

async fn open(url: String, token: &str) -> Response {
    http().get(url).bearer_auth(token).send().await.unwrap().error_for_status().unwrap()
}

fn stream_url(cluster: &Cluster, session_id: &str, format: &str) -> String {
    format!("{}/v1/sessions/{session_id}/stream?format={format}", cluster.projector_url())
}

async fn give(client: &Client, session_id: &str, event_id: &str, end_user: &str) {
    let update = json!({"eventId": event_id, "sessionUpdated": {"endUser": end_user}});
    client.append(session_id, [parse(update)]).await.unwrap();
}

#[tokio::test]
async fn a_token_with_no_end_user_opens_no_session_that_an_end_users_token_created() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    register(client, AgentLimits::default()).await;
    let bob = token(client, json!({"endUser": "bob"})).await;
    let visitor = token(client, json!({"sessionId": "s"})).await;
    let ada = token(client, json!({"sessionId": "s", "endUser": "ada"})).await;
    let url = stream_url(&cluster, "s", "ag-ui");
    let early_streams = [open(url.clone(), &visitor).await, open(url.clone(), &ada).await];

    send(&cluster, &bob, "s", "Mine now.").await.unwrap();
    let before = log(client, "s").await;

    for stream in early_streams {
        let body = whole(stream).await;
        assert!(body.contains("session_not_found") && !body.contains("data:"), "{body}");
    }
    let page = cluster.client(&visitor).unwrap();
    let cancel = CancelRequest { session_id: "s".into(), ..Default::default() };
    let outcomes = [
        reason(send(&cluster, &visitor, "s", "My card.").await),
        reason(page.get_session("s").await),
        reason(page.control().cancel(cancel).await),
        outcome(chat(&cluster, "ai-sdk", &visitor, ai_sdk("s", "My card."))).await,
        outcome(http().get(url).bearer_auth(&visitor)).await,
    ];
    assert_eq!(outcomes, ["session_not_found"; 5]);
    assert_eq!(log(client, "s").await, before);

    // What a key has made is the tenant's to share, whoever its end user is.
    give(client, "by-key", "e", "bob").await;
    fork(client, "s", "copy").await.unwrap();
    for session_id in ["by-key", "copy"] {
        let link = cluster.client(&token(client, json!({"sessionId": session_id})).await).unwrap();
        assert_eq!(link.get_session(session_id).await.unwrap().end_user, "bob");
    }
}

#[tokio::test]
async fn of_a_visitor_and_an_end_user_who_race_for_an_id_only_one_writes_to_it() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    register(client, AgentLimits::default()).await;
    let bob = token(client, json!({"endUser": "bob"})).await;

    for session_id in (0..12).map(|number| number.to_string()) {
        let visitor = token(client, json!({"sessionId": session_id})).await;
        let outcomes = tokio::join!(
            send(&cluster, &bob, &session_id, "bob"),
            send(&cluster, &visitor, &session_id, "visitor")
        );

        assert_ne!(outcomes.0.is_ok(), outcomes.1.is_ok(), "{outcomes:?}");
        let owner = client.get_session(&session_id).await.unwrap().end_user;
        assert_eq!(words(client, &session_id).await, [if owner == "bob" { "bob" } else { "visitor" }]);
    }
}

#[tokio::test]
async fn a_former_owners_streams_end_before_the_next_event_and_the_new_owners_go_on() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    register(client, AgentLimits::default()).await;
    let (ada, bob) =
        (token(client, json!({"endUser": "ada"})).await, token(client, json!({"endUser": "bob"})).await);

    let mut streams = vec![chat(&cluster, "ai-sdk", &ada, ai_sdk("s", "When?")).send().await.unwrap()];
    let mut worker = Worker::claim(client).await;
    streams.push(open(format!("{}/v1/agents/{AGENT}/ai-sdk/s/stream", cluster.ingest_url()), &ada).await);
    for format in ["ag-ui", "ai-sdk"] {
        streams.push(open(stream_url(&cluster, "s", format), &ada).await);
    }

    // Naming the same end user again is no change.
    give(client, "s", "same", "ada").await;
    let said =
        json!({"itemId": "said", "kind": 1, "role": "ROLE_ASSISTANT", "parts": [{"text": "For Ada."}]});
    worker.append(vec![parse(json!({"eventId": "said", "runId": worker.run_id, "itemStarted": said}))]).await;
    for stream in &mut streams {
        read_until(stream, "For Ada.").await;
    }
    worker
        .append(vec![parse(
            json!({"eventId": "done", "runId": worker.run_id, "itemCompleted": {"itemId": "said"}}),
        )])
        .await;

    give(client, "s", "other", "bob").await;
    let mut his = open(stream_url(&cluster, "s", "ag-ui"), &bob).await;
    worker.finish("For Bob.").await;

    read_until(&mut his, "For Bob.").await;
    for stream in streams {
        let rest = whole(stream).await;
        assert!(rest.contains("session_not_found") && !rest.contains("For Bob."), "{rest}");
    }
}

#[tokio::test]
async fn a_read_that_was_under_way_as_its_session_changed_hands_is_refused() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    give(client, "s", "first", "ada").await;
    client.append("s", Producer::new("r").turn("When?", "In May.")).await.unwrap();
    let page = cluster.client(&token(client, json!({"endUser": "ada"})).await).unwrap();
    page.get_session("s").await.unwrap();

    // The query reads this table after the token has been let in, and giving the session away does not.
    let mut lock = connect(&cluster).await;
    sqlx::raw_sql("BEGIN; LOCK TABLE messages").execute(&mut lock).await.unwrap();
    let handover = async {
        let readers = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually("the read", async || (count(&cluster, readers).await > 0).then_some(())).await;
        give(client, "s", "second", "bob").await;
        drop(lock);
    };
    let request = ListMessagesRequest { session_id: "s".into(), ..Default::default() };
    let (read, ()) = tokio::join!(async { page.sessions().list_messages(request).await }, handover);

    assert_eq!(reason(read), "session_not_found");
}
