//! Finding the runs whose deadline has passed.
//!
//! Each becomes an ordinary command, so it reaches the reducer that holds the session and is checked again
//! there. Every reducer sweeps, and a second look at a run does no harm.

use std::time::Duration;

use futures::{StreamExt, stream};
use turnlog_core::Reason;
use turnlog_journal::Journal;
use turnlog_proto::internal::CheckDeadline;
use turnlog_proto::internal::command::Kind;
use turnlog_store::Store;

const SWEEP_INTERVAL: Duration = Duration::from_millis(250);
const RUNS_PER_SWEEP: i64 = 2_000;
const CHECKS_AT_ONCE: usize = 64;

pub(crate) async fn sweep(store: Store, journal: Journal) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;

        // The host reports an outage, and the next sweep tries again.
        let overdue = store.overdue_runs(RUNS_PER_SWEEP).await.unwrap_or_default();
        let journal = &journal;

        stream::iter(overdue)
            .for_each_concurrent(CHECKS_AT_ONCE, |(key, run_id)| async move {
                // A full disk, and a session that is set aside, are each reported once elsewhere.
                if let Err(fault) = journal.send(&key, Kind::CheckDeadline(CheckDeadline { run_id })).await
                    && !matches!(fault.reason, Reason::StorageFull | Reason::UnreadableSession)
                {
                    tracing::warn!(tenant = %key.tenant(), session = key.id(), %fault, "a deadline was not checked");
                }
            })
            .await;
    }
}
