//! A failover to a replica that lacks the newest commits, whose seqs other events then take.

use futures::{StreamExt, TryStreamExt};
use turnlog_client::v1::{Event, SubscribeRequest};
use turnlog_testbed::{Node, Service};

use crate::data::assert_sound;
use crate::harness::events::Producer;
use crate::harness::{cluster, http, log, reason, soon, start_with};

#[tokio::test]
async fn whoever_saw_a_lost_event_is_told_and_nobody_else() {
    let (primary, relay) = Node::start().await.unwrap();
    let (cluster, tenant) = start_with(cluster().env("DATABASE_URL", relay.database_url())).await;
    let client = &tenant.client;
    let turn = |run_id: &str| Producer::new(run_id).turn(run_id, "b");

    // These end up shorter than what was seen, as long, and longer. One is lost whole, and one loses nothing.
    let regrown = [("shorter", 0), ("equal", 1), ("longer", 2), ("whole", 1)];
    for session_id in ["shorter", "equal", "longer", "sound"] {
        client.append(session_id, turn("kept")).await.unwrap();
    }
    let replica = primary.start_standby().await.unwrap();
    replica.promote().await.unwrap();

    let mut sound = client.subscribe("sound", 7);
    let mut viewers = Vec::new();
    for (session_id, _) in regrown {
        let head_seq = client.append(session_id, turn("lost")).await.unwrap().head_seq;
        let mut viewer = client.subscribe(session_id, 0);
        let seen: Vec<Event> = viewer.by_ref().take(head_seq as usize).try_collect().await.unwrap();
        viewers.push((viewer, seen.last().unwrap().clone()));
    }
    let stream_url = format!("{}/v1/sessions/equal/stream?follow=false", cluster.projector_url());
    let stream = || http().get(&stream_url).bearer_auth(&tenant.api_key);
    let frames = stream().send().await.unwrap().text().await.unwrap();
    let ids: Vec<&str> = frames.lines().filter_map(|line| line.strip_prefix("id: ")).collect();

    // The projector is paused, so that it cannot notice the loss before the seqs have been used again.
    let projector = cluster.replica(Service::Projector, 0);
    projector.pause();
    relay.lead_to(replica.postgres.url());
    primary.postgres.kill().await;
    for (session_id, turn_count) in regrown.into_iter().chain([("sound", 1)]) {
        for number in 0..turn_count {
            client.append(session_id, turn(&format!("new-{number}"))).await.unwrap();
        }
    }
    projector.resume();

    for ((session_id, _), (mut viewer, last)) in regrown.into_iter().zip(viewers) {
        assert_eq!(
            reason(soon("the viewer's end", viewer.try_next()).await),
            "cursor_past_head",
            "{session_id}"
        );

        let (session_id, after_seq, after_commit_time) = (session_id.to_owned(), last.seq, last.commit_time);
        let resumed =
            client.sessions().subscribe(SubscribeRequest { session_id, after_seq, after_commit_time }).await;
        assert_eq!(reason(resumed), "cursor_past_head");
    }

    let resume = async |id: &str| stream().header("last-event-id", id).send().await.unwrap();
    assert!(resume(ids[ids.len() - 1]).await.text().await.unwrap().contains("cursor_past_head"));
    assert!(resume(ids[0]).await.text().await.unwrap().contains("new-0"));

    let further: Vec<Event> = sound.by_ref().take(7).try_collect().await.unwrap();
    assert_eq!(further, log(client, "sound").await[7..]);
    assert_sound(&cluster).await;
}
