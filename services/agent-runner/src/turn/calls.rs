//! The calls of a run that have no result yet, and how far each has come.

use std::collections::VecDeque;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Actor, InteractionKind, InteractionResolved, Message, MessageKind, Part};

use crate::repetition::{Repetitions, Verdict};

/// A call that has no result.
#[derive(Clone, Debug)]
pub struct Call {
    pub item_id: String,
    pub id: String,
    pub name: String,
    pub arguments: String,
    pub is_cut_off: bool,
    pub progress: Progress,
    /// Who approved it, if it needed that.
    pub approver: Option<Box<Actor>>,
}

impl Call {
    /// Its arguments, for which a model may write nothing if there are none.
    pub fn arguments_json(&self) -> &str {
        if self.arguments.trim().is_empty() { "{}" } else { &self.arguments }
    }
}

/// The last thing that happened to a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Made,
    /// It waits for an interaction of this kind.
    Waiting(InteractionKind),
    Resolved(InteractionKind, InteractionResolved),
    /// The runner may have run it.
    Started,
    /// A sub-agent of this version has been started for it.
    Delegated(u32),
}

#[derive(Default)]
pub struct Calls {
    /// The calls of a response that is not yet known to be whole.
    announced: Vec<Call>,
    due: VecDeque<Call>,
    /// The id of every call of the run, those that a summary has replaced included.
    pub ids: Vec<String>,
    pub repetitions: Repetitions,
    /// The tool that has been called in the same way too often.
    pub looping_tool: Option<String>,
}

impl Calls {
    /// The calls to deal with, in order.
    pub fn due(&self) -> impl Iterator<Item = &Call> {
        self.due.iter()
    }

    pub(super) fn are_announced(&self) -> bool {
        !self.announced.is_empty()
    }

    /// `item` is what an event is about, as that event left it.
    pub(super) fn apply(&mut self, body: &Body, item: Option<&Message>) {
        match body {
            Body::ModelRequested(_) => self.announced.clear(),
            Body::ItemStarted(started) => started.parts.iter().for_each(|part| self.take_result(part)),
            Body::ItemCompleted(_) => item.into_iter().for_each(|item| self.announce(item)),
            Body::UsageReported(_) => self.due.extend(self.announced.drain(..)),
            Body::ToolStarting(starting) if starting.interaction_id.is_empty() => {
                self.set_progress(&starting.call_id, Progress::Started)
            }
            Body::InteractionRequested(request) => {
                self.set_progress(&request.call_id, Progress::Waiting(request.kind()))
            }
            Body::InteractionResolved(resolution) => self.resolve(resolution),
            _ => {}
        }
    }

    pub(super) fn apply_of_sub_agent(&mut self, body: &Body) {
        if let Body::ScopeStarted(started) = body
            && started.parent_scope_id.is_empty()
        {
            self.set_progress(&started.call_id, Progress::Delegated(started.agent_version));
        }
    }

    fn set_progress(&mut self, call_id: &str, progress: Progress) {
        if let Some(call) = self.due.iter_mut().find(|call| call.id == call_id) {
            call.progress = progress;
        }
    }

    /// Only one call at a time waits for somebody.
    fn resolve(&mut self, resolution: &InteractionResolved) {
        let Some(call) = self.due.iter_mut().find(|call| matches!(call.progress, Progress::Waiting(_)))
        else {
            return;
        };
        if let Progress::Waiting(kind) = call.progress {
            call.approver = resolution.actor.clone().filter(|_| kind == InteractionKind::Approval);
            call.progress = Progress::Resolved(kind, resolution.clone());
        }
    }

    fn announce(&mut self, item: &Message) {
        for part in item.parts.iter().filter(|_| item.kind() == MessageKind::ToolCall) {
            let Some(Content::ToolCall(call)) = part.content.clone() else { continue };
            self.ids.push(call.call_id.clone());
            self.announced.push(Call {
                item_id: item.item_id.clone(),
                id: call.call_id,
                name: call.name,
                arguments: call.arguments,
                is_cut_off: item.truncated,
                progress: Progress::Made,
                approver: None,
            });
        }
    }

    fn take_result(&mut self, part: &Part) {
        let Some(Content::ToolResult(result)) = &part.content else { return };
        let index = self.due.iter().position(|call| call.id == result.call_id);
        let Some(call) = index.and_then(|index| self.due.remove(index)) else { return };

        if self.repetitions.record(&call.name, &call.arguments, part.payload()) == Verdict::Stop {
            self.looping_tool.get_or_insert(call.name);
        }
    }
}
