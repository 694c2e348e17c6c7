//! 64 requests of 30 MiB at once, each on a connection of its own: uploads over HTTP, and then appends by gRPC.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use reqwest::StatusCode;
use turnlog_client::Client;
use turnlog_client::v1::Part;

use super::Scene;
use crate::figure::Figure;
use crate::process::MIB;
use crate::{Bench, chat};

const REQUESTS: usize = 64;
const REQUEST_BYTES: usize = 30 * MIB;
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let scene = Scene::start(bench.cluster()).await?;
    let url = format!("{}/v1/blobs", scene.cluster.ingest_url());

    let uploading = (0..REQUESTS).map(|number| upload(url.clone(), scene.api_key.clone(), number));
    let uploads = scene.measure("crowding-uploads-blobs", all(uploading)).await?;

    let clients = (0..REQUESTS).map(|_| scene.client()).collect::<Result<Vec<_>>>()?;
    let appending = clients.into_iter().zip(REQUESTS..).map(|(client, number)| append(client, number));
    Ok(vec![uploads, scene.measure("crowding-uploads-appends", all(appending)).await?])
}

async fn all(works: impl Iterator<Item = impl Future<Output = Result<()>> + Send + 'static>) -> Result<()> {
    try_join_all(works.map(tokio::spawn)).await?.into_iter().collect()
}

/// No two are the same blob.
fn content(number: usize) -> String {
    format!("{number:07} ").repeat(REQUEST_BYTES / 8)
}

async fn upload(url: String, api_key: String, number: usize) -> Result<()> {
    let http = crate::http()?;
    loop {
        let response = http.post(&url).bearer_auth(&api_key).body(content(number)).send().await?;
        if response.status() != StatusCode::SERVICE_UNAVAILABLE {
            ensure!(response.status().is_success(), "an upload failed: {}", response.text().await?);
            return Ok(());
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

async fn append(client: Client, number: usize) -> Result<()> {
    let (session_id, events) =
        (number.to_string(), chat::turn("r", vec![Part::text("", content(number))], "Long."));
    let count = events.len();
    client.append(&session_id, events).await?;

    // A query waits for the projector, whose memory counts too.
    client.get_session(&session_id).await?;
    chat::check_length(&client, &session_id, count).await
}
