//! The history, and the few things beside it that decide what a model is sent.

mod assemble;
mod outcome;
mod restart;
mod retries;
mod select;
mod side_effects;
mod unanswered;

use std::collections::{BTreeMap, BTreeSet};

use turnlog_history::{History, Transcript};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Decision, Event, InteractionKind, Message, MessageKind, ProviderData, Role, RunStatus, TaskStatus,
};

pub(crate) use self::restart::Origin;
use self::select::Selection;
pub use self::unanswered::{FailureKind, QUESTIONS_WITHHELD};
use crate::Entry;
use crate::conversation::{Conversation, is_blank};

/// Folds a session's events, and gives the conversation as it then stands, as often as it is asked.
#[derive(Clone, Debug)]
pub struct ModelHistory {
    transcript: Transcript,
    runs: BTreeMap<String, RunFacts>,
    origin: Origin,
    /// The seq of the last event that concerned what lies before the origin, or zero.
    reach_back_seq: u64,
}

/// What the agent itself did in a run, as far as its messages do not tell.
#[derive(Clone, Debug, Default)]
struct RunFacts {
    /// The provider data of its items, by item id.
    pub provider_data: BTreeMap<String, ProviderData>,
    /// The seqs of its model requests.
    pub requests: BTreeSet<u64>,
    /// The calls whose tool was about to run.
    pub started_calls: BTreeSet<String>,
    /// It is the agent-runner's, so no tool of it ran unless the log says so.
    pub is_hosted: bool,
    /// The call that it last handed to a client.
    handed_call: Option<String>,
    /// It had begun to answer, and a discard hid the answer.
    pub answer_discarded: bool,
    /// Its message asked that a failure leave no trace in model history.
    pub forget_if_failed: bool,
    /// Its message asked to be left out unless it got an answer.
    pub forget_if_unanswered: bool,
    /// It went on without the earlier questions that the server kept failing on.
    pub withholds_suspects: bool,
    /// The model or a content filter refused it, and would refuse each later request that held it.
    pub is_refused: bool,
    /// The kind of its failure, if it failed.
    pub failure: FailureKind,
}

/// All entries since the last clear, those that a summary covers included.
pub(crate) struct Assembled<'a> {
    history: &'a ModelHistory,
    selection: Selection<'a>,
    entries: Vec<Entry>,
    /// There is a result or an approval for a call id that no call has had.
    has_unknown_call: bool,
    has_suspects: bool,
}

impl Assembled<'_> {
    pub fn into_conversation(self) -> Conversation {
        let Assembled { selection, mut entries, .. } = self;

        entries.retain(|entry| selection.sends(entry));
        Conversation { instructions: selection.instructions, summary: selection.summary, entries }
    }
}

impl Default for ModelHistory {
    fn default() -> ModelHistory {
        ModelHistory::after(Origin::default())
    }
}

impl ModelHistory {
    pub(crate) fn after(origin: Origin) -> ModelHistory {
        ModelHistory { transcript: Transcript::new(""), runs: BTreeMap::new(), origin, reach_back_seq: 0 }
    }

    pub(crate) fn origin_seq(&self) -> u64 {
        self.origin.after_seq
    }

    /// The messages that have been folded.
    pub fn messages(&self) -> &History {
        &self.transcript.history
    }

    /// Folds in the session's next event.
    pub fn apply(&mut self, event: &Event) {
        if event.scope_id.is_empty() {
            self.note(event);
        } else if let Some(Body::ScopeStarted(started)) = &event.body
            && started.parent_scope_id.is_empty()
            && started.agent_version > 0
        {
            self.facts(event).started_calls.insert(started.call_id.clone());
        }
        self.transcript.apply(event);

        if !event.run_id.is_empty() && !self.transcript.runs.contains_key(&event.run_id) {
            self.reach_back(event.seq);
        }
    }

    /// Notes that the event at `seq` concerns what lies before the origin.
    pub(crate) fn reach_back(&mut self, seq: u64) {
        self.reach_back_seq = seq;
    }

    /// What a model should know after the events so far. The same events always give the same conversation.
    pub fn conversation(&self) -> Conversation {
        self.assemble().into_conversation()
    }

    /// Whether the running run is sent an earlier question that the model's server has failed on again and again.
    pub fn has_suspect_questions(&self) -> bool {
        self.assemble().has_suspects
    }

    pub(crate) fn assemble(&self) -> Assembled<'_> {
        let mut selection = select::selection(self);
        let (mut entries, has_unknown_call) = assemble::entries(self, &selection);
        let has_suspects = unanswered::prune(self, &mut entries);
        if !selection.follows_origin {
            select::promote_first_notes(&mut entries, &mut selection.instructions);
        }
        Assembled { history: self, selection, entries, has_unknown_call, has_suspects }
    }

    fn provider_data(&self, message: &Message) -> Option<&ProviderData> {
        self.runs.get(&message.run_id)?.provider_data.get(&message.item_id)
    }

    fn has_started(&self, run_id: &str, call_id: &str) -> bool {
        self.runs.get(run_id).is_some_and(|run| run.started_calls.contains(call_id))
    }

    fn is_forgotten(&self, run_id: &str) -> bool {
        let has_failed =
            || self.transcript.runs.get(run_id).is_some_and(|turn| turn.status == RunStatus::Failed);
        self.runs.get(run_id).is_some_and(|run| run.is_refused || (run.forget_if_failed && has_failed()))
    }

    fn note(&mut self, event: &Event) {
        match &event.body {
            Some(Body::RunStarted(started)) => {
                let Some(assignment) = &started.assignment else { return };
                let facts = self.facts(event);
                facts.is_hosted = assignment.hosted;

                if let Some(options) = &assignment.options {
                    facts.forget_if_failed = options.forget_if_failed;
                    facts.forget_if_unanswered = options.forget_if_unanswered || options.forget_if_failed;
                }
            }
            Some(Body::RunCompleted(completed)) if completed.task_status() == TaskStatus::Failed => {
                let facts = self.facts(event);
                facts.is_refused = facts.is_hosted;
            }
            Some(Body::RunFailed(failed)) => {
                let facts = self.facts(event);
                facts.failure = match failed.error.as_ref().map(FailureKind::of).unwrap_or_default() {
                    // An outside worker does not try without the suspects.
                    FailureKind::ServerError if !facts.is_hosted => FailureKind::Crash,
                    failure => failure,
                };
            }
            Some(Body::ErrorNoted(noted))
                if noted.error.as_ref().is_some_and(|error| error.code == QUESTIONS_WITHHELD) =>
            {
                self.facts(event).withholds_suspects = true;
            }
            Some(Body::ItemStarted(item)) => {
                self.keep_data(event, &item.item_id, item.provider_data.as_ref())
            }
            Some(Body::ItemCompleted(item)) => {
                self.keep_data(event, &item.item_id, item.provider_data.as_ref())
            }
            Some(Body::ModelRequested(_)) => {
                self.facts(event).requests.insert(event.seq);
            }
            Some(Body::ToolStarting(starting)) => {
                self.facts(event).started_calls.insert(starting.call_id.clone());
            }
            Some(Body::InteractionRequested(asked)) => {
                let facts = self.facts(event);
                let is_handed = facts.is_hosted && asked.kind() == InteractionKind::ClientTool;
                facts.handed_call = is_handed.then(|| asked.call_id.clone());
            }
            // A client may give a result, or a tool's error, without having claimed the call.
            Some(Body::InteractionResolved(answer))
                if matches!(answer.decision(), Decision::Answered | Decision::Rejected) =>
            {
                let facts = self.facts(event);
                facts.started_calls.extend(facts.handed_call.take());
            }
            Some(Body::RunCanceled(canceled)) if canceled.discard => {
                self.facts(event).answer_discarded = self.has_answered(&event.run_id);
            }
            _ => {}
        }
    }

    fn keep_data(&mut self, event: &Event, item_id: &str, data: Option<&ProviderData>) {
        if let Some(data) = data {
            self.facts(event).provider_data.insert(item_id.to_owned(), data.clone());
        }
    }

    fn facts(&mut self, event: &Event) -> &mut RunFacts {
        self.runs.entry(event.run_id.clone()).or_default()
    }

    fn has_answered(&self, run_id: &str) -> bool {
        let Some(turn) = self.transcript.runs.get(run_id) else { return false };

        self.transcript
            .history
            .messages_since(turn.first_seq)
            .filter(|message| message.run_id == run_id && message.scope_id.is_empty())
            .filter(|message| message.role() == Role::Assistant && message.kind() == MessageKind::Message)
            .flat_map(|message| &message.parts)
            .any(|part| matches!(&part.content, Some(Content::Text(text) | Content::Json(text)) if !is_blank(text)))
    }
}
