//! Turns a command into events and a reply. There is a file for each family of commands.

mod append;
mod control;
mod deadline;
mod fork;
mod lease;
mod message;
mod recovery;

use std::collections::BTreeSet;

use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Command, Reply, reply};
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, ItemCompleted, ItemStarted};

use crate::settle::settle;
use crate::{Fault, Reason, RunState, SessionState, check_id, fold, rules};

pub use append::{IMPORT_EDITION, NATIVE_DIALECT};
pub use fork::decide_fork;

/// When a decision is made, in microseconds since 1970 by the database's clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    /// Now.
    pub now_us: i64,
    /// When the service last came back from an outage, in which nobody could have been heard from.
    pub serving_since_us: i64,
}

/// What [`decide`] decided. None of it may be told to anyone until it has been committed.
#[derive(Debug, Default)]
pub struct Decision {
    /// The events to store, with their seq and commit time.
    pub events: Vec<Event>,
    /// The answer for the sender.
    pub reply: Reply,
    /// The runs whose record is to be stored again. A delta alone does not change a running run's.
    pub changed_runs: BTreeSet<String>,
    /// What the metrics should count.
    pub anomalies: Vec<Anomaly>,
}

/// Something that a producer got wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anomaly {
    /// What came of it.
    pub kind: AnomalyKind,
    /// The producer's framework, where it gave one.
    pub framework: String,
    /// The rule that was broken, or the kind of snapshot that differed.
    pub reason: &'static str,
}

/// What came of an [`Anomaly`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnomalyKind {
    /// An event broke a rule.
    Violation,
    /// A snapshot won over deltas that had built something else.
    Reconciliation,
}

/// Decides `command`, and folds its events into `state` as it goes, since each may depend on the last.
///
/// The state is then ahead of the store. If the commit fails, the caller must throw it away.
pub fn decide(state: &mut SessionState, command: Command, moment: Moment) -> Decision {
    let mut draft = Draft {
        state,
        moment,
        trace_parent: command.trace_parent,
        reserved_id: String::new(),
        decision: Decision::default(),
    };

    let at_seq = |seq| Some(reply::Kind::Seq(seq));
    let result = match command.kind {
        Some(Kind::Append(append)) => draft.append(append).map(|done| Some(reply::Kind::Appended(done))),
        Some(Kind::KeepAlive(request)) => {
            draft.keep_alive(&request).map(|done| Some(reply::Kind::Alive(done)))
        }
        Some(Kind::AcquireLease(request)) => {
            draft.acquire_lease(request).map(|done| Some(reply::Kind::Lease(done)))
        }
        Some(Kind::RenewLease(request)) => {
            draft.renew_lease(&request).map(|done| Some(reply::Kind::Lease(done)))
        }
        Some(Kind::ReleaseLease(request)) => draft.release_lease(&request).map(|()| None),
        Some(Kind::Cancel(request)) => draft.cancel(&request).map(|done| Some(reply::Kind::Canceled(done))),
        Some(Kind::Answer(request)) => draft.answer(request).map(|done| Some(reply::Kind::Answered(done))),
        Some(Kind::EndInput(end)) => draft.end_input(&end.run_ids).map(|()| None),
        Some(Kind::CheckDeadline(check)) => draft.check_deadline(&check.run_id).map(|()| None),
        Some(Kind::SendInput(send)) => draft.send(send).map(|done| Some(reply::Kind::Sent(done))),
        Some(Kind::ClearContext(request)) => draft.clear_context(&request.idempotency_key).map(at_seq),
        Some(Kind::Rewind(request)) => draft.rewind(request).map(at_seq),
        Some(Kind::ClaimCall(request)) => draft.claim_call(request).map(at_seq),
        Some(Kind::ClaimRun(request)) => {
            draft.claim_run(request).map(|done| Some(reply::Kind::Granted(done)))
        }
        Some(Kind::TakeSteering(request)) => draft.take_steering(&request).map(at_seq),
        Some(Kind::Fork(request)) => draft.recall_fork(request).map(|done| Some(reply::Kind::Forked(done))),
        None => Err(Reason::Unavailable.because("the command is from a newer release than this reducer")),
    };

    // Even a command that is refused may have failed a run.
    let advanced = draft.advance_queue();
    let kind = advanced.and(result).unwrap_or_else(|fault| Some(reply::Kind::Refusal(fault.into())));
    Decision { reply: Reply { kind }, ..draft.decision }
}

/// A decision in the making.
struct Draft<'a> {
    state: &'a mut SessionState,
    moment: Moment,
    trace_parent: String,
    /// The id of an event from outside that is not in the log yet, which none of our own may take.
    reserved_id: String,
    decision: Decision,
}

impl Draft<'_> {
    /// Adds an event that has passed the rules, and gives its seq.
    fn record(&mut self, mut event: Event) -> u64 {
        let seq = self.state.head_seq + 1;
        event.seq = seq;
        event.commit_time = Some(from_micros(self.moment.now_us));

        // The stored deadline may lag behind a delta, as it is checked again when it fires. It must never
        // lie later than the true one, which a tool's result can bring forward.
        let deadline_us = |state: &SessionState| state.run(&event.run_id).and_then(RunState::deadline_us);
        let before_us = deadline_us(self.state);
        fold(self.state, &event);
        let record_still_holds =
            event.is_delta() && before_us.is_some() && before_us <= deadline_us(self.state);

        if !event.run_id.is_empty() && !record_still_holds {
            self.mark_changed(&event.run_id);
        }
        self.decision.events.push(event);
        seq
    }

    /// Adds an event of Turnlog's own, which must pass the same rules as any other.
    fn emit(&mut self, run_id: &str, scope_id: &str, body: Body) -> Result<u64, Fault> {
        let seen = self.state.run(run_id).map_or(&self.state.seen, |run| &run.seen);
        let event_id = self.derive_id(|id| seen.contains(id) || id == self.reserved_id);
        let mut event = Event { scope_id: scope_id.to_owned(), ..Event::new(event_id, run_id, body) };

        rules::check(self.state, &event)?;
        settle(self.state, &mut event, self.moment.now_us)?;
        Ok(self.record(event))
    }

    /// Adds a whole item of Turnlog's own, and gives it its id.
    fn emit_item(&mut self, run_id: &str, scope_id: &str, item: ItemStarted) -> Result<(), Fault> {
        let run = self.run(run_id)?;
        let item_id = self.derive_id(|id| run.item(scope_id, id).is_some());

        self.emit(run_id, scope_id, Body::ItemStarted(ItemStarted { item_id: item_id.clone(), ..item }))?;
        self.emit(
            run_id,
            scope_id,
            Body::ItemCompleted(ItemCompleted { item_id, ..ItemCompleted::default() }),
        )
        .map(drop)
    }

    /// An id from the next event's place in the log. A producer may have used it, as an imported export has.
    fn derive_id(&self, is_taken: impl Fn(&str) -> bool) -> String {
        let mut id = format!("turnlog:{}", self.state.head_seq + 1);

        for attempt in 1.. {
            if !is_taken(&id) {
                break;
            }
            id = format!("turnlog:{}.{attempt}", self.state.head_seq + 1);
        }
        id
    }

    fn mark_changed(&mut self, run_id: &str) {
        if !self.decision.changed_runs.contains(run_id) {
            self.decision.changed_runs.insert(run_id.to_owned());
        }
    }

    fn run(&self, run_id: &str) -> Result<&RunState, Fault> {
        check_id("run_id", run_id)?;
        self.state.run(run_id).ok_or_else(|| rules::not_started(run_id))
    }

    /// The run, for a change to what the log does not hold. It must not have ended.
    fn change_run(&mut self, run_id: &str) -> Result<&mut RunState, Fault> {
        let run = self.run(run_id)?;
        if run.summary.status().is_terminal() {
            return Err(rules::already_terminal(run));
        }

        self.mark_changed(run_id);
        self.state.runs.get_mut(run_id).map(Box::as_mut).ok_or_else(|| rules::not_started(run_id))
    }
}
