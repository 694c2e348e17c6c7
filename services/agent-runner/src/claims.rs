//! Claiming runs: several at once, from each tenant in turn, and never so many of one that others find no place.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::{Notify, oneshot};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_journal::{Claim, Claimer};
use turnlog_quotas::{FairSemaphore, Share};

use crate::{Runner, run};

/// A claim takes a commit and three reads, nearly all of it waiting.
const CLAIMS_AT_ONCE: usize = 16;
/// A run that could not be claimed still waits, and would otherwise be tried again without a pause.
const FAILURE_PAUSE: Duration = Duration::from_secs(1);

/// Claims runs while there is room, for ever. If this is dropped, the claims under way go on.
pub async fn claim(runner: Arc<Runner>, mut claimer: Claimer, max_runs: u16) {
    let (slots, vacancy) = (FairSemaphore::new(max_runs.into()), Arc::new(Notify::new()));
    let mut under_way: HashSet<(SessionKey, String)> = HashSet::new();
    let mut settlements = FuturesUnordered::new();

    loop {
        // Settled claims are removed before each poll, so a run that the poll finds is either being claimed or really waits.
        while let Some(Some(run)) = settlements.next().now_or_never() {
            under_way.remove(&run);
        }

        let has_room = under_way.len() < CLAIMS_AT_ONCE && !slots.is_full();
        // The host reports an outage, and the next poll tries again.
        let found = if has_room { claimer.look(&slots.sated_tenants()).await.ok() } else { None };

        for waiting in found.into_iter().flatten() {
            let run = (waiting.key.clone(), waiting.run_id.clone());
            if under_way.len() < CLAIMS_AT_ONCE
                && !under_way.contains(&run)
                && let Some(share) = slots.take(waiting.key.tenant(), 1)
            {
                let (settle, settled) = oneshot::channel();
                let place = RunSlot { share, vacancy: vacancy.clone() };
                runner.host.spawn_draining(serve(runner.clone(), claimer.claim(waiting), settle, place));

                under_way.insert(run.clone());
                settlements.push(settled.map(|_| run));
            }
        }

        tokio::select! {
            Some(run) = settlements.next() => drop(under_way.remove(&run)),
            () = vacancy.notified() => {}
            () = claimer.wait() => {}
        }
    }
}

/// A run's place in the runner, and how to tell that it is free again.
struct RunSlot {
    share: Share,
    vacancy: Arc<Notify>,
}

async fn serve(
    runner: Arc<Runner>,
    claiming: impl Future<Output = Result<Claim, Fault>>,
    settle: oneshot::Sender<()>,
    place: RunSlot,
) {
    match claiming.await {
        Ok(claim) => {
            drop(settle);
            run::work_on(&runner, claim).await;
        }
        // Another worker was first, or the run is over.
        Err(fault) if matches!(fault.reason, Reason::LeaseHeld | Reason::RunAlreadyTerminal) => {}
        Err(fault) => {
            tracing::debug!(%fault, "a run was not claimed");
            tokio::time::sleep(FAILURE_PAUSE).await;
        }
    }

    drop(place.share);
    place.vacancy.notify_one();
}
