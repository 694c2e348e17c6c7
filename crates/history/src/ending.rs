//! What the three endings of a run do to its messages.

use turnlog_proto::v1::{Error, MessageStatus, Role, RunStatus};

use crate::discard::is_tool_part;
use crate::run::{RunFold, open_messages};

/// What a person would read of an error.
pub fn error_text(error: &Error) -> &str {
    if error.message.is_empty() { &error.code } else { &error.message }
}

impl RunFold<'_> {
    pub(crate) fn complete(mut self) -> RunStatus {
        // Many producers never end a sub-agent's scope. Its work is done when the run's is.
        for seq in self.run.scopes.values_mut().filter_map(|scope| scope.sub_agent.take()) {
            self.entries.mark(seq, MessageStatus::Completed, self.moment);
        }
        self.mark_open(MessageStatus::Interrupted);
        RunStatus::Completed
    }

    pub(crate) fn fail(mut self, error: Option<&Error>) -> RunStatus {
        self.mark_open(MessageStatus::Failed);

        for &seq in &self.run.noted_errors {
            let noted = self.entries.get(seq).and_then(|message| message.error.as_ref());
            // Producers often give one cause two codes.
            if noted.map(error_text) == error.map(error_text) {
                self.entries.remove(seq);
            }
        }
        self.report(error);
        RunStatus::Failed
    }

    pub(crate) fn cancel(mut self, discard: bool) -> RunStatus {
        self.mark_open(MessageStatus::Interrupted);
        if discard {
            self.discard();
        }
        RunStatus::Canceled
    }

    fn mark_open(&mut self, status: MessageStatus) {
        for seq in open_messages(self.run) {
            self.entries.mark(seq, status, self.moment);
        }
    }

    fn discard(&mut self) {
        for &seq in self.run.scopes.values().flat_map(|scope| scope.items.values()) {
            if self.entries.get(seq).is_some_and(|message| message.role() != Role::User) {
                self.entries.remove(seq);
            }
        }
        for &seq in &self.run.mixed_messages {
            if let Some(message) = self.entries.edit(seq, self.moment) {
                message.parts.retain(is_tool_part);
            }
        }
        self.entries.discard_run(&self.moment.event.run_id, self.run.first_seq);
    }
}
