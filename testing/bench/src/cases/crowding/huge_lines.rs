//! 20 runs at once, whose model sends a line of 60 MiB before its answer.

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::json;
use turnlog_scripted_model::{Reply, ScriptedModel};

use super::Scene;
use crate::figure::Figure;
use crate::process::MIB;
use crate::{Bench, chat};

const RUNS: usize = 20;
const LINE_BYTES: usize = 60 * MIB;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let frame = json!({"choices": [], "padding": "x".repeat(LINE_BYTES)});
    let reply = Reply::new().raw(format!("data: {frame}\n\n")).text("Hello.");
    let model = ScriptedModel::with(move |_| reply.clone()).await?;

    let scene = Scene::start(bench.cluster()).await?;
    let client = &scene.client()?;
    chat::apply_agent(client, &model, json!({})).await?;

    let runs = (0..RUNS).map(async |number| chat::ask(client, &number.to_string(), "hi").await);
    Ok(vec![scene.measure("crowding-huge-lines", async { try_join_all(runs).await.map(drop) }).await?])
}
