//! What is known of one turn: a user message, and the model calls that answer it.

use std::collections::{BTreeMap, BTreeSet};

use super::wire::{self, Message};

/// Where a session's items go: the root of a run of its own, or a scope in its parent's run.
#[derive(Clone)]
pub struct RunScope {
    pub run_id: String,
    pub scope_id: String,
    /// The capture began after the run did.
    pub is_late: bool,
}

pub struct OpencodeRun {
    /// The id of the user message.
    pub id: String,
    pub place: RunScope,
    pub steps: BTreeMap<String, Step>,
    pub last_step_id: Option<String>,
    /// The `task` calls whose child session has been given a scope.
    pub delegations: BTreeSet<String>,
    /// The abort that stopped the session while this prompt was still waiting its turn.
    pub dropped_by: Option<wire::Error>,
}

/// One assistant message.
#[derive(Default)]
pub struct Step {
    pub model: String,
    /// When it began, which a fork's copy of it keeps.
    pub created_ms: Option<i64>,
    /// It writes a compaction's summary, which is gathered here by part and is no message.
    pub summary: Option<BTreeMap<String, String>>,
    /// The `step-start` parts, of which each retry adds one.
    pub attempts: BTreeSet<String>,
    /// The text and reasoning parts that are streaming.
    pub streaming: BTreeSet<String>,
    /// The part that was streaming when it was aborted or failed, where that must be inferred.
    pub cut_part_id: Option<String>,
    pub finish: Option<String>,
    pub error: Option<wire::Error>,
    pub is_completed: bool,
    pub called_tool: bool,
    /// The user refused a permission or a question, after which opencode calls the model no more.
    pub was_refused: bool,
}

impl OpencodeRun {
    pub fn new(id: &str, place: RunScope) -> OpencodeRun {
        let (steps, delegations) = Default::default();
        OpencodeRun { id: id.to_owned(), place, steps, last_step_id: None, delegations, dropped_by: None }
    }

    pub fn last_step(&self) -> Option<&Step> {
        self.steps.get(self.last_step_id.as_ref()?)
    }

    pub fn holds(&self, message_id: &str) -> bool {
        self.id == message_id || self.steps.contains_key(message_id)
    }

    /// Whether the next message to arrive is one that began before the capture did.
    pub fn is_joining(&self) -> bool {
        self.place.is_late && self.steps.is_empty()
    }

    /// Adds or updates an assistant message.
    pub fn upsert(&mut self, message: &Message) {
        let step = self.steps.entry(message.id.clone()).or_insert_with(|| {
            self.last_step_id = Some(message.id.clone());
            let is_summary = message.summary.as_ref().is_some_and(|summary| summary.get() == "true");
            Step { summary: is_summary.then(BTreeMap::new), ..Step::default() }
        });

        step.model = message.model_id.clone().unwrap_or_default();
        step.created_ms = message.time.start;
        step.finish.clone_from(&message.finish);
        step.error.clone_from(&message.error);
        step.is_completed = message.time.end.is_some();
    }
}

impl Step {
    /// Whether opencode's loop stops after this step. Only the bus says so outright, by going idle.
    pub fn is_final(&self) -> bool {
        let answered =
            !self.called_tool && self.finish.as_deref().is_some_and(|finish| !asks_for_more(finish));
        self.is_completed && (answered || self.error.is_some() || self.was_refused)
    }
}

fn asks_for_more(finish: &str) -> bool {
    matches!(finish, "tool-calls" | "unknown")
}
