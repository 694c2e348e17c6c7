//! What the rules need to know of a session, and the fold that builds it from the log.

mod header;
mod item;
mod milestone;
mod run;
mod seen;
mod wait;

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use turnlog_proto::internal::{QueuedInput, SessionHeader};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, InputQueued};

use header::fold_header;
pub(crate) use header::{former_end_user, label_hashes};
pub(crate) use item::{Item, ItemContent};
pub use milestone::{Milestone, Standings};
pub use run::RunState;
pub(crate) use run::{Interaction, Scope};
pub(crate) use seen::{Recall, Seen};
pub(crate) use wait::Pending;

/// A session, as far as a decision needs it.
///
/// It always holds the runs that are running and the messages that wait to start one. It may lack the other
/// runs, and the ids of the session's own events, so that its size does not grow with the session's age.
/// [`crate::Needs`] says which of them a command needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionState {
    pub(crate) head_seq: u64,
    pub(crate) header: SessionHeader,
    pub(crate) runs: BTreeMap<String, Box<RunState>>,
    pub(crate) seen: Seen,
    /// Messages to agents, by seq. The header has no room for them, since each commit writes it.
    pub(crate) inputs: BTreeMap<u64, InputQueued>,
}

impl SessionState {
    /// A stored session, to which the caller then restores its running runs and its waiting messages.
    pub fn stored(head_seq: u64, header: SessionHeader) -> SessionState {
        SessionState { head_seq, header, ..SessionState::default() }
    }

    /// The seq of the newest event.
    pub fn head_seq(&self) -> u64 {
        self.head_seq
    }

    /// What is stored of the session beside its runs.
    pub fn header(&self) -> &SessionHeader {
        &self.header
    }

    /// The run, if it is at hand.
    pub fn run(&self, run_id: &str) -> Option<&RunState> {
        self.runs.get(run_id).map(Box::as_ref)
    }

    /// Brings back a run that was replayed from the log.
    pub fn restore_run(&mut self, run: RunState) {
        self.runs.insert(run.summary.run_id.clone(), Box::new(run));
    }

    /// Brings back one of the session's own events, so that a retry of it is known.
    pub fn restore_event(&mut self, event: &Event) {
        self.seen.remember(event);

        if let Some(Body::InputQueued(input)) = &event.body
            && input.assignment.is_some()
        {
            self.inputs.insert(event.seq, input.clone());
        }
    }

    /// The seqs of the waiting messages that have yet to be given to [`SessionState::restore_event`].
    pub fn missing_input_seqs(&self) -> Vec<u64> {
        startable_seqs(&self.header).filter(|seq| !self.inputs.contains_key(seq)).collect()
    }

    /// Forgets what can be restored on demand, except the runs in `keep`.
    pub fn shrink(&mut self, keep: &BTreeSet<String>) {
        self.runs.retain(|run_id, run| run.is_running() || keep.contains(run_id));
        self.seen = Seen::default();
        self.inputs.retain(|seq, _| startable_seqs(&self.header).any(|waiting| waiting == *seq));

        // A map that has been emptied keeps its first node.
        if self.inputs.is_empty() {
            self.inputs = BTreeMap::new();
        }
    }

    /// Forgets one run that has ended.
    pub fn forget_run(&mut self, run_id: &str) {
        self.runs.remove(run_id);
    }

    /// Roughly how much memory it holds.
    pub fn size_bytes(&self) -> usize {
        let input_bytes: usize = self.inputs.values().map(Message::encoded_len).sum();
        let run_bytes: usize = self.runs.iter().map(|(run_id, run)| run_id.len() + run.size_bytes()).sum();
        let header_bytes =
            self.header.encoded_len() + self.header.queue.capacity() * size_of::<QueuedInput>();

        size_of::<SessionState>()
            + header_bytes
            + node_bytes(&self.runs)
            + run_bytes
            + node_bytes(&self.inputs)
            + input_bytes
    }

    /// The messages that wait to start a run, oldest first.
    pub(crate) fn startable_inputs(&self) -> impl Iterator<Item = &InputQueued> {
        startable_seqs(&self.header).filter_map(|seq| self.inputs.get(&seq))
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.runs.values().any(|run| run.is_running())
    }

    pub(crate) fn running_run_ids(&self) -> Vec<String> {
        self.runs.iter().filter(|(_, run)| run.is_running()).map(|(run_id, _)| run_id.clone()).collect()
    }
}

/// What the first node of a map takes. It has room for 11 entries, so in a small session it outweighs them.
fn node_bytes<K, V>(map: &BTreeMap<K, V>) -> usize {
    if map.is_empty() { 0 } else { 12 * size_of::<(K, V)>() }
}

fn startable_seqs(header: &SessionHeader) -> impl Iterator<Item = u64> {
    header.queue.iter().filter(|queued| !queued.run_id.is_empty()).map(|queued| queued.seq)
}

/// Applies a stored event, which has its seq and commit time. This never validates and never fails.
pub fn fold(state: &mut SessionState, event: &Event) {
    state.head_seq = event.seq;
    fold_header(&mut state.header, event);

    if event.run_id.is_empty() {
        state.restore_event(event);
    } else if let Some(run) = state.runs.get_mut(&event.run_id) {
        let of_other_runs = state.header.open_bytes.saturating_sub(run.open_bytes());
        run.fold(event);
        state.header.open_bytes = of_other_runs + run.open_bytes();
    } else if event.starts_run() {
        let mut run = RunState::default();
        run.fold(event);
        state.restore_run(run);
    }
}
