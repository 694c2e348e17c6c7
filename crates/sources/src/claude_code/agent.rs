//! What the rows of one speaker in a transcript do to its run.

use turnlog_core::Fault;
use turnlog_proto::v1::{ItemKind, Usage};

use super::block::{self, UserRow};
use super::runs::{Runs, Speaker};
use super::wire::{self, Row};
use crate::run::{Ending, ROOT, Writer};
use crate::sink::{Sink, Titles};

/// A speaker, while one of its rows is read.
pub struct Agent<'a> {
    pub speaker: Speaker,
    pub memory: &'a mut Memory,
    pub runs: &'a mut Runs,
}

/// What is remembered of a speaker.
#[derive(Default)]
pub struct Memory {
    /// The kind of its model's last item in the open run.
    last: Option<ItemKind>,
    /// The last message, and what has been reported of its usage. Each of its rows has a running total.
    counted: (String, Usage),
    /// The id of the open run's prompt.
    prompt_id: Option<String>,
    titles: Titles,
    /// Both kinds of title are written again and again, and the user's is the one that shows.
    has_custom_title: bool,
}

impl Agent<'_> {
    pub fn user(&mut self, row_id: &str, row: &Row, sink: &mut Sink) -> Result<(), Fault> {
        let user = UserRow::of(row)?;
        if row.is_compact_summary {
            self.writer(row_id, sink).complete_compaction(row_id, user.text());
            return Ok(());
        }

        if user.is_prompt() && user.results.is_empty() {
            self.begin_prompt(row.prompt_id.as_deref().unwrap_or(row_id), sink);
        }

        if row.has_launched() {
            user.results.iter().for_each(|(call_id, _)| self.runs.launch(&self.speaker, call_id));
        }

        let (is_interruption, is_command_output) = (user.is_interruption(), user.is_command_output());
        self.add(row_id, user, sink);
        if is_interruption {
            self.end(Ending::Canceled("interrupted by the user".into()), sink);
        } else if is_command_output && self.memory.last.is_none() {
            self.end(Ending::Completed, sink);
        }
        Ok(())
    }

    /// Ends the turn before, unless this is one more row of a prompt that has no answer yet.
    fn begin_prompt(&mut self, prompt_id: &str, sink: &mut Sink) {
        let is_another = self.memory.prompt_id.as_ref().is_some_and(|earlier| earlier != prompt_id);
        match self.memory.last {
            Some(ItemKind::Message) => self.end(Ending::Completed, sink),
            None if !is_another || self.speaker.scope_id != ROOT => {}
            _ => self.end(Ending::Canceled("the next prompt came before an answer".into()), sink),
        }
        self.memory.prompt_id = Some(prompt_id.to_owned());
    }

    pub fn title(&mut self, title: &str, is_custom: bool, sink: &mut Sink) {
        self.memory.has_custom_title |= is_custom;
        if is_custom == self.memory.has_custom_title {
            sink.title(&self.speaker.session_id, &mut self.memory.titles, title);
        }
    }

    pub fn add(&mut self, row_id: &str, user: UserRow, sink: &mut Sink) {
        for item in user.items(row_id) {
            self.writer(row_id, sink).add_item(item);
        }
    }

    /// Says whether the row has the turn's last words, or some of them.
    pub fn assistant(&mut self, row_id: &str, row: &Row, sink: &mut Sink) -> Result<bool, Fault> {
        if let Some(error) = block::api_error(row)? {
            self.writer(row_id, sink);
            self.end(Ending::Failed(error), sink);
            return Ok(false);
        }

        for item in block::of_assistant(row_id, row)? {
            self.memory.last = Some(item.kind());
            // The item may be the first of its run.
            self.writer(row_id, sink);
            self.runs.hear(&self.speaker, &item);

            let mut writer = self.writer(row_id, sink);
            if row.aborted {
                writer.start_item(item);
            } else {
                writer.add_item(item);
            }
        }
        self.count_usage(row_id, &row.message, sink);

        // Every row of a message has its stop reason, the thinking before the words too.
        let is_last =
            matches!(row.message.stop_reason.as_deref(), Some("end_turn" | "stop_sequence" | "refusal"));
        Ok(is_last && !row.aborted && self.memory.last == Some(ItemKind::Message))
    }

    fn count_usage(&mut self, row_id: &str, message: &wire::Message, sink: &mut Sink) {
        let Some(total) = message.usage.as_ref().map(wire::Usage::disjoint) else { return };
        let message_id = message.id.as_deref().unwrap_or(row_id);
        if self.memory.counted.0 != message_id {
            self.memory.counted = (message_id.to_owned(), Usage::default());
        }

        let increment = total.since(self.memory.counted.1);
        self.memory.counted.1 += increment;
        let model = message.model.as_deref().unwrap_or_default();
        self.writer(row_id, sink).report_usage(row_id, model, message_id, increment);
    }

    pub fn writer<'a>(&'a mut self, row_id: &str, sink: &'a mut Sink) -> Writer<'a> {
        self.runs.writer(&self.speaker, row_id, sink)
    }

    pub fn end(&mut self, ending: Ending, sink: &mut Sink) {
        (self.memory.last, self.memory.prompt_id) = (None, None);
        self.runs.end(&self.speaker, ending, sink);
    }
}
