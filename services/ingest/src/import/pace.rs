//! Replaying events at the pace at which they were recorded.

use std::time::Duration;

use tokio::time::Instant;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::Event;

/// Longer gaps between events are shortened to this.
const MAX_GAP: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Pace {
    /// The latest recorded time so far, and when it was due.
    latest: Option<(i64, Instant)>,
}

impl Pace {
    /// When to store this event, if that is still to come.
    pub fn due(&mut self, event: &Event) -> Option<Instant> {
        let (time_us, now) = (to_micros(event.time?), Instant::now());
        let (latest_us, due) = self.latest.get_or_insert((time_us, now));

        let gap_us = u64::try_from(time_us.saturating_sub(*latest_us)).ok()?;
        (*latest_us, *due) = (time_us, *due + Duration::from_micros(gap_us).min(MAX_GAP));
        Some(*due).filter(|due| *due > now)
    }
}
