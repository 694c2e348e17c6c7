//! A tenant's data over its life: deletion, retention, archives, backups and verification.

mod archive;
mod backup;
mod blobs;
mod bucket;
mod delete;
pub mod notes;
mod races;
mod retention;
mod verify;

use std::collections::BTreeMap;

use futures::TryStreamExt;
use serde_json::json;
use sqlx::{AssertSqlSafe, PgConnection};
use tokio::process::Command;
use turnlog_client::Client;
use turnlog_client::v1::{
    Event, ForkRequest, ListSessionsRequest, Retention, Session, SetBudgetRequest, SetRetentionRequest,
};
use turnlog_testbed::Cluster;

use crate::cli::user::{Outcome, bare_command, finish};
use crate::harness::events::Producer;
use crate::harness::{connect, eventually, parse};

pub async fn execute(cluster: &Cluster, statements: &str) {
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connect(cluster).await).await.unwrap();
}

/// The one column of a query, which is text.
pub async fn texts(cluster: &Cluster, query: &str) -> Vec<String> {
    sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(&mut connect(cluster).await).await.unwrap()
}

/// Counts `FROM rows`.
pub async fn count(cluster: &Cluster, rows: &str) -> usize {
    texts(cluster, &format!("SELECT '' FROM {rows}")).await.len()
}

pub async fn until_none(cluster: &Cluster, rows: &str) {
    eventually(&format!("no more {rows}"), async || (count(cluster, rows).await == 0).then_some(())).await;
}

/// Stops whoever reads the log, until the connection is dropped.
pub async fn lock_log(cluster: &Cluster) -> PgConnection {
    let mut connection = connect(cluster).await;
    sqlx::raw_sql("BEGIN; LOCK TABLE log").execute(&mut connection).await.unwrap();
    connection
}

async fn until_log_is_awaited(cluster: &Cluster) {
    let waiters = "pg_locks WHERE relation = 'log'::regclass AND NOT granted
                   AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    eventually("a wait for the log", async || (count(cluster, waiters).await > 0).then_some(())).await;
}

async fn tenant_id(cluster: &Cluster, name: &str) -> String {
    texts(cluster, &format!("SELECT tenant_id::text FROM tenants WHERE name = '{name}'")).await.remove(0)
}

/// By table, the rows that meet `condition` in every table that has `column`, as JSON less `unseen` fields.
/// The tables come from the catalog, so that one which is added later is looked at too.
async fn walk(
    cluster: &Cluster,
    column: &str,
    condition: &str,
    unseen: &str,
) -> BTreeMap<String, Vec<String>> {
    let tables = format!(
        "SELECT table_name::text FROM information_schema.columns NATURAL JOIN information_schema.tables
         WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' AND column_name = '{column}'"
    );

    let mut rows = BTreeMap::new();
    for table in texts(cluster, &tables).await {
        let query = format!(
            "SELECT (to_jsonb(t) - '{{{unseen}}}'::text[])::text FROM {table} AS t WHERE {condition} ORDER BY 1"
        );
        rows.insert(table, texts(cluster, &query).await);
    }
    rows
}

/// The names of the tables that have rows, or of those that have none.
fn tables(rows: &BTreeMap<String, Vec<String>>, have_rows: bool) -> Vec<&str> {
    rows.iter().filter(|(_, rows)| rows.is_empty() != have_rows).map(|(table, _)| table.as_str()).collect()
}

/// The binary, with a tenant's key or the operator's.
pub fn command(cluster: &Cluster, key: &str, arguments: &[&str]) -> Command {
    let mut command = bare_command(arguments);
    command.env("TURNLOG_URL", cluster.ingest_url()).env("TURNLOG_PROJECTOR_URL", cluster.projector_url());
    command.env(if key == cluster.admin_key() { "TURNLOG_ADMIN_KEY" } else { "TURNLOG_API_KEY" }, key);
    command
}

pub async fn run(cluster: &Cluster, key: &str, arguments: &[&str]) -> Outcome {
    finish(&mut command(cluster, key, arguments), b"").await
}

pub async fn operate(cluster: &Cluster, arguments: &[&str]) -> Outcome {
    run(cluster, cluster.admin_key(), arguments).await
}

pub async fn assert_sound(cluster: &Cluster) {
    assert_eq!(operate(cluster, &["admin", "verify"]).await.success(), "");
}

/// Starts an item that holds a file with this content, which becomes a blob.
fn file(run: &mut Producer, content: &str) -> Event {
    let content = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, content);
    let item = json!({"itemId": "file", "kind": "ITEM_KIND_ARTIFACT", "parts": [{"artifact": {"content": content}}]});
    run.event(parse::<Event>(json!({"itemStarted": item})).body.unwrap())
}

/// A session with something of every kind: a label, a whole turn with feedback, and a run that is still open, with usage and a file.
fn conversation(file_content: &str) -> Vec<Event> {
    let mut events =
        vec![parse(json!({"eventId": "who", "sessionUpdated": {"labels": {"values": {"k": "v"}}}}))];
    events.extend(Producer::new("done").turn("Which bird?", "A heron.\0"));

    let mut open = Producer::new("open");
    let usage = json!({"usageReported": {"model": "m", "usage": {"inputTokens": 10, "costUsd": 0.1 + 0.2}}});
    events.extend([
        open.start(),
        open.event(parse::<Event>(usage).body.unwrap()),
        file(&mut open, file_content),
        parse(json!({"eventId": "liked", "feedbackGiven": {"runId": "done", "name": "thumbs", "value": 1}})),
    ]);
    events
}

/// Stores a [`conversation`], and has its read models made.
async fn converse(client: &Client, session_id: &str, file_content: &str) {
    client.append(session_id, conversation(file_content)).await.unwrap();
    client.get_session(session_id).await.unwrap();
}

pub async fn fork(client: &Client, from: &str, to: &str) -> turnlog_client::Result<()> {
    client
        .fork(ForkRequest { session_id: from.into(), new_session_id: to.into(), ..Default::default() })
        .await
        .map(drop)
}

pub async fn retain(client: &Client, idle_seconds: u32) {
    let request = SetRetentionRequest { retention: Some(Retention { idle_seconds }) };
    client.admin().set_retention(request).await.unwrap();
}

async fn set_budget(client: &Client) {
    let request = json!({"budget": {"endUser": "ada", "period": "BUDGET_PERIOD_DAY", "maxTokens": 1_000}});
    client.admin().set_budget(parse::<SetBudgetRequest>(request)).await.unwrap();
}

async fn sessions(client: &Client) -> Vec<Session> {
    client.list_sessions(ListSessionsRequest::default()).try_collect().await.unwrap()
}

async fn session_ids(client: &Client) -> Vec<String> {
    sessions(client).await.into_iter().map(|session| session.session_id).collect()
}
