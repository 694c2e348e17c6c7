//! What the rows of one speaker in a transcript do to its run.

use std::mem;

use turnlog_core::Fault;
use turnlog_proto::v1::{ItemKind, ItemRef};

use super::block::{self, UserRow};
use super::lineage::Lineage;
use super::queue::Queue;
use super::runs::{Runs, Speaker};
use super::spending::Spending;
use super::wire::Row;
use crate::run::{Ending, ROOT, Writer};
use crate::sink::{Sink, Titles};

/// A speaker, while one of its rows is read.
pub struct Agent<'a> {
    pub speaker: Speaker,
    pub state: &'a mut SpeakerState,
    pub runs: &'a mut Runs,
    pub spending: &'a mut Spending,
}

/// What is remembered of a speaker.
#[derive(Default)]
pub struct SpeakerState {
    /// The kind of its model's last item in the open run.
    last: Option<ItemKind>,
    /// The open run is of a command that the model does not answer.
    is_local: bool,
    /// The last prompt was a command, whose output may follow.
    awaits_output: bool,
    pub lineage: Lineage,
    pub queue: Queue,
    /// What the compaction that is under way keeps.
    pub kept: Vec<ItemRef>,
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
            let kept = mem::take(&mut self.state.kept);
            self.writer(row_id, sink).complete_compaction(row_id, user.text(), kept);
            return Ok(());
        }

        self.state.queue.deliver(&user);
        if user.is_prompt() && user.results.is_empty() {
            let prompt_id = row.prompt_id.as_deref().unwrap_or(row_id);
            let is_new = self.state.prompt_id.as_deref() != Some(prompt_id) || self.state.last.is_some();

            self.begin_prompt(prompt_id, sink);
            if is_new && self.speaker.scope_id == ROOT {
                self.branch(row_id, sink);
                self.state.prompt_id = Some(prompt_id.to_owned());
                // Later rows need not descend from a command, so it is no prompt to be taken back for that.
                if !user.is_command() {
                    self.state.lineage.add_prompt(sink.trail.position());
                }
            }
        }

        if row.has_launched() {
            user.results.iter().for_each(|(call_id, _)| self.runs.launch(&self.speaker, call_id));
        }

        let (is_interruption, is_command_output) = (user.is_interruption(), user.is_command_output());
        self.add(row_id, user, sink);
        if is_interruption {
            self.end(Ending::Canceled("interrupted by the user".into()), sink);
        } else if is_command_output && self.state.last.is_none() {
            self.end(Ending::Completed, sink);
        }
        Ok(())
    }

    /// A command that is carried out without the model, or its output. In mid-turn it joins that turn.
    pub fn local_command(&mut self, row_id: &str, user: UserRow, sink: &mut Sink) {
        if user.is_prompt() && self.state.last != Some(ItemKind::ToolCall) {
            self.branch(row_id, sink);
        }
        if self.state.last == Some(ItemKind::Message) || (self.state.is_local && user.is_prompt()) {
            self.end(Ending::Completed, sink);
        }
        self.state.is_local |= !self.runs.has_run(&self.speaker);

        let is_over = user.is_command_output() && self.state.last.is_none();
        self.add(row_id, user, sink);
        if is_over && (self.state.is_local || self.state.awaits_output) {
            self.end(Ending::Completed, sink);
        }
    }

    /// Takes back the turns that this row does not follow from.
    pub fn branch(&mut self, row_id: &str, sink: &mut Sink) {
        if let Some(position) = self.state.lineage.branch() {
            // A run that is open would go with them.
            self.end(Ending::Completed, sink);
            sink.rewind(&self.speaker.session_id, row_id, position);
        }
    }

    /// Ends the turn before, unless this is one more row of a prompt that has no answer yet.
    fn begin_prompt(&mut self, prompt_id: &str, sink: &mut Sink) {
        let is_another = self.state.prompt_id.as_ref().is_some_and(|earlier| earlier != prompt_id);
        match self.state.last {
            None if self.state.is_local => self.end(Ending::Completed, sink),
            Some(ItemKind::Message) => self.end(Ending::Completed, sink),
            None if !is_another || self.speaker.scope_id != ROOT => {}
            _ => self.end(Ending::Canceled("the next prompt came before an answer".into()), sink),
        }
        self.state.prompt_id = Some(prompt_id.to_owned());
    }

    pub fn title(&mut self, title: &str, is_custom: bool, sink: &mut Sink) {
        self.state.has_custom_title |= is_custom;
        if is_custom == self.state.has_custom_title {
            sink.title(&self.speaker.session_id, &mut self.state.titles, title);
        }
    }

    pub fn add(&mut self, row_id: &str, user: UserRow, sink: &mut Sink) {
        if user.is_prompt() {
            self.state.awaits_output = user.is_command();
        }
        for item in user.items(row_id) {
            self.writer(row_id, sink).add_item_of(row_id, item);
        }
    }

    /// Writes the prompts that have joined the turn from the queue, and have no row.
    fn add_joined(&mut self, by_ms: Option<i64>, sink: &mut Sink) {
        for (id, user) in self.state.queue.take_joined(by_ms) {
            self.add(&id, user, sink);
        }
    }

    /// Says whether the row has the turn's last words, or some of them.
    pub fn assistant(&mut self, row_id: &str, row: &Row, sink: &mut Sink) -> Result<bool, Fault> {
        self.add_joined(sink.time_ms(), sink);
        if let Some(error) = block::api_error(row)? {
            self.writer(row_id, sink);
            self.end(Ending::Failed(error), sink);
            return Ok(false);
        }

        for item in block::of_assistant(row_id, row)? {
            self.state.last = Some(item.kind());
            // The item may be the first of its run.
            self.writer(row_id, sink);
            self.runs.note_item(&self.speaker, &item);

            let mut writer = self.writer(row_id, sink);
            if row.aborted {
                writer.start_item(item);
            } else {
                writer.add_item_of(row.message.id.as_deref().unwrap_or(row_id), item);
            }
        }
        if row.message.usage.is_some() {
            let mut writer = self.runs.writer(&self.speaker, row_id, sink);
            self.spending.count(&self.speaker.session_id, row_id, row, &mut writer);
        }

        // Every row of a message has its stop reason, the thinking before the words too.
        let is_last =
            matches!(row.message.stop_reason.as_deref(), Some("end_turn" | "stop_sequence" | "refusal"));
        Ok(is_last && !row.aborted && self.state.last == Some(ItemKind::Message))
    }

    pub fn writer<'a>(&'a mut self, row_id: &str, sink: &'a mut Sink) -> Writer<'a> {
        self.runs.writer(&self.speaker, row_id, sink)
    }

    pub fn end(&mut self, ending: Ending, sink: &mut Sink) {
        if self.runs.has_run(&self.speaker) {
            self.add_joined(None, sink);
        }
        (self.state.last, self.state.prompt_id, self.state.is_local) = (None, None, false);
        self.runs.end(&self.speaker, ending, sink);
    }
}
