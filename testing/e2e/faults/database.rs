//! A database that goes silent, turns read-only, stalls or crashes: no outage outlasts it, and nothing is lost.

use futures::TryStreamExt;
use futures::future::join_all;
use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::{
    CreateKeyRequest, GetRetentionRequest, ListSecretsRequest, PutBlobRequest, PutSecretRequest,
    RevokeKeyRequest,
};
use turnlog_testbed::{Builder, Cluster, Node, Relay, Replica, Service};

use super::traffic::Traffic;
use super::until_metric_is;
use crate::data::{assert_sound, count, execute, retain};
use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, http, parse, reason, soon, start_with};
use crate::runner::stage::{self, Stage, say};

async fn behind_relay(builder: Builder) -> (Builder, Node, Relay) {
    let (primary, relay) = Node::start().await.unwrap();
    (builder.env("DATABASE_URL", relay.database_url()), primary, relay)
}

/// Waits until `/readyz` and the metric of the alert both say so.
async fn until_ready_is(replica: &Replica, is_ready: bool) {
    let url = format!("{}/readyz", replica.url());
    let is_so =
        async || (http().get(&url).send().await.unwrap().status().is_success() == is_ready).then_some(());
    eventually("readiness to follow the database", is_so).await;
    until_metric_is(replica, "turnlog_reachable", &["postgres"], u8::from(is_ready).into()).await;
}

async fn until_listed(client: &Client, session_id: &str) {
    let find = async || {
        let sessions: Vec<_> = client.list_sessions(Default::default()).try_collect().await.unwrap();
        sessions.iter().any(|session| session.session_id == session_id).then_some(())
    };
    eventually("the session to be listed", find).await;
}

#[tokio::test]
async fn every_service_works_again_after_its_connections_go_silent() {
    let (builder, _primary, relay) = behind_relay(stage::cluster().reducers(2)).await;
    let stage = Stage::on(builder).await;
    let chat = stage.chat(json!({}), [say("Before."), say("After.")]).await;
    chat.good_turn("One").await;
    let mut traffic = Traffic::start(&stage.client).await;

    relay.silence();
    traffic.goes_on().await;
    for replica in stage.cluster.replicas() {
        until_ready_is(replica, true).await;
    }

    chat.good_turn("Two").await;
    stage.client.append("new", Producer::new("r").turn("a", "b")).await.unwrap();
    until_listed(&stage.client, "new").await;
    traffic.finish().await;
    assert_sound(&stage.cluster).await;
}

#[tokio::test]
async fn a_standby_behind_the_address_makes_every_service_unready_and_none_stays_with_it() {
    let (builder, primary, relay) = behind_relay(cluster()).await;
    let (cluster, tenant) = start_with(builder).await;
    let standby = primary.start_standby().await.unwrap();

    relay.lead_to(standby.postgres.url());
    relay.close_all();
    for replica in cluster.replicas() {
        until_ready_is(replica, false).await;
    }

    // The standby stays up, and would keep any connection that was made to it.
    relay.lead_to(primary.postgres.url());
    tenant.client.append("s", Producer::new("r").turn("a", "b")).await.unwrap();
    tenant
        .client
        .admin()
        .put_secret(parse::<PutSecretRequest>(json!({"name": "n", "value": "v"})))
        .await
        .unwrap();
    until_listed(&tenant.client, "s").await;
}

#[tokio::test]
async fn a_server_that_turns_read_only_or_waits_for_a_standby_is_not_ready() {
    let (builder, primary, _relay) = behind_relay(cluster()).await;
    let (cluster, tenant) = start_with(builder).await;
    let reducer = cluster.replica(Service::Reducer, 0);

    for (name, harmful, sound) in
        [("default_transaction_read_only", "on", "off"), ("synchronous_standby_names", "absent", "")]
    {
        primary.set(name, harmful).await.unwrap();
        let (client, mut agent) = (tenant.client.clone(), Producer::new(name));
        let appending = tokio::spawn(async move { client.append("s", agent.turn("a", "b")).await });
        until_ready_is(reducer, false).await;

        primary.set(name, sound).await.unwrap();
        until_ready_is(reducer, true).await;
        soon("the append", appending).await.unwrap().unwrap();
    }
    assert_eq!(tenant.client.get_session("s").await.unwrap().head_seq, 14);
}

#[tokio::test]
async fn a_reducer_that_cannot_commit_leaves_its_sessions_to_the_others() {
    let (mut cluster, tenant) = start_with(cluster()).await;
    let relay = Relay::start(cluster.database_url()).await.unwrap();
    cluster.set_env("DATABASE_URL", relay.database_url());
    cluster.add_replica(Service::Reducer).await.unwrap();

    // From here on, the second reducer has NATS and no database.
    drop(relay);
    until_ready_is(cluster.replica(Service::Reducer, 1), false).await;

    let client = cluster.client_builder(&tenant.api_key).retry_for(Default::default()).build().unwrap();
    for number in 0..20 {
        client.append(&number.to_string(), Producer::new("r").turn("a", "b")).await.unwrap();
    }
}

#[tokio::test]
async fn a_slow_statement_is_not_taken_for_silence() {
    let (cluster, tenant) = start_with(cluster()).await;
    delay_writes(&cluster, "secrets", 9).await;

    let secret: PutSecretRequest = parse(json!({"name": "slow", "value": "v"}));
    tenant.client.admin().put_secret(secret).await.unwrap();
}

#[tokio::test]
async fn a_projector_that_freezes_with_a_lock_holds_up_no_other_for_good() {
    let (mut cluster, tenant) = start_with(cluster()).await;
    tenant.client.append("other", Producer::new("r").turn("a", "b")).await.unwrap();
    tenant.client.append("held", Producer::new("r1").turn("a", "b")).await.unwrap();
    for session_id in ["other", "held"] {
        tenant.client.get_session(session_id).await.unwrap();
    }

    delay_writes(&cluster, "messages", 1).await;
    tenant.client.append("held", Producer::new("r2").turn("c", "d")).await.unwrap();
    let sleeping = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    eventually("the projection to begin", async || (count(&cluster, sleeping).await > 0).then_some(())).await;
    cluster.replica(Service::Projector, 0).pause();

    let url = cluster.add_replica(Service::Projector).await.unwrap().url().to_owned();
    let client = cluster.client_builder(&tenant.api_key).projector_url(url).retry_for(Default::default());
    let client = client.build().unwrap();

    let of_held = join_all((0..30).map(|_| client.get_session("held")));
    let of_other = async {
        for _ in 0..10 {
            assert_eq!(client.get_session("other").await.unwrap().head_seq, 7);
        }
    };
    let (of_held, ()) = soon("the reads", async { tokio::join!(of_held, of_other) }).await;
    assert!(of_held.into_iter().all(|session| session.unwrap().head_seq == 14));
}

async fn delay_writes(cluster: &Cluster, table: &str, seconds: u32) {
    let statements = format!(
        "CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep({seconds}); RETURN NULL; END';
         CREATE TRIGGER delay AFTER INSERT ON {table} EXECUTE FUNCTION delay()"
    );
    execute(cluster, &statements).await;
}

#[tokio::test]
async fn what_was_acknowledged_outlives_a_crash_though_the_server_syncs_no_commit_by_default() {
    let (mut primary, _) = Node::start().await.unwrap();
    for (name, value) in [("synchronous_commit", "off"), ("wal_writer_delay", "10s")] {
        primary.set(name, value).await.unwrap();
    }
    let (cluster, tenant) = start_with(cluster().env("DATABASE_URL", primary.postgres.url())).await;
    let mut admin = tenant.client.admin();

    let key = admin.create_key(parse::<CreateKeyRequest>(json!({"name": "k", "scope": "KEY_SCOPE_READ"})));
    let key = key.await.unwrap().into_inner();
    let key_id = key.key.unwrap().key_id;
    admin.revoke_key(RevokeKeyRequest { key_id }).await.unwrap();
    retain(&tenant.client, 86_400).await;
    admin.put_secret(parse::<PutSecretRequest>(json!({"name": "n", "value": "v"}))).await.unwrap();
    let second = cluster.tenant("globex").await.unwrap();
    let blob = PutBlobRequest { content: "content".into() };
    let blob_id = tenant.client.ingest().put_blob(blob).await.unwrap().into_inner().blob_id;

    primary.postgres.kill().await;
    primary.postgres.restart().await.unwrap();

    assert_eq!(tenant.client.blob(&blob_id).await.unwrap(), "content");
    assert_eq!(reason(second.client.get_session("none").await), "session_not_found");
    assert_eq!(reason(cluster.client(&key.api_key).unwrap().get_session("none").await), "key_revoked");
    let retention = admin.get_retention(GetRetentionRequest::default()).await.unwrap().into_inner().retention;
    assert_eq!(retention.unwrap().idle_seconds, 86_400);
    assert_eq!(
        admin.list_secrets(ListSecretsRequest::default()).await.unwrap().into_inner().secrets.len(),
        1
    );
}
