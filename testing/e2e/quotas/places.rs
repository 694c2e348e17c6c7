//! Open streams and concurrent runs.

use futures::future::join_all;
use futures::stream;
use serde_json::json;
use turnlog_client::v1::BusyPolicy::Queue;
use turnlog_client::v1::*;
use turnlog_testbed::Service;

use super::{Limited, http, http_limit, limit, report};
use crate::append_stream::Appender;
use crate::harness::events::Producer;
use crate::harness::eventually;
use crate::workers::worker::{AGENT, message, register, send};

#[tokio::test]
async fn streams_of_all_kinds_share_the_places_which_closing_or_a_replicas_death_frees() {
    let limited = Limited::start("open_streams=2").await;
    let [first, second] = &limited.replicas;
    register(first, AgentLimits::default()).await;
    let subscription = SubscribeRequest { session_id: "s".into(), after_seq: 0, ..Default::default() };
    let subscribe = async || first.sessions().subscribe(subscription.clone()).await;

    let viewer = subscribe().await.unwrap();
    let _producer = Appender::open(second).await;
    assert_eq!(report(first).await.used.unwrap().open_streams, Some(2));

    let events = http().get(format!("{}/v1/sessions/s/stream", limited.cluster.projector_url()));
    let words = json!({"id": "m", "role": "user", "parts": [{"type": "text", "text": "Hi."}]});
    let said = json!({"id": "s", "messages": [words]});
    let claim = ClaimRunRequest { agent: AGENT.into(), wait_ms: 1_000, ..Default::default() };
    let limits = [
        limit(subscribe().await),
        limit(first.ingest().append_stream(stream::pending()).await),
        limit(first.workers().claim_run(claim).await),
        http_limit(events.bearer_auth(&limited.tenant.api_key).send().await.unwrap()).await,
        http_limit(limited.post("/v1/import", "").await).await,
        http_limit(limited.post(&format!("/v1/agents/{AGENT}/ai-sdk"), said).await).await,
    ];
    assert_eq!(limits, ["open_streams"; 6]);
    assert_eq!(report(first).await.used.unwrap().concurrent_runs, Some(0), "the refused chat was stored");

    drop(viewer);
    let open = async || first.ingest().append_stream(stream::pending()).await.ok();
    let _next = eventually("the viewer's place", open).await;

    limited.cluster.replica(Service::Ingest, 1).kill().await;
    eventually("the dead replica's place", async || subscribe().await.ok()).await;
}

#[tokio::test]
async fn a_race_on_two_replicas_starts_exactly_as_many_runs_as_are_allowed() {
    let limited = Limited::start("concurrent_runs=3").await;
    let sessions: Vec<_> = (0..20).map(|session| session.to_string()).collect();

    let starts = sessions.iter().zip(limited.replicas.iter().cycle());
    let starts =
        join_all(starts.map(|(session, replica)| replica.append(session, [Producer::new("r").start()])))
            .await;

    let (started, refused): (Vec<_>, Vec<_>) = starts.into_iter().partition(Result::is_ok);
    assert_eq!(started.len(), 3);
    assert!(refused.into_iter().all(|refusal| limit(refusal) == "concurrent_runs"));
    assert_eq!(report(&limited.replicas[0]).await.used.unwrap().concurrent_runs, Some(3));
}

#[tokio::test]
async fn what_adds_no_run_passes_at_the_limit_and_an_ending_frees_a_place_at_once() {
    let limited = Limited::start("concurrent_runs=2").await;
    let ([client, other_door], mut agent) = (&limited.replicas, Producer::new("r"));
    register(client, AgentLimits::default()).await;
    let start = agent.start();
    client.append("own", [start.clone()]).await.unwrap();
    send(client, "chat", "First.", Queue).await;
    assert_eq!(limit(client.control().send_message(message("new", "Hi.", Queue)).await), "concurrent_runs");
    assert_eq!(
        limit(client.append("new", Producer::new("r").turn("Hi.", "Hello.")).await),
        "concurrent_runs"
    );

    client.append("own", [start]).await.unwrap();
    send(client, "chat", "Queued.", Queue).await;
    let mut next = Producer::new("next");
    client.append("own", [agent.finish(), next.start()]).await.unwrap();

    client.append("own", [next.finish()]).await.unwrap();
    send(other_door, "new", "Hi.", Queue).await;
}
