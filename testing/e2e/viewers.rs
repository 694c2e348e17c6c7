//! Viewers by gRPC: one that falls behind, one that comes back, and one that asks for the status.

use futures::{StreamExt, TryStreamExt};
use turnlog_client::v1::{Event, SessionStatus, SubscribeRequest};

use crate::harness::events::Producer;
use crate::harness::{soon, start};

#[tokio::test]
async fn a_viewer_20_mb_behind_holds_up_nobody_and_catches_up_in_bounded_batches() {
    let (cluster, tenant) = start().await;
    let mut agent = Producer::new("r");
    tenant.client.append("s", [agent.start(), agent.open("m")]).await.unwrap();

    let request = SubscribeRequest { session_id: "s".into(), after_seq: 2, ..Default::default() };
    let mut slow =
        cluster.client(&tenant.api_key).unwrap().sessions().subscribe(request).await.unwrap().into_inner();
    let mut quick = tenant.client.subscribe("s", 2);

    let piece = "x".repeat(50_000);
    for seq in 3..=402 {
        tenant.client.append("s", [agent.delta("m", &piece)]).await.unwrap();
        assert_eq!(soon("the quick viewer", quick.try_next()).await.unwrap().unwrap().seq, seq);
    }

    let mut seqs = Vec::new();
    while seqs.len() < 400 {
        let events = soon("the slow viewer", slow.message()).await.unwrap().unwrap().events;
        assert!((1..=20).contains(&events.len()), "a batch of {} events", events.len());
        seqs.extend(events.iter().map(|event| event.seq));
    }
    assert!(seqs.into_iter().eq(3..=402));
}

#[tokio::test]
async fn a_viewer_that_comes_back_during_a_write_gets_what_it_missed_once() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let turn = Producer::new("r").turn("a", "b");
    client.append("s", turn[..6].to_vec()).await.unwrap();

    let rejoin = client.subscribe("s", 3).take(4).try_collect::<Vec<Event>>();
    let (seen, written) = tokio::join!(soon("the viewer", rejoin), client.append("s", turn[6..].to_vec()));

    written.unwrap();
    assert!(seen.unwrap().iter().map(|event| event.seq).eq(4..=7));
}

#[tokio::test]
async fn a_viewer_that_has_seen_a_runs_last_event_is_never_told_that_it_is_busy() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut viewer = client.subscribe("s", 0);

    for number in 0..20 {
        let turn = Producer::new(&number.to_string()).turn("a", "b");
        client.append("s", turn[..6].to_vec()).await.unwrap();

        let status_at_end = async {
            while !viewer.try_next().await.unwrap().unwrap().ends_run() {}
            client.get_session("s").await.unwrap().status()
        };
        let (status, written) =
            tokio::join!(soon("the ending", status_at_end), client.append("s", turn[6..].to_vec()));

        written.unwrap();
        assert_eq!(status, SessionStatus::Idle);
    }
}
