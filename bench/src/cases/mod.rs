//! The cases, a file and a line each.

mod append;
mod import;
mod last_page;
mod runner;

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::LocalBoxFuture;

use crate::Bench;
use crate::figure::Figure;

pub struct Case {
    pub name: &'static str,
    pub measure: fn(&Bench) -> LocalBoxFuture<'_, Result<Vec<Figure>>>,
}

pub const ALL: &[Case] = &[
    Case { name: "append", measure: |bench| append::measure(bench).boxed_local() },
    Case { name: "last-page", measure: |bench| last_page::measure(bench).boxed_local() },
    Case { name: "import", measure: |bench| import::measure(bench).boxed_local() },
    Case { name: "runner", measure: |bench| runner::measure(bench).boxed_local() },
];

/// The most memory that a running process has held, in MB.
fn peak_memory_mb(pid: u32) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))
        .context("memory is read from Linux's /proc")?;
    let line =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the process has exited")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1_024.0 / 1e6)
}
