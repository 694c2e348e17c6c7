//! How long a commit takes to reach a live viewer.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use turnlog_host::telemetry::instruments::{Histogram, latency};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::Event;

static LATENCY: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    latency("turnlog_delivery_latency", "From an event's commit time to its handing to a live viewer.")
});

/// Measures an event after `live_seq`. Those before were history when the viewer came.
pub(crate) fn measure(event: &Event, live_seq: u64) {
    let Some(time) = event.commit_time.filter(|_| event.seq > live_seq) else { return };

    // The commit time is by the database's clock, which may be a little ahead of this one.
    let committed = UNIX_EPOCH + Duration::from_micros(to_micros(time).try_into().unwrap_or_default());
    LATENCY.record(SystemTime::now().duration_since(committed).unwrap_or_default().as_secs_f64(), &[]);
}
