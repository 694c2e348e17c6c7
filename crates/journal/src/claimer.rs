//! The one way in which a run comes to a worker, for the agent-runner and for `WorkerService` alike.
//!
//! Postgres says which runs wait, and the reducer says who gets each. NATS only cuts a wait short.

use std::pin::pin;
use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use tokio::time::timeout;
use turnlog_core::{Fault, Reason, SessionKey, TenantId, WorkerPool};
use turnlog_proto::internal::Grant;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{AcquireLeaseRequest, ClaimedRun};
use turnlog_store::WaitingRun;
use uuid::Uuid;

use crate::{Claim, ClaimRun, Journal, unexpected_reply};

/// How long a run can go unnoticed when NATS has lost the call to wake.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

/// Claims runs for one worker, from each tenant in turn.
pub struct Claimer {
    journal: Journal,
    pool: WorkerPool,
    holder: String,
    period_ms: u32,
    wakes: BoxStream<'static, ()>,
    last_served: Option<TenantId>,
}

impl Journal {
    /// Starts to listen for a pool's work. A `period_ms` of zero means the host's lease period.
    pub async fn claimer(&self, pool: WorkerPool, holder: &str, period_ms: u32) -> Result<Claimer, Fault> {
        let wakes =
            self.bus.wakes(&pool).await.map_err(|error| Reason::Unavailable.because(error.to_string()))?;

        Ok(Claimer {
            journal: self.clone(),
            pool,
            holder: holder.to_owned(),
            period_ms: if period_ms == 0 { self.lease_ms } else { period_ms },
            wakes: wakes.chain(stream::pending()).boxed(),
            last_served: None,
        })
    }
}

impl Claimer {
    /// Some runs that wait, in the order in which it is fair to claim them, and none of the tenants `passed_over`.
    pub async fn look(&mut self, passed_over: &[TenantId]) -> Result<Vec<WaitingRun>, Fault> {
        // This look covers every call to wake so far.
        while self.wakes.next().now_or_never().is_some() {}

        Ok(self.journal.store.waiting_runs(&self.pool, self.last_served, passed_over).await?)
    }

    /// Ends when it is worth looking again. This is safe to cancel.
    pub async fn wait(&mut self) {
        timeout(LOOK_INTERVAL, self.wakes.next()).await.ok();
    }

    /// Claims a run, and starts its heartbeat. Any number of claims may be under way at once.
    ///
    /// If it is canceled just as the lease is granted, the run waits for the lease to expire.
    pub fn claim(&mut self, waiting: WaitingRun) -> impl Future<Output = Result<Claim, Fault>> + use<> {
        let (journal, request) = (self.journal.clone(), self.take_turn(&waiting));

        async move {
            let claimed = claim(&journal, &waiting, request).await?;
            Ok(Claim::hold(journal, waiting.key, claimed))
        }
    }

    /// A run for a worker that renews its own lease, unless `give_up` comes first. That ends only the wait, and
    /// never a claim that is under way.
    pub async fn claim_before(
        &mut self,
        give_up: impl Future<Output = ()>,
    ) -> Result<Option<(SessionKey, ClaimedRun)>, Fault> {
        let mut give_up = pin!(give_up);

        loop {
            if let Some(claimed) = self.claim_first().await? {
                return Ok(Some(claimed));
            }
            tokio::select! {
                biased;
                () = &mut give_up => return Ok(None),
                () = self.wait() => {}
            }
        }
    }

    async fn claim_first(&mut self) -> Result<Option<(SessionKey, ClaimedRun)>, Fault> {
        for waiting in self.look(&[]).await? {
            let request = self.take_turn(&waiting);

            match claim(&self.journal, &waiting, request).await {
                Ok(claimed) => return Ok(Some((waiting.key, claimed))),
                Err(fault) if fault.is_outage() => return Err(fault),
                // Another worker was first, or the run is over. One run's trouble must not stop the others.
                Err(fault) => tracing::debug!(session = waiting.key.id(), %fault, "a run was not claimed"),
            }
        }
        Ok(None)
    }

    /// The request for a run's lease. Its tenant has had its turn, whatever comes of it.
    fn take_turn(&mut self, waiting: &WaitingRun) -> AcquireLeaseRequest {
        self.last_served = Some(waiting.key.tenant());

        AcquireLeaseRequest {
            run_id: waiting.run_id.clone(),
            holder: self.holder.clone(),
            idempotency_key: Uuid::new_v4().to_string(),
            period_ms: self.period_ms,
            ..AcquireLeaseRequest::default()
        }
    }
}

async fn claim(
    journal: &Journal,
    waiting: &WaitingRun,
    request: AcquireLeaseRequest,
) -> Result<ClaimedRun, Fault> {
    let lease_period_ms = request.period_ms;
    let Grant { run: Some(run), lease, trace_parent } = journal.send(&waiting.key, ClaimRun(request)).await?
    else {
        return Err(unexpected_reply());
    };

    let store = &journal.store;
    let Some(Body::RunStarted(started)) = store.read_event(waiting.session, run.first_seq).await?.body else {
        return Err(unexpected_reply());
    };
    let assignment = *started.assignment.unwrap_or_default();
    // Each given item is two events. A run that has them may have no message.
    let message_seq = run.first_seq + 1 + 2 * u64::from(assignment.given_item_count);
    let is_there = !assignment.compact_only && message_seq <= run.last_seq;
    let message = if is_there { store.read_event(waiting.session, message_seq).await?.body } else { None };
    let parts = match message {
        Some(Body::ItemStarted(item)) if item.input_id == started.input_id => item.parts,
        _ => Vec::new(),
    };

    Ok(ClaimedRun {
        session_id: waiting.key.id().to_owned(),
        agent: store.agent(waiting.key.tenant(), &run.agent, run.agent_version).await?,
        run: Some(*run),
        lease,
        lease_period_ms,
        assignment: Some(assignment),
        input_id: started.input_id,
        parts,
        trace_parent,
    })
}
