//! How two projectors share a backlog: the sessions that each takes up, against the sessions that were behind.

use anyhow::{Context, Result};
use turnlog_testbed::{Replica, Service};

use crate::Bench;
use crate::database::Database;
use crate::figure::{Figure, Target};
use crate::producers::Producers;
use crate::workload::Agent;

const SESSIONS: usize = 5_000;
const EVENTS_PER_SESSION: usize = 20;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let mut cluster = bench.cluster().replicas(Service::Projector, 2).start().await?;
    let client = cluster.tenant("bench").await?.client;
    for index in 0..2 {
        cluster.replica(Service::Projector, index).kill().await;
    }

    let agent = |seed| Agent::new(seed, EVENTS_PER_SESSION - Agent::FRAMING_EVENTS);
    Producers::open(&client, 0..SESSIONS, agent).await?.write(1, EVENTS_PER_SESSION).await?;
    for index in 0..2 {
        cluster.restart(Service::Projector, index).await?;
    }
    let duration = Database::of(&cluster).await?.projected().await?;

    let first = projections(cluster.replica(Service::Projector, 0)).await?;
    let second = projections(cluster.replica(Service::Projector, 1)).await?;
    Ok(vec![Figure {
        case: "projectors-work",
        value: (first + second) / SESSIONS as f64,
        unit: "x the backlog",
        target: Target::AtMost(1.05),
        detail: format!(
            "one took up {first} sessions and the other {second}, of {SESSIONS}, in {duration:.1?}"
        ),
    }])
}

async fn projections(projector: &Replica) -> Result<f64> {
    let http = crate::http()?;
    let scrape = http.get(format!("{}/metrics", projector.url())).send().await?.text().await?;
    let line = scrape.lines().find(|line| line.starts_with("turnlog_projections_total"));
    Ok(line.and_then(|line| line.rsplit(' ').next()).context("the projector has no such metric")?.parse()?)
}
