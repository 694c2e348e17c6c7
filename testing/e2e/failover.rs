//! Losing a reducer, NATS or a commit's version in mid-stream.

use futures::{StreamExt, TryStreamExt};
use prost::Message;
use sqlx::{Connection, PgConnection};
use turnlog_client::Client;
use turnlog_client::v1::{Event, ReceiptStatus};
use turnlog_proto::internal::SessionHeader;
use turnlog_testbed::{Cluster, Service};

use crate::append_stream::Appender;
use crate::harness::events::Producer;
use crate::harness::{cluster, connect, eventually, history, log, reason, soon, start, start_with, text};

const SESSIONS: usize = 12;
const DELTAS: usize = 120;

/// Streams into many sessions, each with a follower, and lets `harm` strike while appends are in flight.
async fn stream_through(
    cluster: &mut Cluster,
    client: &Client,
    mut harm: impl AsyncFnMut(&mut Cluster, usize),
) {
    let session_ids: Vec<String> = (0..SESSIONS).map(|number| format!("s{number}")).collect();
    let mut agent = Producer::new("r");
    let mut events = vec![agent.start(), agent.open("m")];
    events.extend((0..DELTAS).map(|number| agent.delta("m", &format!("{number} "))));
    events.extend([agent.close("m"), agent.finish()]);

    let follow =
        |id: &String| tokio::spawn(client.subscribe(id, 0).take(events.len()).try_collect::<Vec<Event>>());
    let followers: Vec<_> = session_ids.iter().map(follow).collect();
    let mut stream = Appender::open(client).await;

    for (index, event) in events.iter().enumerate() {
        session_ids.iter().for_each(|session_id| stream.send(session_id, vec![event.clone()]));
        harm(cluster, index).await;

        for _ in &session_ids {
            let receipt = stream.acknowledgement().await.1.receipts.remove(0);
            assert!(
                matches!(receipt.status(), ReceiptStatus::Stored | ReceiptStatus::Duplicate),
                "{receipt:?}"
            );
            assert_eq!(receipt.seq, index as u64 + 1);
        }
    }

    for (session_id, follower) in session_ids.iter().zip(followers) {
        let stored = log(client, session_id).await;
        assert!(
            stored
                .iter()
                .map(|event| (&event.event_id, &event.body))
                .eq(events.iter().map(|event| (&event.event_id, &event.body)))
        );
        assert_eq!(soon("the follower", follower).await.unwrap().unwrap(), stored);
        assert_eq!(text(&history(client, session_id).await[0]).split(' ').count(), DELTAS + 1);
    }
}

#[tokio::test]
async fn killing_a_reducer_and_nats_loses_and_doubles_nothing() {
    let (mut cluster, tenant) = start_with(cluster().reducers(2)).await;

    stream_through(&mut cluster, &tenant.client, async |cluster, index| match index {
        20 => cluster.replica(Service::Reducer, 0).kill().await,
        40 | 100 => {
            cluster.kill_nats().await;
            cluster.restart_nats().await.unwrap();
        }
        // Sessions move to the new reducer, and then back to one whose cache has gone stale.
        60 => cluster.restart(Service::Reducer, 0).await.unwrap(),
        80 => cluster.replica(Service::Reducer, 0).kill().await,
        _ => {}
    })
    .await;
}

#[tokio::test]
async fn a_paused_reducer_that_wakes_with_old_commands_does_no_harm() {
    let (mut cluster, tenant) = start_with(cluster().reducers(2)).await;

    stream_through(&mut cluster, &tenant.client, async |cluster, index| match index {
        30 => cluster.replica(Service::Reducer, 1).pause(),
        60 => cluster.replica(Service::Reducer, 1).resume(),
        _ => {}
    })
    .await;
}

#[tokio::test]
async fn reducers_and_projectors_shut_down_cleanly_under_load() {
    let (mut cluster, tenant) = start_with(cluster().reducers(2)).await;

    stream_through(&mut cluster, &tenant.client, async |cluster, index| {
        let (service, replica) = match index {
            30 => (Service::Reducer, 0),
            60 => (Service::Reducer, 1),
            90 => (Service::Projector, 0),
            _ => return,
        };
        assert!(cluster.replica(service, replica).terminate().await.success());
        cluster.restart(service, replica).await.unwrap();
    })
    .await;
}

#[tokio::test]
async fn cutting_every_database_connection_loses_and_doubles_nothing() {
    let (mut cluster, tenant) = start().await;
    let mut database = connect(&cluster).await;
    let cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
               WHERE datname = current_database() AND application_name = 'turnlog'";

    stream_through(&mut cluster, &tenant.client, async |_, index| {
        if (10..100).contains(&index) && index % 10 == 0 {
            sqlx::query(cut).execute(&mut database).await.unwrap();
        }
    })
    .await;
}

#[tokio::test]
async fn a_session_whose_row_is_locked_holds_up_no_other() {
    let (cluster, tenant) = start().await;
    let client = tenant.client;
    client.append("locked", Producer::new("r1").turn("a", "b")).await.unwrap();

    let mut database = connect(&cluster).await;
    let mut lock = database.begin().await.unwrap();
    sqlx::query("SELECT FROM sessions FOR UPDATE").execute(&mut *lock).await.unwrap();
    let waiting = client.clone();
    let waiting =
        tokio::spawn(async move { waiting.append("locked", Producer::new("r2").turn("c", "d")).await });

    for number in 0..20 {
        client.append("free", Producer::new(&number.to_string()).turn("e", "f")).await.unwrap();
    }
    assert_eq!(log(&client, "locked").await.len(), 7);

    lock.rollback().await.unwrap();
    assert_eq!(waiting.await.unwrap().unwrap().head_seq, 14);
}

/// A round of nothing but deltas has a statement of its own, which needs the same guards.
#[tokio::test]
async fn a_delta_waits_for_a_locked_row_alone_and_is_not_stored_on_a_stale_version() {
    let (cluster, tenant) = start().await;
    let client = tenant.client;
    let mut agent = Producer::new("r");
    let (opening, delta) = (vec![agent.start(), agent.open("m")], agent.delta("m", "late"));
    for session_id in ["locked", "free"] {
        client.append(session_id, opening.clone()).await.unwrap();
    }

    let mut database = connect(&cluster).await;
    let mut lock = database.begin().await.unwrap();
    sqlx::query("SELECT FROM sessions WHERE session_id = 'locked' FOR UPDATE")
        .execute(&mut *lock)
        .await
        .unwrap();
    let (waiting, late) = (client.clone(), vec![delta.clone()]);
    let waiting = tokio::spawn(async move { waiting.append("locked", late).await });

    for _ in 0..20 {
        client.append("free", vec![agent.delta("m", "on")]).await.unwrap();
    }
    assert_eq!(log(&client, "locked").await.len(), 2);
    lock.rollback().await.unwrap();
    assert_eq!(waiting.await.unwrap().unwrap().head_seq, 3);

    // Another reducer has ended the session, which this one holds in its cache.
    let ending = SessionHeader { ended: true, ..SessionHeader::default() };
    let overtake =
        sqlx::query("UPDATE sessions SET version = version + 1, header = $1 WHERE session_id = 'free'");
    overtake.bind(ending.encode_to_vec()).execute(&mut database).await.unwrap();
    assert_eq!(reason(client.append("free", vec![delta]).await), "session_ended");
}

#[tokio::test]
async fn a_projector_that_was_away_finds_the_sessions_that_it_missed() {
    let (mut cluster, tenant) = start().await;
    cluster.replica(Service::Projector, 0).kill().await;
    tenant.client.append("s", Producer::new("r").turn("a", "b")).await.unwrap();
    cluster.restart(Service::Projector, 0).await.unwrap();

    let list = async || tenant.client.list_sessions(Default::default()).try_next().await.unwrap();
    assert_eq!(eventually("the session to be listed", list).await.head_seq, 7);
}

#[tokio::test]
async fn a_follower_gets_a_last_event_that_nats_lost() {
    let (mut cluster, tenant) = start().await;
    let mut agent = Producer::new("r");
    tenant.client.append("s", vec![agent.start()]).await.unwrap();
    let mut follower = tenant.client.subscribe("s", 0);
    follower.try_next().await.unwrap();

    // While it is paused, the projector cannot subscribe to the new server.
    cluster.replica(Service::Projector, 0).pause();
    cluster.kill_nats().await;
    cluster.restart_nats().await.unwrap();
    tenant.client.append("s", vec![agent.finish()]).await.unwrap();
    cluster.replica(Service::Projector, 0).resume();

    assert_eq!(soon("the lost event", follower.try_next()).await.unwrap().unwrap().seq, 2);
}

#[tokio::test]
async fn readiness_follows_nats_and_postgres() {
    let (mut cluster, _tenant) = start().await;
    let url = format!("{}/readyz", cluster.ingest_url());
    let is_ready = async || reqwest::get(&url).await.unwrap().status().is_success();

    cluster.kill_nats().await;
    eventually("ingest to be unready", async || (!is_ready().await).then_some(())).await;
    cluster.restart_nats().await.unwrap();
    eventually("ingest to be ready", async || is_ready().await.then_some(())).await;

    // Other tests share the server, so only this cluster's database is closed.
    let (server, name) = cluster.database_url().rsplit_once('/').unwrap();
    let mut postgres = PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
    for is_open in [false, true] {
        for statement in [
            format!("ALTER DATABASE {name} ALLOW_CONNECTIONS {is_open}"),
            format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"),
        ] {
            sqlx::raw_sql(sqlx::AssertSqlSafe(statement)).execute(&mut postgres).await.unwrap();
        }
        eventually("readiness to follow", async || (is_ready().await == is_open).then_some(())).await;
    }
}

#[tokio::test]
async fn a_session_from_a_newer_release_is_refused_while_others_go_on() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    client.append("newer", vec![Producer::new("r").start()]).await.unwrap();

    let mut database = connect(&cluster).await;
    sqlx::query("UPDATE log SET format = 99").execute(&mut database).await.unwrap();
    cluster.restart(Service::Reducer, 0).await.unwrap();

    let error = client.append("newer", vec![Producer::new("next").start()]).await.unwrap_err();
    assert_eq!(error.reason(), Some("unreadable_session"));
    assert!(error.message().contains("format 99"), "{error}");
    client.append("other", Producer::new("r").turn("a", "b")).await.unwrap();
}
