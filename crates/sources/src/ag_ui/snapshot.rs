//! What a `MESSAGES_SNAPSHOT` adds to its run. It has the whole thread, most of which has been told already.

use std::collections::BTreeSet;
use std::mem;

use turnlog_core::Fault;
use turnlog_proto::v1::{ItemKind, ItemStarted};

use super::message;
use super::turn::AgUiRun;
use super::wire::Message;
use crate::run::ROOT;
use crate::sink::Sink;

/// What a run needs in order to tell what is new in a snapshot.
#[derive(Default)]
pub struct Snapshots {
    /// The ids of its calls that have had no result.
    pub open_calls: BTreeSet<String>,
    /// Those of the run before. A page that runs a tool gives its result to the next run.
    pub earlier_calls: BTreeSet<String>,
    /// The ids of the messages that it has stored whole.
    stored_ids: BTreeSet<String>,
    /// A finished turn from before anything was streamed: the run's own if nothing ever is, and else the one before.
    held: Vec<(String, ItemStarted)>,
}

impl Snapshots {
    pub fn note(&mut self, message: &Message) {
        self.held.clear();
        self.stored_ids.insert(message.id.clone());
        self.open_calls.extend(message.tool_calls.iter().flatten().map(|call| call.id.clone()));
        if let Some(call_id) = &message.tool_call_id {
            self.open_calls.remove(call_id);
            self.earlier_calls.remove(call_id);
        }
    }

    pub fn note_streamed(&mut self, kind: ItemKind, id: &str) {
        self.held.clear();
        if kind == ItemKind::ToolCall {
            self.earlier_calls.remove(id);
            self.open_calls.insert(id.to_owned());
        }
    }
}

impl AgUiRun {
    pub(super) fn snapshot(&mut self, messages: &[Message], sink: &mut Sink) -> Result<(), Fault> {
        let turn = message::last_turn(messages);
        let mut calls = turn.iter().flat_map(|message| message.tool_calls.iter().flatten());
        let is_resumed = calls.any(|call| self.snapshots.earlier_calls.contains(&call.id));
        let result_index = self.add_earlier_results(messages, sink)?;

        match result_index.filter(|_| is_resumed) {
            _ if !self.streamed_ids.is_empty() => self.add_unstreamed(messages, sink),
            Some(index) => self.add_messages(&messages[index + 1..], sink),
            None => self.add_turn(turn, sink),
        }
    }

    /// Stores a turn that was held back, at the run's end.
    pub fn add_held(&mut self, sink: &mut Sink) {
        for (message_id, item) in mem::take(&mut self.snapshots.held) {
            self.run.writer(ROOT, sink).add_item_of(&message_id, item);
        }
    }

    /// Gives the index of the last.
    fn add_earlier_results(&mut self, messages: &[Message], sink: &mut Sink) -> Result<Option<usize>, Fault> {
        let mut last_index = None;
        for (index, message) in messages.iter().enumerate().rev() {
            if message.tool_call_id.as_ref().is_some_and(|id| self.snapshots.earlier_calls.contains(id)) {
                self.add_messages(&messages[index..=index], sink)?;
                last_index.get_or_insert(index);
            }
        }
        Ok(last_index)
    }

    /// The run has streamed nothing so far.
    fn add_turn(&mut self, turn: &[Message], sink: &mut Sink) -> Result<(), Fault> {
        let is_own = turn.first().is_some_and(|first| self.snapshots.stored_ids.contains(&first.id));
        let is_answer =
            |last: &Message| last.role == "assistant" && last.tool_calls.iter().flatten().count() == 0;
        if is_own || !turn.last().is_some_and(is_answer) {
            return self.add_messages(turn, sink);
        }

        self.snapshots.held.clear();
        for message in turn {
            self.snapshots
                .held
                .extend(message::items(message)?.into_iter().map(|item| (message.id.clone(), item)));
        }
        Ok(())
    }

    /// Adds the user's words: those before the run's first message, and those that its graph put in afterwards.
    fn add_unstreamed(&mut self, messages: &[Message], sink: &mut Sink) -> Result<(), Fault> {
        // An earlier turn may have had a call with the same id, so a message's own id is surer.
        let is_named = |message: &Message| self.streamed_ids.contains(&message.id);
        let has_call = |message: &Message| {
            message.tool_calls.iter().flatten().any(|call| self.streamed_ids.contains(&call.id))
        };
        let named_index = messages.iter().position(is_named).or_else(|| messages.iter().rposition(has_call));
        let (own, later) = messages.split_at(named_index.map_or(messages.len(), |index| index + 1));

        let is_reply = |message: &&Message| {
            !matches!(message.role.as_str(), "user" | "system" | "developer" | "reasoning")
        };
        let turn_start = own.iter().rposition(|message| message.role == "user").map_or(0, |index| index + 1);
        let first_reply = own[turn_start..].iter().find(is_reply);
        // A run that resumes a turn follows an earlier run's reply, and has no prompt of its own.
        let resumes =
            named_index.is_some() && first_reply.is_some_and(|reply| !is_named(reply) && !has_call(reply));
        let interjections: Vec<_> =
            later.chunks(1).filter(|message| message[0].role == "user" && !is_named(&message[0])).collect();

        self.give_prompt(if resumes { Vec::new() } else { message::prompt(&own[..turn_start])? }, sink);
        interjections.into_iter().try_for_each(|message| self.add_messages(message, sink))
    }
}
