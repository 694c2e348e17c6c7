//! Giving up on a client that is too slow for the memory which its call holds.

use std::pin::pin;
use std::sync::LazyLock;
use std::time::Duration;

use futures::FutureExt;
use tokio::time::{Instant, timeout};
use turnlog_core::{Fault, Reason};
use turnlog_quotas::Work;

use crate::telemetry::instruments::{Counter, counter};

/// While others wait for a call's memory, its client must move this much within [`PATIENCE`].
const STEP_BYTES: usize = 256 * 1_024;
const PATIENCE: Duration = Duration::from_secs(3);
/// A call that holds less is in nobody's way.
const MIN_HELD_BYTES: usize = 128 * 1_024;
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

static DROPPED: LazyLock<Counter<u64>> = LazyLock::new(|| {
    counter("turnlog_slow_clients", "Calls that were ended because their client was too slow.")
});

/// How one direction of a call keeps up.
pub(super) struct Pace {
    work: Work,
    moved_bytes: usize,
    /// How long the client has been waited for since it last moved a step.
    waited: Duration,
}

impl Pace {
    pub fn new(work: Work) -> Pace {
        Pace { work, moved_bytes: 0, waited: Duration::ZERO }
    }

    pub fn note_moved(&mut self, size_bytes: usize) {
        self.moved_bytes += size_bytes;
        if self.moved_bytes >= STEP_BYTES {
            (self.moved_bytes, self.waited) = (0, Duration::ZERO);
        }
    }

    /// Waits for the client, and for `stall_limit` at most even if nobody wants the memory.
    pub async fn wait<T>(
        &mut self,
        client: impl Future<Output = T>,
        stall_limit: Duration,
    ) -> Result<T, Fault> {
        let mut client = pin!(client);
        if let Some(done) = client.as_mut().now_or_never() {
            return Ok(done);
        }

        let start = Instant::now();
        while start.elapsed() < stall_limit && (self.waited < PATIENCE || !self.work.is_in_the_way()) {
            let check_start = Instant::now();
            let done = timeout(CHECK_INTERVAL, &mut client).await;

            let is_holding = self.work.held_bytes() >= MIN_HELD_BYTES;
            self.waited = if is_holding { self.waited + check_start.elapsed() } else { Duration::ZERO };
            if let Ok(done) = done {
                return Ok(done);
            }
        }

        DROPPED.add(1, &[]);
        Err(Reason::Unavailable
            .because("the client was too slow; call again, and resume a stream from its cursor"))
    }
}
