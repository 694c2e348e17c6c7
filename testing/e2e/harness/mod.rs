//! What the end-to-end tests share.

pub mod events;

use std::time::Duration;

use futures::TryStreamExt;
use sqlx::{Connection, PgConnection};
use turnlog_client::v1::{Event, GetRunRequest, ListEventsRequest, ListMessagesRequest, Message, Run};
use turnlog_client::{Client, Error};
use turnlog_testbed::{Builder, Cluster, Tenant};

pub const TURNLOG: &str = env!("CARGO_BIN_EXE_turnlog");

/// No condition takes this long unless it never comes. It is no measure of speed.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub fn cluster() -> Builder {
    Cluster::builder(TURNLOG)
}

/// A cluster with one of each service, and a tenant in it.
pub async fn start() -> (Cluster, Tenant) {
    start_with(cluster()).await
}

pub async fn start_with(builder: Builder) -> (Cluster, Tenant) {
    let cluster = builder.start().await.unwrap();
    let tenant = cluster.tenant("acme").await.unwrap();
    (cluster, tenant)
}

/// A way around the API, to see or to harm what is stored.
pub async fn connect(cluster: &Cluster) -> PgConnection {
    PgConnection::connect(cluster.database_url()).await.unwrap()
}

/// A client for plain HTTP, which asks no proxy and spends no time on the system's certificates.
pub fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// Reads a stream until it has these words, and gives what came.
pub async fn read_until(response: &mut reqwest::Response, words: &str) -> String {
    let reading = async {
        let mut body = String::new();
        while !body.contains(words) {
            let chunk = response.chunk().await.unwrap();
            body += &String::from_utf8_lossy(&chunk.unwrap_or_else(|| panic!("it ended after {body}")));
        }
        body
    };
    soon(words, reading).await
}

/// A request, or any other message, from its proto3 JSON.
pub fn parse<T: serde::de::DeserializeOwned>(json: serde_json::Value) -> T {
    serde_json::from_value(json).unwrap()
}

/// Fails the test, rather than hang it, if `future` never ends.
pub async fn soon<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Asks until there is an answer.
pub async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let asking = async {
        loop {
            match ask().await {
                Some(answer) => return answer,
                None => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    };
    soon(what, asking).await
}

/// The reason for which a call failed.
#[track_caller]
pub fn reason<T: std::fmt::Debug>(result: Result<T, impl Into<Error> + std::fmt::Debug>) -> String {
    let error: Error = result.unwrap_err().into();
    error.reason().unwrap_or_else(|| panic!("no reason in {error}")).to_owned()
}

pub async fn log(client: &Client, session_id: &str) -> Vec<Event> {
    let request = ListEventsRequest { session_id: session_id.into(), page_size: 1_000, ..Default::default() };
    client.list_events(request).try_collect().await.unwrap()
}

pub async fn export(client: &Client, session_id: &str, format: &str) -> String {
    String::from_utf8(client.export(session_id, format).map_ok(Vec::from).try_concat().await.unwrap())
        .unwrap()
}

pub async fn history(client: &Client, session_id: &str) -> Vec<Message> {
    let request = ListMessagesRequest { session_id: session_id.into(), ..Default::default() };
    client.list_messages(request).try_collect().await.unwrap()
}

pub async fn run(client: &Client, session_id: &str, run_id: &str) -> Run {
    let request = GetRunRequest { session_id: session_id.into(), run_id: run_id.into() };
    client.sessions().get_run(request).await.unwrap().into_inner().run.unwrap()
}

/// The payloads of a message's parts, joined.
pub fn text(message: &Message) -> String {
    message.parts.iter().map(|part| part.payload()).collect()
}
