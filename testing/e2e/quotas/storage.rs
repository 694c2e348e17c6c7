//! Stored bytes.

use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::BusyPolicy::Queue;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::*;

use super::{Limited, http_limit, limit, report};
use crate::harness::events::Producer;
use crate::harness::eventually;
use crate::workers::worker::{AGENT, cancel, message, register};

async fn put(client: &Client, byte: u8, size_kib: usize) -> Result<(), tonic::Status> {
    client.ingest().put_blob(PutBlobRequest { content: vec![byte; size_kib << 10].into() }).await.map(drop)
}

#[tokio::test]
async fn a_full_tenant_adds_nothing_but_can_still_end_cancel_and_delete() {
    let limited = Limited::start("").await;
    let (client, mut agent) = (&limited.replicas[0], Producer::new("r"));
    register(client, AgentLimits::default()).await;
    client.append("s", [agent.start(), agent.open("m"), Producer::new("other").start()]).await.unwrap();
    limited.set("stored_bytes=1").await;

    let ending = || Event::new("end", "", Body::SessionEnded(SessionEnded::default()));
    let import = limited.post("/v1/import?session=t", json!(Producer::new("r").start())).await;
    let spec = Some(AgentSpec { system_prompt: "Be brief.".into(), ..Default::default() });
    let claim = |agent: &str| ClaimRunRequest { agent: agent.into(), ..Default::default() };
    let limits = [
        limit(client.append("s", [agent.delta("m", "more")]).await),
        limit(client.append("new", [ending()]).await),
        limit(client.control().send_message(message("t", "Hi.", Queue)).await),
        limit(put(client, 0, 1).await),
        limit(client.admin().apply_agent(ApplyAgentRequest { name: "new".into(), spec }).await),
        limit(client.claim(claim("new")).await),
        http_limit(import).await,
    ];
    assert_eq!(limits, ["stored_bytes"; 7]);
    assert!(client.claim(claim(AGENT)).await.unwrap().is_none());

    client.append("s", [agent.close("m"), agent.finish()]).await.unwrap();
    assert_eq!(cancel(client, "s").await.runs.len(), 1);
    client.append("s", [ending()]).await.unwrap();
    client.control().delete_session(DeleteSessionRequest { session_id: "s".into() }).await.unwrap();
}

#[tokio::test]
async fn closings_take_a_full_tenant_only_so_far() {
    let limited = Limited::start("").await;
    let (client, mut agent) = (&limited.replicas[0], Producer::new("r"));
    let mut opening = vec![agent.start()];
    opening.extend((0..40).map(|item| agent.open(&item.to_string())));
    client.append("s", opening).await.unwrap();
    limited.set("stored_bytes=1").await;

    let mut close_with_text = |item: usize| {
        let snapshot = Some(Snapshot { parts: vec![Part::text("", "x".repeat(60 << 10))] });
        agent.event(Body::ItemCompleted(ItemCompleted {
            item_id: item.to_string(),
            snapshot,
            ..Default::default()
        }))
    };
    client.append("s", (0..10).map(&mut close_with_text)).await.unwrap();
    assert_eq!(limit(client.append("s", (10..40).map(&mut close_with_text)).await), "stored_bytes");

    let mut bare: Vec<_> = (10..40).map(|item| agent.close(&item.to_string())).collect();
    bare.push(agent.finish());
    client.append("s", bare).await.unwrap();
}

#[tokio::test]
async fn logs_blobs_and_forks_count_on_every_replica_until_they_are_gone() {
    let limited = Limited::start("stored_bytes=100KiB").await;
    let [first, second] = &limited.replicas;
    first.append("s", Producer::new("r").turn("Hi.", &"x".repeat(30 << 10))).await.unwrap();
    put(first, 1, 50).await.unwrap();

    let stored_kib = async || report(second).await.used.unwrap().stored_bytes.unwrap() >> 10;
    eventually("the measure", async || (stored_kib().await == 80).then_some(())).await;
    let fork = ForkRequest { session_id: "s".into(), ..Default::default() };
    assert_eq!(limit(second.fork(fork).await), "stored_bytes");
    assert_eq!(limit(put(second, 2, 30).await), "stored_bytes");

    second.control().delete_session(DeleteSessionRequest { session_id: "s".into() }).await.unwrap();
    eventually("room for the blob", async || put(second, 2, 30).await.ok()).await;
}
