//! A sealed log is smaller, and in every other way the same.

use futures::{StreamExt, TryStreamExt};
use turnlog_client::Client;
use turnlog_client::v1::{Event, ForkRequest, ReceiptStatus};
use turnlog_testbed::{Cluster, Service};

use crate::harness::events::Producer;
use crate::harness::{cluster, connect, eventually, history, log, reason, soon, start, start_with, text};

async fn ask(cluster: &Cluster, query: &'static str) -> i64 {
    let mut database = connect(cluster).await;
    sqlx::query_scalar(query).fetch_one(&mut database).await.unwrap()
}

/// Makes every ended run old enough, and waits until each is sealed.
async fn seal(cluster: &Cluster) {
    ask(cluster, "WITH aged AS (UPDATE runs SET unsealed_since_us = 0) SELECT 0::bigint").await;
    all_sealed(cluster).await;
}

async fn all_sealed(cluster: &Cluster) {
    let unsealed = "SELECT count(unsealed_since_us) FROM runs WHERE deadline_us IS NULL";
    eventually("the runs to be sealed", async || (ask(cluster, unsealed).await == 0).then_some(())).await;
}

/// A run whose answer has `count` deltas of about `delta_bytes`.
fn answer(run_id: &str, count: usize, delta_bytes: usize) -> Vec<Event> {
    let mut agent = Producer::new(run_id);
    let mut events = vec![agent.start(), agent.open("m")];
    events.extend((0..count).map(|number| agent.delta("m", &format!("{number:delta_bytes$}"))));
    events.extend([agent.close("m"), agent.finish()]);
    events
}

async fn append_in_threes(client: &Client, events: &[Event]) {
    for batch in events.chunks(3) {
        client.append("s", batch.to_vec()).await.unwrap();
    }
}

#[tokio::test]
async fn a_sealed_log_reads_retries_and_forks_as_before() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    let (ended, running) = (answer("ended", 200, 4_000), answer("running", 4, 1));
    append_in_threes(client, &ended).await;
    append_in_threes(client, &running[..6]).await;

    let before = log(client, "s").await;
    let size = "SELECT sum(octet_length(events)) FROM log";
    let size_before = ask(&cluster, size).await;
    seal(&cluster).await;

    assert_eq!(ask(&cluster, "SELECT count(*) FROM log WHERE format = 2").await, 4);
    assert_eq!(ask(&cluster, "SELECT count(*) FROM log WHERE format = 1").await, 2);
    assert!(ask(&cluster, size).await < size_before / 10);
    assert_eq!(log(client, "s").await, before);

    let from_the_middle: Vec<Event> = client.subscribe("s", 100).take(110).try_collect().await.unwrap();
    assert_eq!(from_the_middle, before[100..]);

    cluster.restart(Service::Reducer, 0).await.unwrap();
    let receipt = client.append("s", [ended[70].clone()]).await.unwrap().receipts.remove(0);
    assert_eq!((receipt.status(), receipt.seq), (ReceiptStatus::Duplicate, 71));

    for at_seq in [1, 101, 204, 206] {
        let fork_id = format!("fork-{at_seq}");
        let fork = ForkRequest {
            session_id: "s".into(),
            new_session_id: fork_id.clone(),
            at_seq,
            ..Default::default()
        };
        client.control().fork(fork).await.unwrap();
        assert_eq!(log(client, &fork_id).await[..at_seq as usize], before[..at_seq as usize]);
    }
    let fork = log(client, "fork-101").await;
    seal(&cluster).await;
    assert_eq!(log(client, "fork-101").await, fork);
}

#[tokio::test]
async fn a_run_whose_segments_are_there_but_whose_mark_was_lost_is_marked_again() {
    let (cluster, tenant) = start().await;
    append_in_threes(&tenant.client, &answer("long", 200, 4_000)).await;
    seal(&cluster).await;

    append_in_threes(&tenant.client, &answer("next", 2, 1)).await;
    let before = log(&tenant.client, "s").await;
    seal(&cluster).await;
    assert_eq!(ask(&cluster, "SELECT count(*) FROM log WHERE format = 1").await, 0);
    assert_eq!(log(&tenant.client, "s").await, before);
}

#[tokio::test]
async fn two_reducers_seal_under_a_writer_and_readers() {
    let (cluster, tenant) = start_with(cluster().reducers(2).env("TURNLOG_SEAL_AFTER_MS", "0")).await;
    let client = &tenant.client;
    let mut sent = Vec::new();

    for number in 0..40 {
        let events = answer(&number.to_string(), 5, 1);
        append_in_threes(client, &events).await;
        sent.extend(events.into_iter().map(|event| event.body));

        let read =
            client.subscribe("s", 0).take(sent.len()).map_ok(|event| event.body).try_collect::<Vec<_>>();
        assert_eq!(soon("the log", read).await.unwrap(), sent);
    }

    all_sealed(&cluster).await;
    assert_eq!(ask(&cluster, "SELECT count(*) FROM log WHERE format = 1").await, 0);
    assert_eq!(ask(&cluster, "SELECT sum(last_seq - first_seq + 1)::bigint FROM log").await, 40 * 9);
    assert_eq!(history(client, "s").await.iter().map(text).collect::<Vec<_>>(), ["01234"; 40]);
}

#[tokio::test]
async fn a_damaged_segment_is_named_and_harms_no_other_session() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    append_in_threes(client, &answer("r", 20, 1)).await;
    seal(&cluster).await;

    let cut = "WITH cut AS (UPDATE log SET events = substr(events, 1, 40)) SELECT 0::bigint";
    ask(&cluster, cut).await;
    assert_eq!(reason(client.subscribe("s", 0).try_next().await), "unreadable_session");

    client.append("other", answer("r", 20, 1)).await.unwrap();
    assert_eq!(log(client, "other").await.len(), 24);
}
