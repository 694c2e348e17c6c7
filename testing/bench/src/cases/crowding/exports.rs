//! 48 exports at once of a session of 20,000 turns, in four formats.

use std::hash::{DefaultHasher, Hasher};

use anyhow::{Result, ensure};
use futures::TryStreamExt;
use futures::future::try_join_all;
use turnlog_client::Client;

use super::Scene;
use crate::database::Database;
use crate::figure::Figure;
use crate::{Bench, chat};

const TURNS: usize = 20_000;
const EXPORTS: usize = 48;
const FORMATS: [&str; 4] = ["messages", "markdown", "ag-ui", "anthropic"];

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let scene = Scene::start(bench.cluster()).await?;
    chat::write_turns(&scene.client()?, "s", TURNS).await?;
    Database::of(&scene.cluster).await?.projected().await?;

    let mut alone = Vec::new();
    for format in FORMATS {
        alone.push((format, digest(scene.client()?, format).await?));
    }

    let exporting = alone.iter().cycle().take(EXPORTS).map(async |(format, expected)| {
        ensure!(
            digest(scene.client()?, format).await? == *expected,
            "an export as {format} differs in a crowd"
        );
        Ok(())
    });
    Ok(vec![scene.measure("crowding-exports", async { try_join_all(exporting).await.map(drop) }).await?])
}

async fn digest(client: Client, format: &str) -> Result<u64> {
    let (mut chunks, mut hasher) = (client.export("s", format), DefaultHasher::new());
    while let Some(chunk) = chunks.try_next().await? {
        hasher.write(&chunk);
    }
    Ok(hasher.finish())
}
