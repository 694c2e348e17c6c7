//! The `messages` format: the history, as proto3 JSON.
//!
//! It says what happened and not how it was stored, so seqs, commit times and provider data are left out.
//! A session exports to the same bytes however it was imported.

use turnlog_history::History;
use turnlog_proto::v1::{Event, Message};

use crate::format::{Format, JSON_LINES, Writer};
use crate::value::to_json;
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "messages",
    version: 1,
    summary: "The history: a `turnlog.v1.Message` a line",
    media_type: JSON_LINES,
    live: false,
    stateless: false,
    inline_artifacts: false,
    promises: &[
        "runId",
        "scopeId",
        "itemId",
        "kind",
        "role",
        "status",
        "parts",
        "error",
        "request",
        "resolution",
        "compaction",
        "scope",
    ],
    writer: Writer::View(|session_id| Box::new(Messages(History::new(session_id)))),
};

struct Messages(History);

impl View for Messages {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        self.0.apply_at(event, event.time);
        if self.0.is_settled() {
            self.finish(frames);
        }
    }

    fn parses_json(&self) -> bool {
        false
    }

    fn is_holding(&self) -> bool {
        !self.0.is_settled()
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        let messages = self.0.take_changes().upserted;
        frames.extend(messages.into_iter().map(|message| to_json(&portable(message))));
    }
}

fn portable(mut message: Message) -> Message {
    for part in &mut message.parts {
        part.provider_data = None;
    }
    if let Some(compaction) = &mut message.compaction {
        compaction.covers_seq = 0;
    }
    Message { seq: 0, last_seq: 0, run_seq: 0, ..message }
}
