//! Viewers that connect and do not read: 500 of a long session, and 40 of a message of 20 MiB.
//!
//! After a while they read, and resume by their cursors if they were dropped. Each must get every frame once.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::StreamExt;
use futures::future::try_join_all;
use reqwest::{RequestBuilder, StatusCode};
use sse_stream::SseStream;
use turnlog_client::v1::Event;
use turnlog_client::v1::event::Body;

use super::Scene;
use crate::figure::Figure;
use crate::process::MIB;
use crate::{Bench, chat};

const STALL: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    Ok(vec![
        stall(bench, "crowding-viewers-500", 500, 200, 50_000).await?,
        stall(bench, "crowding-viewers-large-message", 40, 1, 20 * MIB).await?,
    ])
}

async fn stall(
    bench: &Bench,
    case: &'static str,
    viewers: usize,
    turns: usize,
    answer_bytes: usize,
) -> Result<Figure> {
    let scene = Scene::start(bench.cluster()).await?;
    let (client, answer) = (scene.client()?, "word ".repeat(answer_bytes / 5));
    for number in 0..turns {
        client.append("s", chat::turn(&number.to_string(), Vec::new(), &answer)).await?;
    }
    client.append("s", [Event::new("end", "", Body::SessionEnded(Default::default()))]).await?;

    let http = crate::http()?;
    let url = format!("{}/v1/sessions/s/stream?format=ai-sdk", scene.cluster.projector_url());
    let request = || http.get(&url).bearer_auth(&scene.api_key);
    let expected_bytes = watch(request, Duration::ZERO).await?;
    ensure!(expected_bytes > turns * answer.len(), "the stream lacks the answers");

    let watching = (0..viewers).map(async |_| {
        let size_bytes = watch(request, STALL).await?;
        ensure!(size_bytes == expected_bytes, "a viewer got {size_bytes} bytes of {expected_bytes}");
        Ok(())
    });
    scene.measure(case, async { try_join_all(watching).await.map(drop) }).await
}

/// Reads the stream to the session's end, as `EventSource` would, and gives the size of its frames.
async fn watch(request: impl Fn() -> RequestBuilder, mut stall: Duration) -> Result<usize> {
    let (mut last_id, mut size_bytes) = (String::new(), 0);
    loop {
        let response = request().header("last-event-id", &last_id).send().await?;
        match response.status() {
            StatusCode::NO_CONTENT => return Ok(size_bytes),
            StatusCode::SERVICE_UNAVAILABLE => tokio::time::sleep(RETRY_PAUSE).await,
            _ => {
                let response = response.error_for_status()?;
                tokio::time::sleep(std::mem::take(&mut stall)).await;

                let mut frames = SseStream::from_bytes_stream(response.bytes_stream());
                while let Some(Ok(frame)) = frames.next().await {
                    if let Some(id) = frame.id {
                        last_id = id;
                        size_bytes += frame.data.map_or(0, |data| data.len());
                    }
                }
            }
        }
    }
}
