//! Finding the runs whose deadline has passed.
//!
//! Each becomes an ordinary command, so it reaches the reducer that holds the session and is checked again
//! there. Every reducer sweeps, and claims the runs that it finds, so that the others take different ones.

use std::time::Duration;

use futures::{StreamExt, stream};
use turnlog_core::Reason;
use turnlog_journal::Journal;
use turnlog_proto::internal::CheckDeadline;
use turnlog_store::{Claimed, Store};

const SWEEP_INTERVAL: Duration = Duration::from_millis(250);
const RUNS_PER_CLAIM: usize = 256;
const CHECKS_AT_ONCE: usize = 64;

pub(crate) async fn sweep(store: Store, journal: Journal) {
    loop {
        // The host reports an outage, and the next sweep tries again.
        let overdue = store.claim_overdue_runs(RUNS_PER_CLAIM).await.unwrap_or_default();
        let is_backlog = overdue.len() == RUNS_PER_CLAIM;

        // A run that could not be checked stays claimed for a while, so that it hides no others.
        let checks = stream::iter(overdue).map(|run| check(&journal, run)).buffer_unordered(CHECKS_AT_ONCE);
        let checked: Vec<Claimed> = checks.filter_map(std::future::ready).collect().await;
        store.release_claims(&checked).await.ok();

        if !is_backlog {
            store.forget_claims().await.ok();
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }
}

/// Gives the run back if it was checked.
async fn check(journal: &Journal, run: Claimed) -> Option<Claimed> {
    let Claimed { key, run_id, .. } = &run;
    let Err(fault) = journal.send(key, CheckDeadline { run_id: run_id.clone() }).await else {
        return Some(run);
    };

    // A full disk, and a session that is set aside, are each reported once elsewhere.
    if !matches!(fault.reason, Reason::StorageFull | Reason::UnreadableSession) {
        tracing::warn!(tenant = %key.tenant(), session = key.id(), %fault, "a deadline was not checked");
    }
    None
}
