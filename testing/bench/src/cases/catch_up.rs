//! How fast a viewer reads a long log from its start, before it is sealed and after.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use turnlog_client::Client;

use crate::Bench;
use crate::baseline::naive;
use crate::database::Database;
use crate::figure::{Figure, Target, median};
use crate::producers::{Producers, session_id};
use crate::workload::{Agent, DELTAS_PER_RUN};

const EVENTS: usize = 200_000;
const EVENTS_PER_APPEND: usize = 16;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let cluster = bench.cluster().env("TURNLOG_SEAL_AFTER_MS", u32::MAX.to_string()).start().await?;
    let client = cluster.tenant("bench").await?.client;
    let mut database = Database::of(&cluster).await?;

    let mut producers = Producers::open(&client, 0..1, |seed| Agent::new(seed, DELTAS_PER_RUN)).await?;
    producers.write(EVENTS / EVENTS_PER_APPEND, EVENTS_PER_APPEND).await?;
    database.projected().await?;

    let mut naives = Vec::new();
    for _ in 0..bench.runs() {
        naives.push(naive::measure(cluster.database_url(), bench.duration()).await?);
    }
    let naive = median(naives);
    let figure = |case, ours: f64| Figure {
        case,
        value: ours / naive,
        unit: "x naive",
        target: Target::AtLeast(100.0),
        detail: format!("{ours:.0} events/s read, against {naive:.0} written with a transaction per event"),
    };

    let from_rows = events_per_second(&client, bench.runs()).await?;
    database.seal().await?;
    let from_segments = events_per_second(&client, bench.runs()).await?;
    producers.verify().await?;

    Ok(vec![figure("catch-up", from_rows), figure("catch-up-sealed", from_segments)])
}

async fn events_per_second(client: &Client, runs: usize) -> Result<f64> {
    let mut rates = Vec::new();

    for _ in 0..runs {
        let start = Instant::now();
        let mut events = client.subscribe(&session_id(0), 0);
        for seq in 1..=EVENTS as u64 {
            ensure!(
                events.try_next().await?.context("the session ended")?.seq == seq,
                "seq {seq} was skipped"
            );
        }
        rates.push(EVENTS as f64 / start.elapsed().as_secs_f64());
    }
    Ok(median(rates))
}
