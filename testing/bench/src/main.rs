//! Benchmarks of the services as separate processes, over real NATS and Postgres with fsync on.
//!
//! Everything goes through the public API, with auth, while the projector keeps up. Each case checks that
//! what was acknowledged is stored. Rates and latencies are medians of several runs.

mod baseline;
mod cases;
mod chat;
mod database;
mod figure;
mod process;
mod producers;
mod rate;
mod window;
mod workload;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use turnlog_testbed::{Builder, Cluster};

use crate::cases::Case;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures Turnlog, and gives each figure beside its target.
#[derive(Parser)]
#[command(override_usage = "scripts/bench [--quick] [--json] [CASE...]", after_help = cases::listing())]
struct Bench {
    /// Run only the cases whose name holds one of these words
    #[arg(value_name = "CASE")]
    cases: Vec<String>,

    /// Fewer and shorter runs
    #[arg(long)]
    quick: bool,

    /// Print a line of {case, value, target, met} for each figure
    #[arg(long)]
    json: bool,

    /// The release build of `turnlog`
    #[arg(long, env = "TURNLOG_BINARY", hide = true)]
    binary: PathBuf,

    /// The server of the crate `durable-streams`
    #[arg(long, env = "TURNLOG_PEER", default_value = "durable-streams-server", hide = true)]
    peer: PathBuf,
}

impl Bench {
    fn cluster(&self) -> Builder {
        Cluster::builder(&self.binary)
    }

    /// How many runs a median is taken of.
    fn runs(&self) -> usize {
        if self.quick { 3 } else { 5 }
    }

    /// How long a timed run lasts.
    fn duration(&self) -> Duration {
        Duration::from_secs(if self.quick { 2 } else { 5 })
    }

    fn wants(&self, case: &Case) -> bool {
        self.cases.is_empty() || self.cases.iter().any(|word| case.is_named_by(word))
    }
}

/// A client for plain HTTP, which asks no proxy.
fn http() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?)
}

#[tokio::main]
async fn main() -> Result<()> {
    let bench = Bench::parse();
    for word in &bench.cases {
        let is_known = cases::ALL.iter().any(|case| case.is_named_by(word));
        ensure!(is_known, "there is no case {word:?}. {}", cases::listing());
    }

    for case in cases::ALL.iter().filter(|case| bench.wants(case)) {
        eprintln!("Measuring {}.", case.name);

        for figure in (case.measure)(&bench).await? {
            println!("{}", if bench.json { figure.to_json().to_string() } else { figure.to_string() });
        }
    }
    Ok(())
}
