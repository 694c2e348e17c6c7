//! How long a turn takes in which the model calls three tools that each read for a second.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use turnlog_client::v1::PutSecretRequest;
use turnlog_scripted_model::{Reply, Request, ScriptedModel, ScriptedTools};
use turnlog_testbed::Service;

use crate::Bench;
use crate::chat::{apply_agent, ask};
use crate::figure::{Figure, Target, median};

const TOKEN: &str = "the-tool-server's-token";
const READS: usize = 3;
const READ_MS: u64 = 1_000;
const TURNS: usize = 5;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let (model, tools) = (ScriptedModel::with(reply).await?, ScriptedTools::start(TOKEN).await?);
    tools.gate.open();
    let cluster = bench.cluster().replicas(Service::AgentRunner, 1).start().await?;
    let client = cluster.tenant("bench").await?.client;

    let secret = PutSecretRequest { name: "token".into(), value: TOKEN.into(), ..Default::default() };
    client.admin().put_secret(secret).await?;
    let server = json!({"name": "office", "url": tools.url, "tokenSecret": "token"});
    apply_agent(&client, &model, json!({"mcpServers": [server]})).await?;

    let mut seconds = Vec::new();
    for number in 0..TURNS {
        let start = Instant::now();
        ask(&client, &format!("session-{number}"), "Look.").await?;
        seconds.push(start.elapsed().as_secs_f64());
    }
    ensure!(tools.count() == TURNS * READS, "{TURNS} turns made {} reads", tools.count());

    Ok(vec![Figure {
        case: "parallel-reads",
        value: median(seconds),
        unit: "s",
        target: Target::AtMost(1.25),
        detail: format!(
            "from a message to its run's end, with {READS} reads of {READ_MS} ms; the median of {TURNS}"
        ),
    }])
}

fn reply(request: &Request) -> Reply {
    let read = |reply: Reply, number: usize| {
        reply.call(&format!("c{number}"), "office__peek", json!({"page": number, "pause_ms": READ_MS}))
    };
    if request.tool_results().is_empty() {
        (0..READS).fold(Reply::new(), read)
    } else {
        Reply::new().text("Done.")
    }
}
