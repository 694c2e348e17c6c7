//! Events and bytes a second. A test that needs a spent rate runs up a debt far longer than it lasts.

use std::time::Instant;

use futures::future::join_all;
use serde_json::json;
use turnlog_client::v1::BusyPolicy::Queue;
use turnlog_client::v1::*;

use super::{Limited, http, http_limit, limit};
use crate::append_stream::Appender;
use crate::cli::user::User;
use crate::harness::events::{Producer, batch};
use crate::harness::log;
use crate::workers::worker::{cancel, message, register};

/// The start of a run, with this many events in all.
fn opening(agent: &mut Producer, event_count: usize) -> Vec<Event> {
    let mut events = vec![agent.start(), agent.open("m")];
    events.resize_with(event_count, || agent.delta("m", "word "));
    events
}

#[tokio::test]
async fn a_large_batch_passes_and_then_every_way_in_waits_on_every_replica_but_a_cancel() {
    let limited = Limited::start("events_per_second=1").await;
    let ([first, second], mut agent) = (&limited.replicas, Producer::new("r"));
    register(first, AgentLimits::default()).await;
    first.append("s", opening(&mut agent, 1_000)).await.unwrap();

    let next = agent.delta("m", "more");
    let refusal = second.append("s", [next.clone()]).await.unwrap_err();
    assert!(refusal.is_rate_limited() && refusal.retry_after().unwrap().as_secs() > 500, "{refusal}");

    let fork = ForkRequest { session_id: "s".into(), ..Default::default() };
    let clear = ClearContextRequest { session_id: "s".into(), ..Default::default() };
    let json = limited.post("/turnlog.v1.IngestService/Append", json!(batch("s", vec![next]))).await;
    let limits = [
        limit(first.fork(fork).await),
        limit(first.control().clear_context(clear).await),
        limit(first.control().send_message(message("t", "Hi.", Queue)).await),
        http_limit(json).await,
    ];
    assert_eq!(limits, ["events_per_second"; 4]);

    let metrics = http().get(format!("{}/metrics", limited.cluster.ingest_url())).send().await.unwrap();
    let metrics = metrics.text().await.unwrap();
    let is_count = |line: &str| line.starts_with("turnlog_quota_refusals_total{limit=\"events_per_second\"");
    assert!(metrics.lines().any(|line| is_count(line) && line.ends_with(" 4")), "{metrics}");

    cancel(first, "s").await;
    assert_eq!(log(first, "s").await.len(), 1_001);
    let other = limited.cluster.tenant("other").await.unwrap().client;
    other.append("s", [Producer::new("r").start()]).await.unwrap();
}

#[tokio::test]
async fn blobs_count_as_bytes_and_a_stream_stops_at_the_refusal_until_it_is_resumed() {
    let limited = Limited::start("bytes_per_second=1KiB").await;
    let (client, mut agent) = (&limited.replicas[0], Producer::new("r"));
    client.ingest().put_blob(PutBlobRequest { content: vec![0; 1 << 20].into() }).await.unwrap();
    assert_eq!(http_limit(limited.post("/v1/blobs", "more").await).await, "bytes_per_second");

    let mut stream = Appender::open(client).await;
    let events = opening(&mut agent, 3);
    stream.send("s", events[..2].to_vec());
    let refused = stream.acknowledgement().await.1;
    let receipt = &refused.receipts[0];
    assert_eq!((&*receipt.reason, &*refused.resend_from_event_id), ("rate_limited", "e1"));
    assert!(receipt.message.contains("bytes_per_second") && receipt.retry_after_ms > 500_000, "{receipt:?}");

    limited.set("bytes_per_second=none").await;
    stream.send("s", events[2..].to_vec());
    assert_eq!(stream.acknowledgement().await.1.receipts, [Receipt::not_attempted()]);

    stream.send_with(AppendStreamRequest {
        append: Some(batch("s", events)),
        resume: true,
        ..Default::default()
    });
    assert_eq!(stream.acknowledgement().await.1.head_seq, 3);
}

#[tokio::test]
async fn two_replicas_together_let_in_no_more_than_the_rate() {
    const RATE: f64 = 100.0;
    const BATCH: usize = 10;
    let limited = Limited::start("events_per_second=100").await;
    let start = Instant::now();

    let producers = limited.replicas.iter().cycle().zip(0..8).map(async |(replica, session)| {
        let mut agent = Producer::new("r");
        for events in opening(&mut agent, 4 * BATCH).chunks(BATCH) {
            while let Err(error) = replica.append(&session.to_string(), events.to_vec()).await {
                assert!(error.is_rate_limited(), "{error}");
            }
        }
    });
    join_all(producers).await;

    // A full bucket and one draw into debt are all that can come on top. A slow machine only lets in less.
    assert!(320.0 <= RATE * (start.elapsed().as_secs_f64() + 1.0) + BATCH as f64);
}

#[tokio::test]
async fn the_client_and_an_import_wait_and_go_on() {
    let limited = Limited::start("events_per_second=100").await;
    let (patient, mut agent) = (&limited.tenant.client, Producer::new("r"));

    patient.append("s", opening(&mut agent, 200)).await.unwrap();
    assert_eq!(patient.append("s", [agent.close("m"), agent.finish()]).await.unwrap().head_seq, 202);

    let (user, mut agent) = (User::new(&limited.cluster).await, Producer::new("r"));
    let events = [opening(&mut agent, 300), vec![agent.close("m"), agent.finish()]].concat();
    let lines: String = events.iter().map(|event| format!("{}\n", json!(event))).collect();
    let start = Instant::now();
    user.import(&["--session", "s"], lines).await.success();

    assert_eq!(log(&user.client, "s").await.len(), 302);
    assert!(start.elapsed().as_secs_f64() >= 1.0, "the import was not held to the rate");
}
