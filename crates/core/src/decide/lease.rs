//! Leases and their fence.
//!
//! A lease's expiry fails nothing and fences nobody: it only allows a takeover. What shuts the old holder
//! out is the new token.

use turnlog_proto::internal::{Grant, LeaseRecord};
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{AcquireLeaseRequest, Lease, ReleaseLeaseRequest, RenewLeaseRequest};

use super::{Draft, Moment};
use crate::{Fault, Reason, RunState, check_id, check_optional_id, limits};

pub(super) const DEFAULT_PERIOD_MS: u32 = 30_000;

pub(super) fn check_fence(run: &RunState, token: u64) -> Result<(), Fault> {
    match &run.control.lease {
        Some(lease) if lease.token != token => Err(Reason::StaleFence.because(format!(
            "run {:?} has been leased, and token {token} is not the newest",
            run.summary.run_id
        ))),
        _ => Ok(()),
    }
}

impl Draft<'_> {
    /// A worker's claim. What it saw in the index may be old, so this has the last word.
    pub(super) fn claim_run(&mut self, request: AcquireLeaseRequest) -> Result<Grant, Fault> {
        let run_id = request.run_id.clone();
        let run = self.run(&run_id)?;
        let is_retry = run
            .control
            .lease
            .as_ref()
            .is_some_and(|lease| lease.key == request.idempotency_key && !lease.released);

        if !run.awaits_worker() && !is_retry {
            return Err(Reason::LeaseHeld.because(format!("run {run_id:?} does not wait for a worker")));
        }
        let lease = self.acquire_lease(request)?;
        let run = self.run(&run_id)?;
        Ok(Grant {
            run: Some(run.describe().into()),
            lease: Some(lease),
            trace_parent: run.control.trace_parent.clone(),
        })
    }

    /// Offers a run to other workers if its lease has expired.
    pub(super) fn lapse_lease(&mut self, run_id: &str) -> Result<(), Fault> {
        let moment = self.moment;
        if self
            .run(run_id)?
            .watched_lease()
            .is_none_or(|lease| moment.now_us < takeover_time_us(lease, moment))
        {
            return Ok(());
        }

        let run = self.change_run(run_id)?;
        run.control.lease.get_or_insert_default().lapsed = true;
        restart_wait(run, moment);
        Ok(())
    }

    pub(super) fn acquire_lease(&mut self, request: AcquireLeaseRequest) -> Result<Lease, Fault> {
        check_id("idempotency_key", &request.idempotency_key)?;
        check_optional_id("holder", &request.holder)?;

        let moment = self.moment;
        let previous = self.change_run(&request.run_id)?.control.lease.clone().unwrap_or_default();
        let is_held = previous.token > 0 && !previous.released;

        let mut lease = if is_held && previous.key == request.idempotency_key {
            previous
        } else if is_held && !previous.lapsed && moment.now_us < takeover_time_us(&previous, moment) {
            return Err(Reason::LeaseHeld.because(format!(
                "{:?} holds the lease on run {:?} for {} ms more",
                previous.holder,
                request.run_id,
                (takeover_time_us(&previous, moment) - moment.now_us) / 1_000
            )));
        } else {
            LeaseRecord {
                token: previous.token.max(self.state.header.recreate_time_us.cast_unsigned()) + 1,
                holder: request.holder,
                key: request.idempotency_key,
                period_ms: if request.period_ms == 0 { DEFAULT_PERIOD_MS } else { request.period_ms },
                takeover_count: previous.takeover_count + u32::from(is_held),
                acquired_seq: self.state.head_seq,
                ..LeaseRecord::default()
            }
        };

        // A run that kills each of its holders must not go round for ever.
        if let Err(limit) = limits::TAKEOVERS.check("the number of takeovers", lease.takeover_count as usize)
        {
            let fault = Reason::TooManyTakeovers.because(limit.message);
            self.fail_run(&request.run_id, fault.clone().into(), None)?;
            return Err(fault);
        }

        let granted = extend(&mut lease, moment);
        let run = self.change_run(&request.run_id)?;
        run.control.lease = Some(lease);
        restart_wait(run, moment);
        Ok(granted)
    }

    pub(super) fn renew_lease(&mut self, request: &RenewLeaseRequest) -> Result<Lease, Fault> {
        check_fence(self.run(&request.run_id)?, request.lease_token)?;

        let moment = self.moment;
        match &mut self.change_run(&request.run_id)?.control.lease {
            Some(lease) if !lease.released => Ok(extend(lease, moment)),
            _ => Err(Reason::StaleFence.because(format!("nobody holds a lease on run {:?}", request.run_id))),
        }
    }

    /// Releasing the lease of a run that has ended is no error, since that is when holders do it.
    pub(super) fn release_lease(&mut self, request: &ReleaseLeaseRequest) -> Result<(), Fault> {
        check_fence(self.run(&request.run_id)?, request.lease_token)?;

        let moment = self.moment;
        if let Ok(run) = self.change_run(&request.run_id)
            && let Some(lease) = run.control.lease.as_mut().filter(|lease| !lease.released)
        {
            lease.released = true;
            restart_wait(run, moment);
        }
        Ok(())
    }
}

/// Waiting for a worker and waiting for its events have a limit each, and neither counts against the other.
fn restart_wait(run: &mut RunState, moment: Moment) {
    if run.control.dispatch.is_some() {
        run.control.alive_time_us = moment.now_us;
    }
}

fn extend(lease: &mut LeaseRecord, moment: Moment) -> Lease {
    lease.lapsed = false;
    lease.expire_time_us = moment.now_us + period_us(lease);
    Lease { token: lease.token, expire_time: Some(from_micros(lease.expire_time_us)) }
}

/// A holder could not renew during an outage of ours, so it gets a whole period after one.
fn takeover_time_us(lease: &LeaseRecord, moment: Moment) -> i64 {
    lease.expire_time_us.max(moment.serving_since_us + period_us(lease))
}

fn period_us(lease: &LeaseRecord) -> i64 {
    i64::from(lease.period_ms) * 1_000
}
