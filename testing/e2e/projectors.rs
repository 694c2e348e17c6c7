//! Projectors beside each other: two of one release, and read models that another release made.

use serde_json::json;
use turnlog_testbed::{Cluster, Service, Tenant};

use crate::data::{assert_sound, count, execute, until_none};
use crate::harness::events::Producer;
use crate::harness::{cluster, connect, history, parse, start, start_with, text};
use crate::metrics::value;

/// The last of two values of a field counts, and the version is field 5.
async fn set_version(cluster: &Cluster, version: u8) {
    execute(
        cluster,
        &format!(r"UPDATE session_summaries SET checkpoint = checkpoint || '\x28{version:02x}'"),
    )
    .await;
}

#[tokio::test]
async fn two_projectors_share_a_backlog_out() {
    const SESSIONS: usize = 400;
    let (mut cluster, Tenant { client, .. }) = start_with(cluster().replicas(Service::Projector, 2)).await;
    for index in 0..2 {
        cluster.replica(Service::Projector, index).kill().await;
    }
    let appends = (0..SESSIONS)
        .map(async |number| client.append(&number.to_string(), Producer::new("r").turn("a", "b")).await);
    futures::future::try_join_all(appends).await.unwrap();

    // Neither can take a session until both are there.
    let mut lock = connect(&cluster).await;
    sqlx::raw_sql("BEGIN; LOCK TABLE sweep_claims").execute(&mut lock).await.unwrap();
    for index in 0..2 {
        cluster.restart(Service::Projector, index).await.unwrap();
    }
    drop(lock);
    until_none(&cluster, "unprojected").await;

    let mut counts = Vec::new();
    for index in 0..2 {
        counts.push(
            value(cluster.replica(Service::Projector, index), "turnlog_projections_total", &[]).await
                as usize,
        );
    }
    // On a slow machine a claim can lapse, and its sessions are then taken up twice.
    let total: usize = counts.iter().sum();
    assert!(!counts.contains(&0) && (SESSIONS..SESSIONS * 5 / 4).contains(&total), "{counts:?}");
}

#[tokio::test]
async fn sessions_that_are_projected_together_each_get_their_own_and_an_odd_one_holds_up_none() {
    let (mut cluster, Tenant { client, .. }) = start().await;
    let long = |round| {
        (0..2_100).map(move |id| parse(json!({"eventId": format!("{round}.{id}"), "sessionUpdated": {}})))
    };

    for round in ["first", "second"] {
        cluster.replica(Service::Projector, 0).kill().await;
        for number in 0..12 {
            let labels = json!({"round": round, format!("label-{}", number % 3): number.to_string()});
            let mut events = vec![parse(json!({"eventId": round, "sessionUpdated": {"setLabels": labels}}))];
            let answer = format!("{round} {number} ").repeat(if number == 5 { 200_000 } else { 1 });
            events.extend(Producer::new(round).turn("Which?", &answer));
            events.extend(long(round).filter(|_| number == 7));
            client.append(&number.to_string(), events).await.unwrap();
        }
        cluster.restart(Service::Projector, 0).await.unwrap();
        until_none(&cluster, "unprojected").await;
        until_none(&cluster, "unindexed").await;
        assert_sound(&cluster).await;
    }

    assert_eq!(count(&cluster, "messages").await, 12 * 4);
    assert_eq!(
        count(&cluster, "session_summaries WHERE labels = ARRAY['label-1=4', 'round=second']::bytea[]").await,
        1
    );
    assert!(history(&client, "4").await.iter().map(text).eq(["Which?", "first 4 ", "Which?", "second 4 "]));
}

#[tokio::test]
async fn read_models_of_an_older_version_are_remade_when_they_are_next_read() {
    let (cluster, Tenant { client, .. }) = start().await;
    client.append("s", Producer::new("r").turn("When?", "In May.")).await.unwrap();
    let messages = history(&client, "s").await;
    until_none(&cluster, "unprojected").await;

    execute(&cluster, "DELETE FROM messages").await;
    set_version(&cluster, 0).await;
    assert_eq!(history(&client, "s").await, messages);

    until_none(&cluster, "unrebuilt").await;
    assert_eq!(count(&cluster, "messages").await, 2);
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn read_models_of_a_newer_version_are_left_alone_and_queries_answer_from_the_log() {
    let (cluster, Tenant { client, .. }) = start().await;
    client.append("s", Producer::new("1").turn("When?", "In May.")).await.unwrap();
    until_none(&cluster, "unprojected").await;
    set_version(&cluster, 99).await;

    client.append("s", Producer::new("2").turn("Where?", "Here.")).await.unwrap();
    assert!(history(&client, "s").await.iter().map(text).eq(["When?", "In May.", "Where?", "Here."]));
    assert_eq!(client.get_session("s").await.unwrap().head_seq, 14);
    assert_eq!(count(&cluster, "session_summaries WHERE cursor_seq = 7").await, 1);
    assert_eq!(count(&cluster, "unprojected").await, 1);
}

#[tokio::test]
async fn a_session_has_its_queue_however_long_ago_the_messages_came() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let queued =
        |id: &str| parse(json!({"eventId": id, "inputQueued": {"inputId": id, "parts": [{"text": id}]}}));
    client.append("s", ["first", "second", "third"].map(queued)).await.unwrap();

    let updates =
        (0..5_100).map(|number| parse(json!({"eventId": number.to_string(), "sessionUpdated": {}})));
    let withdrawal = parse(json!({"eventId": "undo", "inputWithdrawn": {"inputId": "second"}}));
    client.append("s", updates.chain([withdrawal])).await.unwrap();

    let queue = client.get_session("s").await.unwrap().queue;
    assert!(
        queue.iter().map(|message| (message.seq, message.preview.as_str())).eq([(1, "first"), (3, "third")])
    );
    assert_eq!(client.get_session_at("s", 5_000).await.unwrap().queue.len(), 3);
}
