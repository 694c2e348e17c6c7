//! The calls of a run that have no result yet, and how far each has come.

use std::collections::VecDeque;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{InteractionKind, InteractionResolved, Message, MessageKind, Part};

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
    /// The call to deal with now.
    pub fn next(&self) -> Option<&Call> {
        self.due.front()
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
            _ => {
                if let Some(call) = self.due.front_mut() {
                    call.progress.advance(body);
                }
            }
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
            });
        }
    }

    fn take_result(&mut self, part: &Part) {
        let Some(Content::ToolResult(result)) = &part.content else { return };
        let Some(call) = self.due.pop_front_if(|call| call.id == result.call_id) else { return };

        if self.repetitions.record(&call.name, &call.arguments, part.payload()) == Verdict::Stop {
            self.looping_tool.get_or_insert(call.name);
        }
    }
}

impl Progress {
    /// Calls are dealt with one at a time, so each of these events is about the first.
    fn advance(&mut self, body: &Body) {
        match (body, &*self) {
            (Body::InteractionRequested(request), _) => *self = Progress::Waiting(request.kind()),
            (Body::InteractionResolved(resolution), Progress::Waiting(kind)) => {
                *self = Progress::Resolved(*kind, resolution.clone());
            }
            (Body::ToolStarting(starting), _) if starting.interaction_id.is_empty() => {
                *self = Progress::Started
            }
            _ => {}
        }
    }
}
