//! Checking a stored log by the rules, and what is stored beside it by the fold.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_proto::internal::{RunRecord, SessionHeader};
use turnlog_proto::v1::{DifferenceKind, Event, Run};

use crate::{Fault, Reason, RunState, SessionState, fold, index, rules};

/// One piece of damage can make all that follows it look wrong.
const MAX_FINDINGS: usize = 10;

/// What is wrong with one session: the first few things.
#[derive(Debug, Default)]
pub struct Findings(pub Vec<(DifferenceKind, String)>);

impl Findings {
    /// Notes one more, if there is room.
    pub fn add(&mut self, kind: DifferenceKind, message: String) {
        if self.0.len() < MAX_FINDINGS {
            self.0.push((kind, message));
        }
    }
}

/// A session that is folded again from its first event. It holds the content of open runs only.
#[derive(Debug)]
pub struct Verifier {
    state: SessionState,
    ended_run_ids: BTreeSet<String>,
    /// What is stored, less what the log has accounted for so far.
    records: BTreeMap<String, RunRecord>,
    session_events: BTreeMap<String, u64>,
}

impl Verifier {
    /// Begins with the stored records of the runs, and the stored seqs of the session's own events, each by id.
    pub fn new(records: BTreeMap<String, RunRecord>, session_events: BTreeMap<String, u64>) -> Verifier {
        Verifier { state: SessionState::default(), ended_run_ids: BTreeSet::new(), records, session_events }
    }

    /// Checks the next event, and folds it in whatever the verdict.
    pub fn apply(&mut self, event: &Event, findings: &mut Findings) {
        if let Err(fault) = self.check(event) {
            findings
                .add(DifferenceKind::Rule, format!("the event at seq {} breaks a rule: {fault}", event.seq));
        }
        fold(&mut self.state, event);
        self.state.inputs.clear();

        let mut index_ids = index::entries(event);
        if index_ids.any(|id| self.session_events.remove(&id) != Some(event.seq)) {
            findings
                .add(DifferenceKind::State, format!("a retry would not find the event at seq {}", event.seq));
        }
        if event.ends_run()
            && let Some((run_id, run)) = self.state.runs.remove_entry(&event.run_id)
        {
            self.compare_run(*run, findings);
            self.ended_run_ids.insert(run_id);
        }
    }

    /// Compares what is left, once the log has been applied up to the head that `header` belongs to.
    pub fn finish(mut self, header: &SessionHeader, findings: &mut Findings) {
        for run in std::mem::take(&mut self.state.runs).into_values() {
            self.compare_run(*run, findings);
        }

        let mut differs = |message| findings.add(DifferenceKind::State, message);
        for run_id in self.records.keys() {
            differs(format!("run {run_id:?} has a record, and is not in the log"));
        }
        for event_id in self.session_events.keys() {
            differs(format!("a retry would find the event {event_id:?}, which is not in the log"));
        }
        // A session of release 0.1.0 has kept these only since then.
        let replayed = &self.state.header;
        let has_no_more = header.label_hashes.iter().all(|hash| replayed.label_hashes.contains(hash))
            && header.former_end_users.iter().all(|name| replayed.former_end_users.contains(name));
        if from_log(header) != from_log(replayed) || !has_no_more {
            differs("the session's header is not what the log gives".to_owned());
        }
    }

    fn check(&self, event: &Event) -> Result<(), Fault> {
        if self.ended_run_ids.contains(&event.run_id) {
            return Err(Reason::RunAlreadyTerminal.because(format!("run {:?} has ended", event.run_id)));
        }

        let seen = match event.run_id.as_str() {
            "" => Some(&self.state.seen),
            run_id => self.state.run(run_id).map(|run| &run.seen),
        };
        if seen.is_some_and(|seen| seen.contains(&event.event_id)) {
            return Err(
                Reason::ConflictingEventId.because(format!("the id {:?} is used twice", event.event_id))
            );
        }
        Ok(rules::check(&self.state, event)?)
    }

    fn compare_run(&mut self, mut run: RunState, findings: &mut Findings) {
        let run_id = run.summary.run_id.clone();
        let Some(RunRecord { run: Some(stored), control }) = self.records.remove(&run_id) else {
            return findings
                .add(DifferenceKind::State, format!("run {run_id:?} has no record that can be read"));
        };

        run.control = control.unwrap_or_default();
        let mut replayed = run.describe();
        // A running run's record does not follow its deltas.
        if run.is_running() {
            replayed =
                Run { last_seq: stored.last_seq.min(replayed.last_seq), wait: stored.wait, ..replayed };
        }

        if replayed != stored {
            findings.add(
                DifferenceKind::State,
                format!("the record of run {run_id:?} is not what the log gives"),
            );
        }
    }
}

/// The parts of a header that the fold makes. The others are set by decisions, and the log has no trace of them.
fn from_log(header: &SessionHeader) -> impl PartialEq {
    // Every field is named, so that a new one cannot be left out by oversight.
    let SessionHeader {
        ended,
        queue,
        reported_total,
        agent,
        end_user,
        open_bytes,
        rewind_seq,
        late_event_count,
        has_feedback,
        label_hashes: _,
        former_end_users: _,
        dialect: _,
        import_edition: _,
        forked_from: _,
        fork_key: _,
        recreate_time_us: _,
    } = header;
    let queue: Vec<_> = queue.iter().map(|queued| (&queued.input_id, queued.seq)).collect();
    (ended, queue, reported_total, agent, end_user, open_bytes, rewind_seq, late_event_count, has_feedback)
}
