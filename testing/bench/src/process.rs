//! What a running process has used, from Linux's `/proc`.

use std::fs;

use anyhow::{Context, Result};

pub const MIB: usize = 1 << 20;

/// The most memory that it has held.
fn peak_memory_bytes(pid: u32) -> Result<f64> {
    let status =
        fs::read_to_string(format!("/proc/{pid}/status")).context("memory is read from Linux's /proc")?;
    let line =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the process has exited")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1_024.0)
}

pub fn peak_memory_mb(pid: u32) -> Result<f64> {
    Ok(peak_memory_bytes(pid)? / 1e6)
}

pub fn peak_memory_mib(pid: u32) -> Result<f64> {
    Ok(peak_memory_bytes(pid)? / MIB as f64)
}

/// The processor time of the threads that it has now.
pub fn processor_ms(pid: u32) -> Result<f64> {
    let mut total_ns = 0.0;
    for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
        let times = fs::read_to_string(thread?.path().join("schedstat"))?;
        total_ns += times.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(total_ns / 1e6)
}

/// How long the machine's processors have worked, for any process or for the kernel.
pub fn busy_us() -> Result<f64> {
    const TICK_US: f64 = 10_000.0;
    let stat = fs::read_to_string("/proc/stat")?;
    let ticks: Vec<f64> = stat.split_whitespace().skip(1).map_while(|ticks| ticks.parse().ok()).collect();
    let [user, nice, system, _idle, _waiting, interrupts, deferred, ..] = ticks[..] else {
        anyhow::bail!("/proc/stat has too few fields")
    };
    Ok((user + nice + system + interrupts + deferred) * TICK_US)
}
