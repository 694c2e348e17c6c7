//! What an operator must be able to count on: a NATS cluster, a rolling restart, a database
//! that fails over, a full disk and a damaged session.

mod database;
#[cfg(target_os = "linux")]
mod full_disk;
mod lagging_replica;
mod late_commands;
mod nats_cluster;
mod rolling_restart;
mod set_aside;
mod traffic;
mod unsuitable;

use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, RunStarted};
use turnlog_testbed::Replica;

use crate::harness::events::Producer;
use crate::harness::eventually;
use crate::metrics::value;

/// The start of a run that fails after this much silence.
fn impatient_start(run: &mut Producer, idle_timeout_ms: u32) -> Event {
    run.event(Body::RunStarted(RunStarted { idle_timeout_ms, ..Default::default() }))
}

async fn until_metric_is(replica: &Replica, name: &str, labels: &[&str], expected: f64) {
    let is_so = async || (value(replica, name, labels).await == expected).then_some(());
    eventually(&format!("{name} to be {expected}"), is_so).await;
}
