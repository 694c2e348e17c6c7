//! The cost of a turn after a compaction or a clear, at 20,000 turns against 2,000.
//!
//! Every service is restarted before each turn, so that nothing is left in its memory, or in its peak.

use anyhow::{Result, ensure};
use serde_json::json;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{CompactionCompleted, Event, RunCompleted, RunStarted};
use turnlog_scripted_model::{Reply, ScriptedModel};
use turnlog_testbed::{Cluster, Service};

use crate::database::Database;
use crate::figure::{Figure, Target, median};
use crate::process::{peak_memory_mib, processor_ms};
use crate::{Bench, chat};

const LENGTHS: [usize; 2] = [2_000, 20_000];

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let summary = CompactionCompleted { summary: "We talked.".to_owned(), ..Default::default() };
    let compaction = [
        Body::RunStarted(RunStarted::default()),
        Body::CompactionCompleted(summary),
        Body::RunCompleted(RunCompleted::default()),
    ];
    let compaction =
        compaction.into_iter().zip(["1", "2", "3"]).map(|(body, id)| Event::new(id, "compaction", body));

    let mut figures = compare(
        bench,
        ["long-history-compaction-processor", "long-history-compaction-memory"],
        compaction.collect(),
    )
    .await?;
    figures.extend(
        compare(bench, ["long-history-clear-processor", "long-history-clear-memory"], vec![chat::clear()])
            .await?,
    );
    Ok(figures)
}

async fn compare(
    bench: &Bench,
    [processor_case, memory_case]: [&'static str; 2],
    cut: Vec<Event>,
) -> Result<Vec<Figure>> {
    let mut cluster = bench.cluster().replicas(Service::AgentRunner, 1).start().await?;
    let tenant = cluster.tenant("bench").await?;
    let model = ScriptedModel::with(|_| Reply::new().text("Hello.")).await?;
    chat::apply_agent(&tenant.client, &model, json!({})).await?;

    for length in LENGTHS {
        chat::write_turns(&tenant.client, &length.to_string(), length).await?;
        tenant.client.append(&length.to_string(), cut.clone()).await?;
    }
    let mut database = Database::of(&cluster).await?;
    database.seal().await?;
    database.wait_until("SELECT count(DISTINCT session_uuid) = 2 FROM context_checkpoints").await?;
    database.wait_until("SELECT NOT EXISTS (TABLE unindexed)").await?;

    let (mut times_ms, mut peaks_mib) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for index in (0..2 * bench.runs()).map(|run| run % 2) {
        for service in Service::ALL {
            cluster.restart(*service, 0).await?;
        }
        let client = cluster.client(&tenant.api_key)?;
        chat::ask(&client, "warm-up", "hi").await?;

        let before_ms = total(&cluster, processor_ms)?;
        chat::ask(&client, &LENGTHS[index].to_string(), "hi").await?;
        database.projected().await?;
        times_ms[index].push(total(&cluster, processor_ms)? - before_ms);
        peaks_mib[index].push(total(&cluster, peak_memory_mib)?);
    }
    ensure!(model.requests().iter().all(|request| request.body.len() < 10_000), "the old turns were sent");

    let figure = |case, values: [Vec<f64>; 2], unit| {
        let [short, long] = values.map(median);
        let detail =
            format!("{long:.1} {unit} at 20,000 turns, against {short:.1} at 2,000, over the four services");
        Figure { case, value: long / short, unit: "x the short session", target: Target::AtMost(1.5), detail }
    };
    Ok(vec![figure(processor_case, times_ms, "ms"), figure(memory_case, peaks_mib, "MiB")])
}

fn total(cluster: &Cluster, measure: fn(u32) -> Result<f64>) -> Result<f64> {
    cluster.replicas().iter().map(|replica| measure(replica.pid())).sum()
}
