//! Random faults under load, and then a check of every promise.
//!
//! Two replicas of each service run under producers, viewers, rival writers, uploaders and agents. All that those were told
//! goes into a ledger, which the checker holds against the logs once the faults have stopped.

mod check;
mod faults;
mod feed;
mod ledger;
mod network;
mod partition;
mod pulse;
mod stage;
mod stores;
mod workload;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::faults::Faults;
use crate::network::Network;
use crate::stage::Stage;
use crate::workload::Workload;

/// The most breaches of one promise that are printed.
const BREACHES_SHOWN: usize = 5;

/// Harms a running Turnlog at random, and then checks that it kept its promises.
#[derive(Parser)]
#[command(
    override_usage = "scripts/chaos [--seed N] [--seconds S] [--faults N] [--hosts] [--without GUARD]",
    after_help = "--without takes a guard of testing/chaos/guards out, and succeeds only if the checker notices."
)]
struct Chaos {
    /// Decides the faults, their order and their lengths. What each one hits still depends on timing
    #[arg(long, value_name = "N", default_value_t = rand::random::<u32>().into(), hide_default_value = true)]
    seed: u64,

    /// How long to go on for. Every kind of fault comes at least once
    #[arg(long, value_name = "S", default_value_t = 60)]
    seconds: u64,

    /// How many faults there are to be at least
    #[arg(long, value_name = "N", default_value_t = 0)]
    faults: usize,

    /// Give each server a network namespace, and also drop packets between them. It needs Linux
    #[arg(long)]
    hosts: bool,

    /// The build of `turnlog`
    #[arg(long, env = "TURNLOG_BINARY", hide = true)]
    binary: PathBuf,
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let chaos = Chaos::parse();
    println!("Seed {}.", chaos.seed);

    let network = if chaos.hosts { Network::create()? } else { Network::default() };
    let mut stage = Stage::start(&chaos.binary, network).await?;
    let readers = feed::Readers::start(&stage.clients()?[0]).await?;
    let workload = Workload::start(&stage, chaos.seed).await?;
    let mut faults = Faults::new(SmallRng::seed_from_u64(chaos.seed));

    let end = Instant::now() + Duration::from_secs(chaos.seconds);
    let is_done = |faults: &Faults| {
        Instant::now() >= end && faults.count() >= chaos.faults && faults.has_dealt_every_kind()
    };
    while !is_done(&faults) && !workload.has_failed() {
        faults.strike(&mut stage, workload.pulse()).await?;
    }
    print!("{faults}");
    if chaos.hosts {
        let dropped_count = stage.network.dropped_count()?;
        ensure!(dropped_count > 0, "the partitions dropped no packet");
        println!("{dropped_count} packets were dropped.");
    }

    let ledger = workload.finish().await;
    let verdicts = check::all(&stage, &ledger, readers).await?;

    for verdict in &verdicts {
        let word = if verdict.breaches.is_empty() { "held  " } else { "BROKEN" };
        println!("{word} {} ({})", verdict.promise, verdict.evidence);
        verdict.breaches.iter().take(BREACHES_SHOWN).for_each(|breach| println!("         {breach}"));
    }

    if verdicts.iter().all(|verdict| verdict.breaches.is_empty()) {
        return Ok(ExitCode::SUCCESS);
    }
    println!("The services' logs are in {}.", stage.keep_logs()?.display());
    Ok(ExitCode::FAILURE)
}
