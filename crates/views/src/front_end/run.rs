//! One run as a front end sees it: its blocks, what it waits for, and how it ended.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Decision, Error, Event, InteractionKind, InteractionRequested, InteractionResolved, RunInterrupted, Usage,
};

use super::block::{Answer, Kind};
use super::blocks::Blocks;
use super::call_ids::ClientCallIds;
use crate::items::Item;
use crate::value::{self, present, stated};

/// The code of the error that stands for a limit which a run has reached.
pub(crate) const BLOCKED: &str = "run_blocked";

#[derive(Default)]
pub(crate) struct Run {
    pub id: String,
    pub blocks: Blocks,
    /// How many times it has become the active run.
    pub activation_count: u32,
    /// By model.
    pub usage: BTreeMap<String, Usage>,
    pub interruption: Option<RunInterrupted>,
    /// The model's last item was cut off by its output limit.
    pub is_truncated: bool,
    /// Where the user typed an answer to its question: the seq, and the index of the next block.
    pub typed_answers: Vec<(u64, usize)>,
    /// The blocks of the approvals that a page may give, by scope and the log's call id.
    pub approvals: BTreeMap<(String, String), usize>,
    pub ending: Option<Stop>,
    /// The seq of its start.
    pub(super) first_seq: u64,
    /// The seq and the commit time of its last event.
    pub(super) last_event: (u64, i64),
    /// Its last event left an item streaming.
    pub(super) is_streaming: bool,
    /// The blocks of its unresolved interactions, by scope and id.
    pending: BTreeMap<(String, String), usize>,
    /// The blocks of the sub-agents that have not ended, by scope.
    sub_agents: BTreeMap<String, usize>,
}

/// Why a run stops being the active one.
#[derive(Clone, PartialEq)]
pub(crate) enum Stop {
    /// It may become active again.
    Paused,
    Completed,
    Failed(Error),
    Canceled(String),
}

impl Run {
    pub fn new(start: &Event) -> Run {
        Run { id: start.run_id.clone(), first_seq: start.seq, ..Run::default() }
    }

    /// Its unresolved interactions, each with its scope.
    pub fn pending(&self) -> impl Iterator<Item = (&str, &InteractionRequested)> {
        self.pending.iter().filter_map(|((scope_id, _), &index)| match &self.blocks.all[index].kind {
            Kind::Interaction { request, .. } => Some((scope_id.as_str(), request)),
            _ => None,
        })
    }

    pub fn is_waiting(&self) -> bool {
        self.interruption.is_some() || !self.pending.is_empty()
    }

    /// Sub-agents are suspended by a pause, and start again after it.
    pub(super) fn activate(&mut self) {
        self.activation_count += 1;
        self.blocks.changed.extend(self.sub_agents.values());
    }

    /// Applies an event, and says whether there is now output pending.
    pub fn apply(
        &mut self,
        event: &Event,
        body: &Body,
        item: Option<&Item>,
        ids: &mut ClientCallIds,
    ) -> bool {
        let resumes = |stop: &mut RunInterrupted| body.resumes_run(stop.input_ended);
        let has_resumed = self.interruption.take_if(resumes).is_some() && !self.is_waiting();

        self.last_event = (event.seq, event.commit_time.map_or(0, to_micros));
        self.is_streaming = item.is_some_and(|item| item.is_open);
        if let Some(item) = item {
            self.blocks.follow(event, item, ids);
        }

        match body {
            Body::RunStarted(_) => return true,
            Body::RunInterrupted(interrupted) => self.interruption = Some(interrupted.clone()),
            // With no word of why, it would look like an answer that is merely empty.
            Body::RunCompleted(completed) if completed.limit_reached => {
                let error =
                    Error { code: BLOCKED.to_owned(), message: completed.reason.clone(), ..Error::default() };
                self.end(Stop::Failed(error), false, ids)
            }
            Body::RunCompleted(_) => self.end(Stop::Completed, false, ids),
            Body::RunFailed(failed) => {
                self.end(Stop::Failed(failed.error.clone().unwrap_or_default()), false, ids)
            }
            Body::RunCanceled(canceled) => {
                self.end(Stop::Canceled(canceled.reason.clone()), canceled.discard, ids)
            }
            Body::InteractionResolved(resolution) => {
                self.resolve(event, resolution);
                // The answer is told when the run resumes, or the client would be interrupted a second time.
                return self.interruption.is_none();
            }
            _ => self.note(event, body),
        }
        has_resumed || self.ending.is_some() || self.blocks.has_news()
    }

    fn note(&mut self, event: &Event, body: &Body) {
        match body {
            Body::ItemCompleted(completed) => self.is_truncated = completed.truncated,
            Body::InteractionRequested(request) => self.request(event, request),
            Body::ErrorNoted(noted) => {
                self.blocks.add(event, Kind::NotedError(noted.error.clone().unwrap_or_default()));
            }
            Body::UsageReported(report) => {
                *self.usage.entry(report.model.clone()).or_default() += report.usage.unwrap_or_default();
            }
            Body::ScopeStarted(started) => {
                let mut start = started.clone();
                start.call_id = self.blocks.call_id(&started.parent_scope_id, &started.call_id).to_owned();
                let index = self.blocks.add(event, Kind::SubAgent { start, error: None });
                self.sub_agents.insert(event.scope_id.clone(), index);
            }
            Body::ScopeEnded(ended) => self.end_sub_agent(&event.scope_id, ended.error.as_ref()),
            _ => {}
        }
    }

    fn request(&mut self, event: &Event, request: &InteractionRequested) {
        let answer = match request.kind() {
            // A page would offer to answer it.
            _ if request.staff_only => None,
            InteractionKind::Approval => Some(Answer::AwaitsApproval(request.interaction_id.clone())),
            InteractionKind::ClientTool => Some(Answer::AwaitsClient),
            _ => None,
        };
        if let Some(Answer::AwaitsApproval(_)) = answer {
            self.approvals.insert((event.scope_id.clone(), request.call_id.clone()), self.blocks.all.len());
        }
        if let Some(answer) = answer {
            self.blocks.answer_call(&event.scope_id, &request.call_id, answer);
        }

        let index = self.blocks.add(event, Kind::Interaction { request: request.clone(), resolution: None });
        self.pending.insert((event.scope_id.clone(), request.interaction_id.clone()), index);
    }

    fn resolve(&mut self, event: &Event, resolved: &InteractionResolved) {
        let key = (event.scope_id.clone(), resolved.interaction_id.clone());
        let Some(index) = self.pending.remove(&key) else { return };
        if !resolved.client_messages.is_empty() {
            self.typed_answers.push((event.seq, self.blocks.all.len()));
        }
        let Kind::Interaction { request, resolution } = &mut self.blocks.edit(index).kind else { return };
        *resolution = Some(resolved.clone());

        let answer = match (request.kind(), resolved.decision()) {
            _ if request.staff_only => return,
            (InteractionKind::Approval, Decision::Approved) | (InteractionKind::ClientTool, _) => {
                Answer::None
            }
            (InteractionKind::Approval, _) => Answer::Denied,
            _ => return,
        };
        let call_id = request.call_id.clone();
        self.blocks.answer_call(&event.scope_id, &call_id, answer);
    }

    fn end_sub_agent(&mut self, scope_id: &str, cause: Option<&Error>) {
        // A scope that has ended takes no answer, so the client must not be asked for one.
        self.pending.retain(|(asking_scope_id, _), _| asking_scope_id != scope_id);

        let Some(index) = self.sub_agents.remove(scope_id) else { return };
        let block = self.blocks.edit(index);
        block.is_closed = true;
        if let Kind::SubAgent { error, .. } = &mut block.kind {
            *error = cause.cloned();
        }
    }

    fn end(&mut self, ending: Stop, discard: bool, ids: &mut ClientCallIds) {
        self.blocks.end(discard, ids);
        for scope_id in self.sub_agents.keys().cloned().collect::<Vec<_>>() {
            self.end_sub_agent(&scope_id, ending.error().as_ref());
        }
        self.ending = Some(ending);
    }
}

impl Stop {
    /// What cut short the work that was unfinished.
    pub fn error(&self) -> Option<Error> {
        match self {
            Stop::Paused | Stop::Completed => None,
            Stop::Failed(error) => Some(error.clone()),
            Stop::Canceled(_) => Some(Error {
                code: "canceled".into(),
                message: "the run was canceled".into(),
                ..Error::default()
            }),
        }
    }
}

/// An interaction, as both protocols carry it in their extension points.
pub(crate) fn describe(request: &InteractionRequested, resolution: Option<&InteractionResolved>) -> Value {
    present(json!({
        "interactionId": request.interaction_id,
        "kind": value::enum_word(request.kind().as_str_name(), "INTERACTION_KIND_"),
        "staffOnly": request.staff_only.then_some(true),
        "subject": stated(&request.subject),
        "prompt": stated(&request.prompt),
        "detail": value::parse(&request.detail),
        "schema": value::parse(&request.schema),
        "decision": resolution.map(|resolution| value::decision(resolution.decision())),
        "answer": resolution.map(|resolution| value::parse(&resolution.data)),
    }))
}
