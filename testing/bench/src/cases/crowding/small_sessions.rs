//! Far more small sessions than the reducer's cache holds.

use anyhow::Result;
use turnlog_client::Client;
use turnlog_testbed::Service;

use super::Scene;
use crate::Bench;
use crate::database::Database;
use crate::figure::{Figure, Target};
use crate::producers::Producers;
use crate::workload::Agent;

/// A smaller cache than the default is full sooner.
const CACHE_MIB: usize = 32;
const SESSIONS: usize = 60_000;
const SESSIONS_AT_ONCE: usize = 250;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let scene = Scene::start(bench.cluster().env("TURNLOG_CACHE_MIB", CACHE_MIB.to_string())).await?;
    let client = scene.client()?;
    write(&client, 0).await?.verify().await?;
    let before_mib = scene.peak_mib(Service::Reducer)?;

    let writing = async {
        for first in (SESSIONS_AT_ONCE..SESSIONS).step_by(SESSIONS_AT_ONCE) {
            write(&client, first).await?;
        }
        Database::of(&scene.cluster).await?.projected().await.map(drop)
    };
    let memory = scene.measure("crowding-small-sessions", writing).await?;

    let growth_mib = scene.peak_mib(Service::Reducer)? - before_mib;
    let cache = Figure {
        case: "crowding-small-sessions-cache",
        value: growth_mib / CACHE_MIB as f64,
        unit: "x the setting",
        target: Target::AtMost(1.5),
        detail: format!(
            "the reducer grew by {growth_mib:.0} MiB over {SESSIONS} sessions, with a cache of {CACHE_MIB}"
        ),
    };
    Ok(vec![memory, cache])
}

/// Each session gets the start of a run, with an open answer.
async fn write(client: &Client, first: usize) -> Result<Producers> {
    let mut producers =
        Producers::open(client, first..first + SESSIONS_AT_ONCE, |seed| Agent::new(seed, 1)).await?;
    producers.write(1, Agent::OPENING_EVENTS + 1).await?;
    Ok(producers)
}
