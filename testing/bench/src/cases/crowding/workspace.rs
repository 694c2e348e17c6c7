//! A command that tries to write 8 GiB to its workspace: as one file, and then as many.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tokio::process::Command;
use turnlog_scripted_model::{Reply, ScriptedModel};

use super::Scene;
use crate::figure::{Figure, Target};
use crate::{Bench, chat};

const DEFAULT_CAP_MIB: f64 = 1_024.0;
const COMMANDS: [&str; 2] = ["head -c 8G /dev/zero > big", "rm big; head -c 8G /dev/zero | split -b 64M"];

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().to_str().context("the scratch folder's name is not UTF-8")?;
    let scene = Scene::start(bench.cluster().env("TURNLOG_WORKSPACE_DIR", root)).await?;

    let turn =
        |command| [Reply::new().call("c", "shell", json!({"command": command})), Reply::new().text("Full.")];
    let (client, model) =
        (scene.client()?, ScriptedModel::replying(COMMANDS.into_iter().flat_map(turn)).await?);
    chat::apply_agent(&client, &model, json!({"tools": ["shell"], "policy": {"*": "TOOL_POLICY_ALLOW"}}))
        .await?;

    let mut largest_mib = 0.0;
    let writing = async {
        for _ in COMMANDS {
            chat::ask(&client, "s", "Write.").await?;
            largest_mib = size_mib(folder.path()).await?.max(largest_mib);

            let request = model.requests().pop().context("the model got no request")?;
            let (_, result) = request.tool_results().pop().context("the command had no result")?;
            ensure!(result.contains("the workspace is full"), "the model was told {result:?}");
        }
        Ok(())
    };
    let memory = scene.measure("crowding-workspace", writing).await?;

    let detail = "what the workspace held after either command".to_owned();
    let target = Target::AtMost(DEFAULT_CAP_MIB);
    Ok(vec![
        memory,
        Figure { case: "crowding-workspace-disk", value: largest_mib, unit: "MiB", target, detail },
    ])
}

/// In whole MiB, rounded down.
async fn size_mib(folder: &Path) -> Result<f64> {
    let output = String::from_utf8(Command::new("du").arg("-sk").arg(folder).output().await?.stdout)?;
    Ok((output.split('\t').next().unwrap_or_default().parse::<f64>()? / 1_024.0).floor())
}
