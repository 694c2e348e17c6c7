//! The `messages` format: the history, as proto3 JSON.
//!
//! It says what happened and not how it was stored, so seqs, commit times and provider data are left out.
//! A session exports to the same bytes however it was imported.

use turnlog_proto::v1::{Event, Message};

use crate::registry::{Format, JSON_LINES, View};
use crate::transcript::Transcript;
use crate::value::to_json;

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
    new_view: |session_id| Box::new(Messages(Transcript::new(session_id))),
};

struct Messages(Transcript);

impl View for Messages {
    fn push(&mut self, event: &Event, _: &mut Vec<String>) {
        self.0.apply(event);
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        let messages = self.0.history.take_changes().upserted;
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
    Message { seq: 0, last_seq: 0, ..message }
}
