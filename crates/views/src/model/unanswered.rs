//! What becomes of the turns that got no answer. Their questions stay, unless one may have caused the failure, for
//! then it would make every later request fail too.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_proto::v1::{Error, RunStatus};

use super::conversation::{Entry, EntryBody};
use super::fold::ModelHistory;
use super::select::runs_that_acted;

/// The codes of failures that no message causes: the model, a tool's server or a worker is away, or is set up wrongly.
const OUTAGE_CODES: &[&str] = &[
    "model_unavailable",
    "model_unreachable",
    "model_key_refused",
    "unknown_model",
    "tools_refused",
    "unusable_summary",
    "mcp_unavailable",
    "address_refused",
    "invalid_agent",
    "not_found",
    "secrets_unavailable",
    "quota_exceeded",
    "rate_limited",
    "unavailable",
    "worker_timeout",
];
/// The codes of a worker's death, which a message can cause.
const CRASH_CODES: &[&str] = &["idle_timeout", "too_many_takeovers"];
/// How the agent-runner's error names the status that some servers also give to a request that can never succeed.
const INTERNAL_SERVER_ERROR: &str = "(HTTP 500)";
/// After this many crashes with no answer between them, the questions are taken for the cause.
const MAX_CRASHES: u32 = 3;

/// Whether a run's messages can be why it failed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Failure {
    /// They cannot.
    Outage,
    /// They can, but seldom are.
    Crash,
    /// They may well be.
    #[default]
    Refusal,
}

impl Failure {
    pub fn of(error: &Error) -> Failure {
        match error.code.as_str() {
            "model_unavailable" if error.message.contains(INTERNAL_SERVER_ERROR) => Failure::Crash,
            code if CRASH_CODES.contains(&code) => Failure::Crash,
            code if OUTAGE_CODES.contains(&code) => Failure::Outage,
            _ => Failure::Refusal,
        }
    }
}

/// The questions since the last answer, and the entries that are to go. Each is an index into the entries.
#[derive(Default)]
struct Questions {
    waiting: Vec<usize>,
    crash_count: u32,
    dropped: BTreeSet<usize>,
}

impl Questions {
    /// A question that is sent again takes the place of the one that waits.
    fn drop_repeated(&mut self, entries: &[Entry], turn: &[usize]) {
        let is_repeated =
            |earlier: &mut usize| turn.iter().any(|&later| entries[later].body == entries[*earlier].body);
        self.dropped.extend(self.waiting.extract_if(.., is_repeated));
    }

    /// A request held every question that waits, so any of them may be what it failed for.
    fn note_failure(&mut self, failure: Failure) {
        self.crash_count += u32::from(matches!(failure, Failure::Crash));
        if matches!(failure, Failure::Refusal) || self.crash_count >= MAX_CRASHES {
            self.drop_waiting();
        }
    }

    fn drop_waiting(&mut self) {
        self.dropped.extend(self.waiting.drain(..));
        self.crash_count = 0;
    }

    fn keep_waiting(&mut self) {
        self.waiting.clear();
        self.crash_count = 0;
    }
}

/// Of each turn that failed with no tool run, or was canceled before any output, keeps the question at most.
pub(super) fn prune(history: &ModelHistory, entries: &mut Vec<Entry>) {
    let acted = runs_that_acted(history, entries);
    let is_response = |index: &usize| matches!(entries[*index].body, EntryBody::Assistant(_));

    let mut by_run: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        by_run.entry(&entry.run_id).or_default().push(index);
    }
    let mut turns: Vec<_> = history.transcript.turns.iter().collect();
    turns.sort_by_key(|(_, turn)| turn.first_seq);

    let mut questions = Questions::default();
    for (run_id, turn) in turns {
        let facts = history.runs.get(run_id);
        let own = by_run.remove(run_id.as_str()).unwrap_or_default();
        let is_unanswered = match turn.status {
            RunStatus::Failed => !acted.contains(run_id),
            RunStatus::Canceled => {
                !own.iter().any(is_response) && !facts.is_some_and(|facts| facts.answer_discarded)
            }
            _ => false,
        };

        // Its answer, and any signed reasoning, rest on a history without them.
        if facts.is_some_and(|facts| facts.omits_unanswered) {
            questions.drop_waiting();
        }

        if !is_unanswered {
            questions.drop_repeated(entries, &own);
            // A run that only compacts, or is forgotten, answers nothing.
            if !own.is_empty() {
                questions.keep_waiting();
            }
            continue;
        }

        let is_forgotten = facts.is_some_and(|facts| facts.forget_if_unanswered);
        let (gone, asked): (Vec<usize>, Vec<usize>) =
            own.into_iter().partition(|index| is_forgotten || is_response(index));
        questions.dropped.extend(gone);
        questions.drop_repeated(entries, &asked);
        questions.waiting.extend(asked);

        if turn.status == RunStatus::Failed {
            questions.note_failure(facts.map(|facts| facts.failure).unwrap_or_default());
        }
    }

    let mut indices = 0..;
    entries.retain(|_| indices.next().is_some_and(|index| !questions.dropped.contains(&index)));
}
