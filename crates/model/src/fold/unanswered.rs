//! What becomes of the turns that got no answer. Their questions stay, unless one is shown to be the cause of the
//! failure, for then it would make every later request fail too.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_proto::v1::{Error, RunStatus};

use super::ModelHistory;
use super::side_effects::runs_that_acted;
use crate::conversation::{Entry, EntryBody};

/// The codes of failures that no message causes: the model, a tool's server or a worker is away, or is set up wrongly.
const OUTAGE_CODES: &[&str] = &[
    "model_unavailable",
    "model_unreachable",
    "model_key_refused",
    "unknown_model",
    "tools_refused",
    "too_many_tools",
    "reasoning_refused",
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
/// The code of the error with which the agent-runner notes that it asks again without the suspect questions.
pub const QUESTIONS_WITHHELD: &str = "questions_withheld";
/// A question goes once it has been in this many requests that ended in a crash, or that were refused.
const MAX_CRASHES: u32 = 3;
const MAX_REFUSALS: u32 = 2;
/// A question is suspect once it has been in this many runs that failed with HTTP 500.
const SUSPECT_SERVER_ERRORS: u32 = 2;

/// Whether a run's messages can be why it failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureKind {
    /// They cannot.
    Outage,
    /// The server's HTTP 500. Only a request without them can tell.
    ServerError,
    /// They can, but seldom are.
    Crash,
    /// They may well be.
    #[default]
    Refusal,
}

impl FailureKind {
    /// The kind of a run's error.
    pub fn of(error: &Error) -> FailureKind {
        match error.code.as_str() {
            "model_unavailable" if error.message.contains(INTERNAL_SERVER_ERROR) => FailureKind::ServerError,
            code if CRASH_CODES.contains(&code) => FailureKind::Crash,
            code if OUTAGE_CODES.contains(&code) => FailureKind::Outage,
            _ => FailureKind::Refusal,
        }
    }
}

/// A question that has no answer, and the failures of the runs that sent it.
#[derive(Default)]
struct Question {
    entry_index: usize,
    server_error_count: u32,
    crash_count: u32,
    refusal_count: u32,
}

impl Question {
    fn is_suspect(&self) -> bool {
        self.server_error_count >= SUSPECT_SERVER_ERRORS
    }
}

/// The questions since the last answer, and the indices of the entries that are to go.
#[derive(Default)]
struct Questions {
    waiting: Vec<Question>,
    dropped: BTreeSet<usize>,
}

impl Questions {
    fn drop_if(&mut self, goes: impl Fn(&Question) -> bool) {
        let gone = self.waiting.extract_if(.., |question| goes(question));
        self.dropped.extend(gone.map(|question| question.entry_index));
    }

    /// Adds a turn's questions. One that is sent again takes the place of the one that waits, with its failures.
    fn add(&mut self, entries: &[Entry], turn: &[usize]) {
        for &entry_index in turn {
            let is_repeated = |earlier: &Question| {
                !turn.contains(&earlier.entry_index)
                    && entries[earlier.entry_index].body == entries[entry_index].body
            };
            let earlier = self.waiting.iter().position(is_repeated).map(|place| self.waiting.remove(place));

            self.dropped.extend(earlier.as_ref().map(|earlier| earlier.entry_index));
            self.waiting.push(Question { entry_index, ..earlier.unwrap_or_default() });
        }
    }

    /// The request held every question that waits. A refusal is put down to the turn's own first.
    fn note_failure(&mut self, failure: FailureKind, turn: &[usize]) {
        for question in &mut self.waiting {
            match failure {
                FailureKind::Outage => {}
                FailureKind::ServerError => question.server_error_count += 1,
                FailureKind::Crash => question.crash_count += 1,
                FailureKind::Refusal if turn.contains(&question.entry_index) => {
                    question.refusal_count = MAX_REFUSALS;
                }
                FailureKind::Refusal => question.refusal_count += 1,
            }
        }
        self.drop_if(|question| {
            question.crash_count >= MAX_CRASHES || question.refusal_count >= MAX_REFUSALS
        });
    }
}

/// Of each turn that failed with no tool run, or was canceled before any output, keeps the question at most. Tells
/// whether a run that is under way is sent a suspect one.
pub(super) fn prune(history: &ModelHistory, entries: &mut Vec<Entry>) -> bool {
    let acted = runs_that_acted(history, entries);
    let is_response = |index: &usize| matches!(entries[*index].body, EntryBody::Assistant(_));

    let mut by_run: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        by_run.entry(&entry.run_id).or_default().push(index);
    }

    let mut questions = Questions::default();
    let mut has_suspects = false;
    for (run_id, turn) in history.transcript.ordered_runs() {
        let facts = history.runs.get(run_id);
        let own = by_run.remove(run_id.as_str()).unwrap_or_default();
        let is_unanswered = match turn.status {
            RunStatus::Failed => !acted.contains(run_id),
            RunStatus::Canceled => {
                !own.iter().any(is_response) && !facts.is_some_and(|facts| facts.answer_discarded)
            }
            _ => false,
        };

        if !is_unanswered {
            let is_repeated = |question: &Question| {
                own.iter().any(|&index| entries[index].body == entries[question.entry_index].body)
            };
            let withholds = facts.is_some_and(|facts| facts.withholds_suspects);
            questions.drop_if(|question| is_repeated(question) || (withholds && question.is_suspect()));
            has_suspects =
                turn.status == RunStatus::Running && questions.waiting.iter().any(Question::is_suspect);

            // A run that only compacts, or is forgotten, answers nothing.
            if !own.is_empty() {
                questions.waiting.clear();
            }
            continue;
        }

        let is_forgotten = facts.is_some_and(|facts| facts.forget_if_unanswered);
        let (gone, asked): (Vec<usize>, Vec<usize>) =
            own.into_iter().partition(|index| is_forgotten || is_response(index));
        questions.dropped.extend(gone);
        questions.add(entries, &asked);

        if turn.status == RunStatus::Failed {
            questions.note_failure(facts.map(|facts| facts.failure).unwrap_or_default(), &asked);
        }
    }

    let mut indices = 0..;
    entries.retain(|_| indices.next().is_some_and(|index| !questions.dropped.contains(&index)));
    has_suspects
}
