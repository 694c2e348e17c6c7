//! Silence: keep-alives, and what becomes of a run that waits too long or whose input ends.

use turnlog_proto::time::from_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Error, KeepAliveRequest, KeepAliveResponse, RunInterrupted, WaitKind};

use super::Draft;
use super::lease::{DEFAULT_PERIOD_MS, check_fence};
use crate::Fault;

impl Draft<'_> {
    pub(super) fn keep_alive(&mut self, request: &KeepAliveRequest) -> Result<KeepAliveResponse, Fault> {
        check_fence(self.run(&request.run_id)?, request.lease_token)?;

        let now_us = self.moment.now_us;
        let run = self.change_run(&request.run_id)?;
        run.control.alive_time_us = now_us;
        Ok(KeepAliveResponse { deadline_time: run.timer().map(|timer| from_micros(timer.deadline_us())) })
    }

    /// The stored deadline is only a reminder, since deltas move the true one without storing it.
    pub(super) fn check_deadline(&mut self, run_id: &str) -> Result<(), Fault> {
        if self.run(run_id)?.is_running() {
            self.lapse_lease(run_id)?;
        }
        let run = self.run(run_id)?;
        let Some(timer) = run.timer() else { return Ok(()) };

        // Nobody could be heard during an outage of ours, so they get one lease period to speak up.
        let period_ms = run.control.lease.as_ref().map_or(DEFAULT_PERIOD_MS, |lease| lease.period_ms);
        let grace_end_us = self.moment.serving_since_us + i64::from(period_ms.min(timer.limit_ms)) * 1_000;

        if self.moment.now_us < timer.deadline_us() {
            self.mark_changed(run_id);
            return Ok(());
        }
        if self.moment.now_us < grace_end_us {
            return Ok(());
        }

        let (code, awaited) = match timer.kind {
            WaitKind::Interaction => ("interaction_timeout", "no answer came"),
            WaitKind::Tool => ("tool_timeout", "a tool gave no result"),
            WaitKind::Worker => ("worker_timeout", "no worker claimed the run"),
            WaitKind::Producer | WaitKind::Unspecified => ("idle_timeout", "the producer was silent"),
        };
        let message = format!("{awaited} for {} s", f64::from(timer.limit_ms) / 1_000.0);

        if run.control.recorded {
            return self.await_input(run_id, message);
        }
        self.expire_interactions(run_id)?;
        self.fail_run(run_id, Error { code: code.to_owned(), message, ..Error::default() }, None).map(drop)
    }

    pub(super) fn end_input(&mut self, run_ids: &[String]) -> Result<(), Fault> {
        for run_id in run_ids {
            if self.state.run(run_id).is_some_and(|run| run.is_running() && run.control.recorded) {
                self.await_input(run_id, "the input ended".to_owned())?;
            }
        }
        Ok(())
    }

    fn await_input(&mut self, run_id: &str, reason: String) -> Result<(), Fault> {
        let interrupted = RunInterrupted { reason, input_ended: true, ..RunInterrupted::default() };
        self.emit(run_id, "", Body::RunInterrupted(interrupted)).map(drop)
    }
}
