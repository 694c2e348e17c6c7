//! Importing a large Claude Code transcript with the command: memory, and how time grows with size.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::process::Command;
use turnlog_testbed::Service;

use crate::Bench;
use crate::figure::{Figure, Target};
use crate::process::peak_memory_mb;
use crate::workload::Agent;

const SESSION_ID: &str = "0b8f6f0e-52a1-4c3e-9d57-6f1f6d3c2a10";

struct Import {
    seconds: f64,
    command_mb: f64,
    /// The peaks of ingest, the reducer and the projector.
    service_mb: [f64; 3],
}

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let (small, large) = (import(bench, 20).await?, import(bench, 200).await?);
    let [ingest_mb, reducer_mb, projector_mb] = large.service_mb;
    let command_mb = large.command_mb;

    Ok(vec![
        Figure {
            case: "import-200-mb-memory",
            value: command_mb + ingest_mb + reducer_mb + projector_mb,
            unit: "MB",
            target: Target::AtMost(200.0),
            detail: format!(
                "the peaks, summed: command {command_mb:.0}, ingest {ingest_mb:.0}, reducer {reducer_mb:.0}, \
                 projector {projector_mb:.0}"
            ),
        },
        Figure {
            case: "import-200-mb-time",
            value: large.seconds / small.seconds / 10.0,
            unit: "x the time per MB at 20 MB",
            target: Target::AtMost(1.5),
            detail: format!("{:.1} s for 200 MB, against {:.1} s for 20 MB", large.seconds, small.seconds),
        },
    ])
}

async fn import(bench: &Bench, size_mb: usize) -> Result<Import> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("transcript.jsonl");
    let turn_count = write_transcript(&path, size_mb * 1_000_000)?;

    let cluster = bench.cluster().start().await?;
    let tenant = cluster.tenant("bench").await?;

    let start = Instant::now();
    let mut command = Command::new(&bench.binary);
    command.env_clear().env("TURNLOG_URL", cluster.ingest_url()).env("TURNLOG_API_KEY", &tenant.api_key);
    let mut child = command.arg("import").arg(&path).stdout(Stdio::null()).kill_on_drop(true).spawn()?;

    let mut command_mb = 0.0;
    let status = loop {
        command_mb = child.id().and_then(|pid| peak_memory_mb(pid).ok()).unwrap_or(command_mb);
        if let Ok(status) = tokio::time::timeout(Duration::from_millis(20), child.wait()).await {
            break status?;
        }
    };
    let seconds = start.elapsed().as_secs_f64();

    // This also makes the projector finish, so that its peak is the whole import's.
    let run_count = tenant.client.get_session(SESSION_ID).await?.run_count;
    ensure!(
        status.success() && run_count == turn_count,
        "{run_count} of {turn_count} turns were stored: {status}"
    );

    let peak = |service| peak_memory_mb(cluster.replica(service, 0).pid());
    let service_mb = [peak(Service::Ingest)?, peak(Service::Reducer)?, peak(Service::Projector)?];
    Ok(Import { seconds, command_mb, service_mb })
}

/// Writes turns of a question, a call, its result and an answer, and gives their number.
fn write_transcript(path: &Path, size_bytes: usize) -> Result<u64> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut agent = Agent::new(0, 0);
    let (mut written_bytes, mut turn) = (0, 0);

    while written_bytes < size_bytes {
        turn += 1;
        for (step, message) in messages(&mut agent, turn).into_iter().enumerate() {
            let row = json!({
                "type": message["role"], "uuid": format!("{turn}-{step}"), "parentUuid": null, "isSidechain": false,
                "sessionId": SESSION_ID, "timestamp": "2026-03-01T09:30:00.000Z", "version": "2.1.358", "message": message,
            });
            let line = format!("{row}\n");
            written_bytes += line.len();
            file.write_all(line.as_bytes())?;
        }
    }
    file.flush()?;
    Ok(turn)
}

fn messages(agent: &mut Agent, turn: u64) -> [Value; 4] {
    let call_id = format!("toolu_{turn}");
    let assistant = |stop_reason: &str, block: Value| {
        json!({
            "role": "assistant", "id": format!("msg_{turn}_{stop_reason}"), "model": "a-model", "content": [block],
            "stop_reason": stop_reason, "usage": { "input_tokens": 900, "output_tokens": 200 },
        })
    };
    let result = json!({ "type": "tool_result", "tool_use_id": call_id, "content": agent.text(16_000) });

    [
        json!({ "role": "user", "content": agent.text(200) }),
        assistant(
            "tool_use",
            json!({ "type": "tool_use", "id": call_id, "name": "Read", "input": { "file_path": "a.rs" } }),
        ),
        json!({ "role": "user", "content": [result] }),
        assistant("end_turn", json!({ "type": "text", "text": agent.text(1_500) })),
    ]
}
