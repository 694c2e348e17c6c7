//! A session that cannot be read is set aside, and the others go on.

use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::{ListSessionsRequest, RunStatus, SearchMessagesRequest};
use turnlog_testbed::{Cluster, Service};

use super::{impatient_start, until_metric_is};
use crate::data::{assert_sound, count, execute, fork, operate, retain, texts, until_none};
use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, history, log, reason, run, start, start_with};
use crate::metrics::value;
use crate::runner::stage::{Stage, say};

/// More sessions, and more tenants, than any sweep takes at once.
const MANY: usize = 2_100;
const TENANTS: usize = 10;

fn turn(run_id: &str) -> Vec<turnlog_client::v1::Event> {
    Producer::new(run_id).turn("Which bird?", "A heron.")
}

/// Picks out a session's rows.
fn of(session_id: &str) -> String {
    format!("session_uuid = (SELECT session_uuid FROM sessions WHERE session_id = '{session_id}')")
}

async fn until_set_aside(cluster: &Cluster, session_ids: &[&str]) {
    let listed = async || texts(cluster, "SELECT session FROM set_aside_sessions ORDER BY 1").await;
    eventually("the sessions to be set aside", async || (listed().await == session_ids).then_some(())).await;
}

fn report_count(cluster: &Cluster) -> usize {
    cluster.replicas().iter().map(|replica| replica.log().matches("a session was set aside").count()).sum()
}

async fn until_run_fails(client: &Client, session_id: &str) {
    let has_failed =
        async || (run(client, session_id, "r").await.status() == RunStatus::Failed).then_some(());
    eventually("the run's deadline", has_failed).await;
}

#[tokio::test]
async fn whichever_sweep_meets_it_sets_it_aside_once_and_a_rebuild_brings_it_back_after_repair() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    client.append("overdue", [impatient_start(&mut Producer::new("r"), 60_000)]).await.unwrap();
    client.append("unsealed", turn("r")).await.unwrap();
    until_none(&cluster, "unprojected").await;
    cluster.replica(Service::Projector, 0).kill().await;
    client.append("unprojected", turn("r")).await.unwrap();
    cluster.replica(Service::Reducer, 0).kill().await;

    let (overdue, unsealed, unprojected) = (of("overdue"), of("unsealed"), of("unprojected"));
    let damage = format!(
        r"CREATE TABLE saved AS TABLE log;
          UPDATE log SET events = '\xff' WHERE {overdue} OR {unprojected};
          UPDATE runs SET deadline_us = 0 WHERE {overdue};
          DELETE FROM log WHERE {unsealed};
          UPDATE runs SET unsealed_since_us = 0 WHERE {unsealed}"
    );
    execute(&cluster, &damage).await;
    for service in [Service::Reducer, Service::Projector] {
        cluster.restart(service, 0).await.unwrap();
    }
    until_set_aside(&cluster, &["overdue", "unprojected", "unsealed"]).await;

    let error = client.get_session("unsealed").await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "unreadable_session: the session cannot be read: its log lacks seq 1; \
         it is set aside until the operator brings it back"
    );
    assert_eq!(reason(client.append("unsealed", turn("next")).await), "unreadable_session");
    let verified = operate(&cluster, &["admin", "verify"]).await;
    assert!(
        verified.stdout.contains("overdue of acme: set aside: the session cannot be read"),
        "{verified:?}"
    );

    // It stays so across a restart, and no longer counts as late.
    cluster.restart(Service::Reducer, 0).await.unwrap();
    let reducer = cluster.replica(Service::Reducer, 0);
    until_metric_is(reducer, "turnlog_set_aside_sessions", &[], 3.).await;
    assert_eq!(value(reducer, "turnlog_deadline_lag_seconds", &[]).await, 0.);
    assert_eq!(value(reducer, "turnlog_projector_backlog", &[]).await, 0.);

    let bring_back = async || operate(&cluster, &["admin", "rebuild", "--set-aside"]).await;
    client.append("sound", turn("r")).await.unwrap();
    bring_back().await.fails_with(&["3 sessions could not be rebuilt"]);
    assert_eq!(report_count(&cluster), 3);

    let saved = "session_uuid IN (SELECT session_uuid FROM saved)";
    execute(&cluster, &format!("DELETE FROM log WHERE {saved}; INSERT INTO log TABLE saved")).await;
    assert_eq!(bring_back().await.success(), "Rebuilt 3 sessions.\n");

    assert_eq!(history(client, "unprojected").await.len(), 2);
    client.append("unsealed", turn("next")).await.unwrap();
    until_none(&cluster, "runs WHERE deadline_us = 0").await;
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn more_of_them_than_any_sweep_takes_hold_up_no_deadline_claim_seal_or_projection() {
    let mut stage = Stage::on(cluster().env("TURNLOG_SEAL_AFTER_MS", "100")).await;
    for number in 1..TENANTS {
        stage.cluster.tenant(&format!("t{number}")).await.unwrap();
    }

    // Each copy has a run that waits for a worker, is overdue, and is not projected, and another that is not sealed.
    let copies = format!(
        r"CREATE TEMPORARY TABLE copies AS
              SELECT tenant_id, gen_random_uuid() AS session_uuid, 'copy ' || number AS session_id
              FROM tenants, generate_series(1, {MANY} / {TENANTS}) AS number;
          INSERT INTO sessions (tenant_id, session_uuid, session_id, version, head_seq, format, header)
              SELECT *, 1, 1, 1, '\xff' FROM copies;
          INSERT INTO unprojected (tenant_id, session_uuid, session_id, seq) SELECT *, 1 FROM copies;
          INSERT INTO runs (
              tenant_id, session_uuid, session_id, run_id, first_seq, record, deadline_us, worker_pool, waiting_since_us
          )
              SELECT *, 'open', 1, '\xff'::bytea, 0, '', 0 FROM copies
              UNION ALL
              SELECT *, 'ended', 1, '\xff', NULL, NULL, NULL FROM copies"
    );
    execute(&stage.cluster, &copies).await;
    stage.cluster.add_replica(Service::AgentRunner).await.unwrap();
    let Stage { cluster, client } = &stage;
    until_none(cluster, "sessions WHERE session_id LIKE 'copy %' AND set_aside_cause IS NULL").await;

    client.append("silent", [impatient_start(&mut Producer::new("r"), 1_000)]).await.unwrap();
    let chat = stage.chat(json!({}), [say("Hello.")]).await;
    chat.good_turn("Hi").await;
    until_run_fails(client, "silent").await;
    until_none(cluster, &format!("log WHERE format = 1 AND {}", of(&chat.id))).await;
    until_none(cluster, "unprojected WHERE session_id NOT LIKE 'copy %'").await;

    // Once they are set aside, the sealer's claim, which moves a run's time on, touches them no more.
    let claims = "SELECT sum(unsealed_since_us)::text FROM runs WHERE session_id LIKE 'copy %'";
    let before = texts(cluster, claims).await;
    client.append("later", turn("r")).await.unwrap();
    until_none(cluster, &format!("log WHERE format = 1 AND {}", of("later"))).await;
    assert_eq!(texts(cluster, claims).await, before);
    assert_eq!(report_count(cluster), MANY);
}

#[tokio::test]
async fn it_takes_no_write_and_holds_no_place_but_can_be_salvaged_deleted_or_left_to_retention() {
    let (cluster, tenant) = start_with(cluster().env("TURNLOG_DEFAULT_QUOTAS", "concurrent_runs=2")).await;
    let client = &tenant.client;
    for session_id in ["deleted", "expired", "sound"] {
        client.append(session_id, turn("done")).await.unwrap();
    }
    for session_id in ["deleted", "expired"] {
        client.append(session_id, [Producer::new("r").start()]).await.unwrap();
    }
    until_none(&cluster, "unprojected").await;
    until_none(&cluster, "unindexed").await;

    // One damaged row fails neither a list nor a search.
    let (deleted, expired) = (of("deleted"), of("expired"));
    let damage = format!(
        r"UPDATE session_summaries SET summary = '\xff' WHERE {deleted};
          UPDATE messages SET message = '\xff' WHERE {expired}"
    );
    execute(&cluster, &damage).await;
    let listed = client.list_sessions(ListSessionsRequest::default()).map_ok(|session| session.session_id);
    assert_eq!(listed.try_collect::<Vec<_>>().await.unwrap(), ["sound", "expired", "deleted"]);
    let hits = client.search(SearchMessagesRequest { query: "heron".into(), ..Default::default() });
    assert_eq!(
        hits.map_ok(|hit| hit.session_id).try_collect::<Vec<_>>().await.unwrap(),
        ["sound", "deleted"]
    );
    until_set_aside(&cluster, &["deleted", "expired"]).await;

    // The reducer still has them in memory.
    assert_eq!(reason(client.append("deleted", turn("next")).await), "unreadable_session");
    assert_eq!(log(client, "deleted").await.len(), 8);
    assert!(client.export("deleted", "markdown").try_next().await.unwrap().is_some());
    fork(client, "deleted", "saved").await.unwrap();
    assert_eq!(history(client, "saved").await.len(), 2);
    client.append("sound", [Producer::new("next").start()]).await.unwrap();

    client.delete_session("deleted").await.unwrap();
    until_set_aside(&cluster, &["expired"]).await;
    retain(client, 1).await;
    until_set_aside(&cluster, &[]).await;
    assert_eq!(count(&cluster, "sessions WHERE session_id = 'expired' AND head_seq > 0").await, 0);
}

#[tokio::test]
async fn a_sound_log_does_not_bring_it_back_while_the_record_of_a_run_is_damaged() {
    let (cluster, tenant) = start().await;
    tenant.client.append("s", turn("r")).await.unwrap();
    execute(&cluster, r"UPDATE runs SET record = '\xff', unsealed_since_us = 0").await;
    until_set_aside(&cluster, &["s"]).await;

    let rebuilt = operate(&cluster, &["admin", "rebuild", "--set-aside"]).await;
    rebuilt.fails_with(&["s of acme", "bytes are damaged"]);
    assert_eq!(report_count(&cluster), 1);
}

#[tokio::test]
async fn a_runner_that_cannot_read_an_old_turn_sets_the_session_aside() {
    let stage = Stage::on(crate::runner::stage::cluster()).await;
    let chat = stage.chat(json!({}), [say("Hello.")]).await;
    chat.good_turn("Hi").await;
    until_none(&stage.cluster, "unprojected").await;

    execute(&stage.cluster, r"UPDATE log SET events = '\xff' WHERE first_seq = 1").await;
    chat.send("And?").await;
    until_set_aside(&stage.cluster, &[&chat.id]).await;
}

#[tokio::test]
async fn one_in_a_newer_format_comes_back_by_itself_with_a_release_that_reads_more() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    client.append("s", turn("r")).await.unwrap();
    execute(&cluster, "UPDATE sessions SET format = 99").await;
    assert!(client.get_session("s").await.unwrap_err().message().contains("format 99"));
    until_set_aside(&cluster, &["s"]).await;

    // There is no newer release to start, so both the session and the release that set it aside are made older.
    execute(&cluster, "UPDATE sessions SET format = 1, set_aside_format = set_aside_format - 1").await;
    cluster.restart(Service::Reducer, 0).await.unwrap();

    until_set_aside(&cluster, &[]).await;
    assert_eq!(client.append("s", turn("next")).await.unwrap().head_seq, 14);
}
