//! Postgres on a small file system that is really filled.

use std::fmt::Debug;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use turnlog_client::v1::*;
use turnlog_client::{Client, Error, ImportOptions};
use turnlog_local::{Postgres, SmallDisk};
use turnlog_testbed::{Builder, Cluster, Service, Tenant};

use super::{impatient_start, until_metric_is};
use crate::data::{assert_sound, operate, until_none};
use crate::harness::events::{Producer, batch};
use crate::harness::{cluster, connect, eventually, history, log, reason, run, soon, start_with, text};
use crate::metrics::value;
use crate::runner::stage::{self, Stage, call, office, say};

const IDLE_MS: u32 = 4_000;

/// A server of a test's own. It goes before its disk does.
struct Server {
    postgres: Postgres,
    disk: SmallDisk,
    _folder: TempDir,
}

impl Server {
    /// A cluster whose whole database is on the small disk, and whose write-ahead log is not.
    async fn with_small_tablespace(builder: Builder) -> (Server, Cluster, Tenant) {
        let folder = TempDir::new().unwrap();
        let disk = SmallDisk::mount(folder.path().join("disk"), 64).await.unwrap();
        let postgres = Postgres::start(folder.path().join("postgres")).await.unwrap();

        let mut connection = PgConnection::connect(postgres.url()).await.unwrap();
        let tablespace = format!("CREATE TABLESPACE small LOCATION '{}'", disk.folder().display());
        for statement in [&tablespace, "CREATE DATABASE turnlog TABLESPACE small"] {
            sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.unwrap();
        }

        let (cluster, tenant) = start_with(builder.env("DATABASE_URL", postgres.url_of("turnlog"))).await;
        (Server { postgres, disk, _folder: folder }, cluster, tenant)
    }
}

/// A client that passes on the first refusal.
fn hasty(cluster: &Cluster, key: &str) -> Client {
    cluster.client_builder(key).retry_for(Duration::ZERO).build().unwrap()
}

/// Writes until the pages that the tables already have are used up. Gives the number of writes that passed.
async fn until_refused<T, E: Into<Error> + Debug>(
    mut write: impl AsyncFnMut(usize) -> Result<T, E>,
) -> usize {
    for number in 0..1_000 {
        if let Err(error) = write(number).await.map_err(Into::into) {
            assert_eq!((error.reason(), error.is_unavailable()), (Some("storage_full"), true), "{error}");
            return number;
        }
    }
    panic!("no write was refused");
}

async fn until_full_is(is_full: bool, cluster: &Cluster, service: Service) {
    until_metric_is(cluster.replica(service, 0), "turnlog_storage_full", &[], u8::from(is_full).into()).await;
}

fn blob() -> PutBlobRequest {
    PutBlobRequest { content: vec![7; 100_000].into() }
}

fn turn(number: usize) -> Vec<Event> {
    Producer::new(&format!("r{number}")).turn("Which bird?", "A heron.")
}

#[tokio::test]
async fn every_kind_of_write_is_refused_by_name_and_passes_once_there_is_room() {
    let (server, cluster, tenant) = Server::with_small_tablespace(cluster()).await;
    let (client, operator) = (&hasty(&cluster, &tenant.api_key), hasty(&cluster, cluster.admin_key()));
    client.append("first", turn(0)).await.unwrap();

    let large = || Producer::new("r").turn("How long?", &"Long. ".repeat(10_000));
    let lines: String = large().iter().map(|event| format!("{}\n", json!(event))).collect();
    let import = async || {
        let options = ImportOptions::default().source("turnlog").session("imported");
        client.import(std::io::Cursor::new(lines.clone()), options).try_collect::<Vec<_>>().await
    };
    let append_by_stream = async || {
        let request = AppendStreamRequest { append: Some(batch("streamed", large())), ..Default::default() };
        client.ingest().append_stream(stream::iter([request])).await?.into_inner().message().await
    };
    let put_blob = async || client.ingest().put_blob(blob()).await;
    let fork = async |number| {
        let (session_id, new_session_id) = ("first".into(), format!("fork{number}"));
        client.fork(ForkRequest { session_id, new_session_id, ..Default::default() }).await
    };
    let clear = async |number| {
        let request =
            ClearContextRequest { session_id: "first".into(), idempotency_key: format!("k{number}") };
        client.control().clear_context(request).await
    };
    let create_tenant = async |number| {
        operator.admin().create_tenant(CreateTenantRequest { name: format!("t{number}") }).await
    };

    server.disk.fill().unwrap();
    let turn_count = until_refused(async |number| client.append("s", turn(number)).await).await;
    let fork_count = until_refused(fork).await;
    let clear_count = until_refused(clear).await;
    let tenant_count = until_refused(create_tenant).await;
    assert_eq!([reason(import().await), reason(append_by_stream().await)], ["storage_full"; 2]);
    assert_eq!(reason(put_blob().await), "storage_full");

    let upload = reqwest::Client::new().post(format!("{}/v1/blobs", cluster.ingest_url()));
    let refusal = upload.bearer_auth(&tenant.api_key).body(blob().content).send().await.unwrap();
    assert_eq!(refusal.status(), 503);
    assert_eq!(refusal.json::<serde_json::Value>().await.unwrap()["reason"], "storage_full");
    until_full_is(true, &cluster, Service::Reducer).await;

    server.disk.make_room().unwrap();
    assert_eq!(client.append("s", turn(turn_count)).await.unwrap().head_seq, 7 * (turn_count as u64 + 1));
    assert_eq!(clear(clear_count).await.unwrap().into_inner().seq, 7 + clear_count as u64 + 1);
    fork(fork_count).await.unwrap();
    create_tenant(tenant_count).await.unwrap();
    put_blob().await.unwrap();
    import().await.unwrap();
    append_by_stream().await.unwrap();
    assert_eq!([log(client, "imported").await.len(), log(client, "streamed").await.len()], [7; 2]);

    until_full_is(false, &cluster, Service::Reducer).await;
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn reads_go_on_and_are_current_though_the_read_models_cannot_grow() {
    let (server, mut cluster, tenant) = Server::with_small_tablespace(cluster()).await;
    let client = &hasty(&cluster, &tenant.api_key);
    operate(&cluster, &["quotas", "set", "acme", "open_streams=5"]).await.success();

    // The read models' tables have no page yet, so nothing at all can be added to them.
    cluster.replica(Service::Projector, 0).kill().await;
    client.append("s", turn(0)).await.unwrap();
    server.disk.fill().unwrap();
    cluster.restart(Service::Projector, 0).await.unwrap();
    until_full_is(true, &cluster, Service::Projector).await;

    let client = &hasty(&cluster, &tenant.api_key);
    assert_eq!(client.get_session("s").await.unwrap().head_seq, 7);
    assert_eq!(history(client, "s").await.iter().map(text).collect::<Vec<_>>(), ["Which bird?", "A heron."]);
    let seen: Vec<Event> = client.subscribe("s", 0).take(7).try_collect().await.unwrap();
    assert_eq!(seen, log(client, "s").await);
    assert!(client.export("s", "markdown").try_next().await.unwrap().is_some());
    cluster.replica(Service::Projector, 0).ready().await.unwrap();

    let search =
        SearchMessagesRequest { session_id: "s".into(), query: "heron".into(), ..Default::default() };
    assert_eq!(client.search(search.clone()).try_next().await.unwrap(), None);
    server.disk.make_room().unwrap();
    assert!(client.search(search).try_next().await.unwrap().is_some());
}

#[tokio::test]
async fn no_run_times_out_while_writes_are_refused_though_its_failure_would_fit() {
    let (server, cluster, tenant) = Server::with_small_tablespace(cluster()).await;
    let (client, mut producer) = (&hasty(&cluster, &tenant.api_key), Producer::new("silent"));
    client.append("ended", turn(0)).await.unwrap();
    client.append("open", [Producer::new("r").start()]).await.unwrap();
    server.disk.fill().unwrap();

    // Only ingest is refused. The reducer's commits fit in the pages that those two runs began.
    assert_eq!(reason(client.ingest().put_blob(blob()).await), "storage_full");
    until_full_is(true, &cluster, Service::Ingest).await;
    client.append("s", [impatient_start(&mut producer, IDLE_MS)]).await.unwrap();

    let has_time = "runs WHERE run_id = 'silent' AND deadline_us > now_us() - 1500000";
    until_none(&cluster, has_time).await;

    server.disk.make_room().unwrap();
    client.append("s", [producer.finish()]).await.unwrap();
    assert_eq!(run(client, "s", "silent").await.status(), RunStatus::Completed);
}

#[tokio::test]
async fn an_agent_keeps_its_tools_result_until_there_is_room_for_it() {
    let (server, cluster, tenant) = Server::with_small_tablespace(stage::cluster()).await;
    let (stage, (tools, spec)) = (Stage::set(cluster, tenant.client).await, office().await);
    let chat = stage.chat(spec, [call("c1", "office__count", json!({})), say("Done.")]).await;
    let run_id = chat.send("Go").await;
    soon("the tool", tools.gate.reached(1)).await;

    // Even the smallest event must find no page with room.
    server.disk.fill().unwrap();
    let (client, mut filler) = (hasty(&stage.cluster, &tenant.api_key), Producer::new("r"));
    let mut opening = vec![filler.start(), filler.open("m")];
    until_refused(async |_| client.append("filler", opening.drain(..).chain([filler.delta("m", ".")])).await)
        .await;

    tools.gate.open();
    let refused = "turnlog_commit_failures_total";
    let reducer = stage.cluster.replica(Service::Reducer, 0);
    let retried = async || (value(reducer, refused, &[]).await >= 4.).then_some(());
    eventually("the runner to be refused again and again", retried).await;

    server.disk.make_room().unwrap();
    chat.completion_of(&run_id).await;
    assert_eq!((tools.count(), chat.results().await), (1, vec!["count 1".to_owned()]));
}

#[tokio::test]
async fn when_the_write_ahead_log_has_no_room_postgres_stops_and_nothing_acknowledged_is_lost() {
    let folder = TempDir::new().unwrap();
    let disk = SmallDisk::mount(folder.path().join("disk"), 96).await.unwrap();
    let postgres = Postgres::start_with_wal_on(folder.path().join("postgres"), &disk).await.unwrap();
    let mut server = Server { postgres, disk, _folder: folder };
    let (cluster, Tenant { client, .. }) =
        start_with(cluster().env("DATABASE_URL", server.postgres.url())).await;
    client.append("s", turn(0)).await.unwrap();
    let acknowledged = log(&client, "s").await;

    // The next record needs a new file.
    server.disk.fill().unwrap();
    let mut connection = connect(&cluster).await;
    sqlx::raw_sql("SELECT pg_switch_wal()").execute(&mut connection).await.ok();

    let mend = async {
        let end = soon("Postgres to stop", server.postgres.exited()).await.to_string();
        assert!(end.contains("No space left on device"), "{end}");
        let ingest = cluster.replica(Service::Ingest, 0);
        until_metric_is(ingest, "turnlog_reachable", &["postgres"], 0.).await;

        server.disk.make_room().unwrap();
        server.postgres.restart().await.unwrap();
    };
    let (appended, ()) = tokio::join!(client.append("s", turn(1)), mend);

    assert_eq!(appended.unwrap().head_seq, 14);
    assert_eq!(log(&client, "s").await[..7], acknowledged);
    assert_sound(&cluster).await;
}
