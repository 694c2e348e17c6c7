//! Appending a batch: for each event its shape, the fence, duplicates, the expected seq, then the rules.

use prost::Message;
use turnlog_proto::internal::Append;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{AppendResponse, Event, Receipt, ReceiptStatus, RunCanceled, RunProgress};

use super::lease::check_fence;
use super::{Anomaly, AnomalyKind, Draft};
use crate::rules::{self, Objection};
use crate::settle::settle;
use crate::state::Recall;
use crate::{Fault, Reason, limits, shape};

/// The dialect of Turnlog's own events, by the API or from an export.
pub const NATIVE_DIALECT: &str = "turnlog";

/// Raise it whenever a source comes to give other events for the same input, and have that source say so.
pub const IMPORT_EDITION: u32 = 1;

/// How a batch is to be taken.
#[derive(Default)]
pub(super) struct Terms {
    /// `None` for a user's command, which is never fenced.
    pub lease_token: Option<u64>,
    pub expected_seq: Option<u64>,
    pub refuse_violations: bool,
    pub recorded: bool,
}

impl Draft<'_> {
    pub(super) fn append(&mut self, append: Append) -> Result<AppendResponse, Fault> {
        let request = append.request.unwrap_or_default();
        let is_import = !append.dialect.is_empty();
        if is_import {
            self.check_dialect(&append.dialect)?;
        }

        let mut terms = Terms {
            lease_token: Some(request.lease_token),
            expected_seq: request.expected_seq,
            refuse_violations: request.refuse_violations,
            recorded: request.recorded || is_import,
        };
        let event_count = request.events.len();
        let mut receipts = Vec::with_capacity(event_count);
        self.decision.events.reserve_exact(event_count);

        for event in request.events {
            let receipt = self.admit(event, &mut terms).unwrap_or_else(Receipt::from);
            let is_failure = receipt.is_failure();
            receipts.push(receipt);
            if is_failure {
                break;
            }
        }
        receipts.resize(event_count, Receipt::not_attempted());

        if self.state.header.dialect.is_empty() && self.state.head_seq > 0 {
            self.state.header.dialect = if is_import { append.dialect } else { NATIVE_DIALECT.to_owned() };
            self.state.header.import_edition = IMPORT_EDITION;
        }
        self.advance_queue()?;
        Ok(AppendResponse { receipts, head_seq: self.state.head_seq })
    }

    /// Takes one event from outside. An error is a refusal.
    pub(super) fn admit(&mut self, mut event: Event, terms: &mut Terms) -> Result<Receipt, Fault> {
        (event.seq, event.commit_time) = (0, None);
        shape::check(&event)?;
        limits::EVENT_BYTES.check("the size of the event", event.encoded_len())?;

        if let (Some(run), Some(token)) = (self.state.run(&event.run_id), terms.lease_token) {
            check_fence(run, token)?;
        }
        if let Some(original) = self.recall(&event)? {
            return Ok(original);
        }
        if let Some(expected_seq) = terms.expected_seq.take() {
            self.check_head(expected_seq)?;
        }

        match self.check_rules(&event) {
            Ok(()) => self.store(event, terms.recorded).map(|seq| Receipt::at(ReceiptStatus::Stored, seq)),
            Err(Objection::Refusal(fault)) => Err(fault),
            Err(Objection::Violation(fault)) if terms.refuse_violations => Err(fault),
            Err(Objection::Violation(fault)) => {
                self.count(AnomalyKind::Violation, &event, fault.reason.name());
                let run_id = event.run_id.clone();
                let seq = self.fail_run(&run_id, fault.clone().into(), Some(event))?;
                Ok(Receipt { status: ReceiptStatus::Violated.into(), seq, ..fault.into() })
            }
        }
    }

    /// The API may add to any session, but two dialects would each store the same turns under other ids.
    fn check_dialect(&self, dialect: &str) -> Result<(), Fault> {
        let held = &self.state.header.dialect;
        if held.is_empty() || held == dialect {
            return Ok(());
        }
        Err(Reason::SourceMismatch.because(format!(
            "the session was written from {held} input, and this is {dialect}; name another session with --session"
        )))
    }

    /// The original receipt, if this is a retry.
    fn recall(&self, event: &Event) -> Result<Option<Receipt>, Fault> {
        let run = self.state.run(&event.run_id);
        let seen = match run {
            Some(run) => &run.seen,
            None if event.run_id.is_empty() => &self.state.seen,
            None => return Ok(None),
        };

        match seen.recall(event) {
            Recall::New => Ok(None),
            Recall::Stored(seq) => Ok(Some(Receipt::at(ReceiptStatus::Duplicate, seq))),
            Recall::Violated(seq) => {
                let error = run.and_then(|run| run.summary.error.clone()).unwrap_or_default();
                let violated = Receipt::at(ReceiptStatus::Violated, seq);
                Ok(Some(Receipt { reason: error.code, message: error.message, ..violated }))
            }
            Recall::Conflict(seq) => Err(Reason::ConflictingEventId
                .because(format!("event id {:?} was used at seq {seq}, for other content", event.event_id))),
        }
    }

    pub(super) fn check_head(&self, expected_seq: u64) -> Result<(), Fault> {
        let head_seq = self.state.head_seq;
        if head_seq == expected_seq {
            return Ok(());
        }
        Err(Reason::UnexpectedSeq
            .because(format!("the newest event is {head_seq}, and {expected_seq} was expected")))
    }

    fn check_rules(&self, event: &Event) -> Result<(), Objection> {
        // The producer's own interruption is no second one: it will follow the resumption in `store`.
        let awaits_input = self.state.run(&event.run_id).is_some_and(|run| run.awaits_input);

        match rules::check(self.state, event) {
            Err(Objection::Violation(fault))
                if awaits_input
                    && fault.reason == Reason::InvalidRunTransition
                    && matches!(event.body, Some(Body::RunInterrupted(_))) =>
            {
                Ok(())
            }
            verdict => verdict,
        }
    }

    /// Stores an event that has passed the rules, after the events of our own that it calls for.
    fn store(&mut self, mut event: Event, recorded: bool) -> Result<u64, Fault> {
        settle(self.state, &mut event, self.moment.now_us)?;

        let run = self.state.run(&event.run_id);
        let awaits_input = run.is_some_and(|run| run.awaits_input);
        let must_resume = event.body.as_ref().is_some_and(|body| body.resumes_run(awaits_input));

        if let Some(reason) = run.and_then(|run| rules::reconciliation(run, &event)) {
            self.count(AnomalyKind::Reconciliation, &event, reason);
        }

        match &event.body {
            Some(Body::RunStarted(_)) => return self.start_run(event, recorded),
            Some(Body::RunProgress(_)) => {}
            Some(Body::SessionEnded(_)) => {
                for run_id in self.state.running_run_ids() {
                    let canceled = RunCanceled { reason: "the session ended".to_owned(), discard: false };
                    self.emit(&run_id, "", Body::RunCanceled(canceled))?;
                }
            }
            _ if must_resume => {
                self.reserved_id.clone_from(&event.event_id);
                self.emit(&event.run_id, "", Body::RunProgress(RunProgress::default()))?;
            }
            _ => {}
        }
        Ok(self.record(event))
    }

    fn start_run(&mut self, event: Event, recorded: bool) -> Result<u64, Fault> {
        let (run_id, trace_parent) = (event.run_id.clone(), self.trace_parent.clone());
        let seq = self.record(event);

        let control = &mut self.change_run(&run_id)?.control;
        (control.recorded, control.trace_parent) = (recorded, trace_parent);
        Ok(seq)
    }

    fn count(&mut self, kind: AnomalyKind, event: &Event, reason: &'static str) {
        let of_run = self.state.run(&event.run_id).map(|run| &run.framework);
        let framework = event.source.as_ref().map(|source| &source.framework).or(of_run);
        self.decision.anomalies.push(Anomaly {
            kind,
            framework: framework.cloned().unwrap_or_default(),
            reason,
        });
    }
}

impl From<Fault> for Receipt {
    fn from(fault: Fault) -> Receipt {
        let refused = Receipt::at(ReceiptStatus::Refused, 0);
        let retry_after_ms = fault.excess.map_or(0, |excess| excess.retry_after_ms);
        Receipt { reason: fault.reason.name().to_owned(), message: fault.message, retry_after_ms, ..refused }
    }
}
