//! The `events` format: the log itself, as proto3 JSON.

use serde::Serialize;
use serde_json::json;
use turnlog_proto::v1::Event;

use crate::registry::{Format, JSON_LINES, View};

pub(crate) static FORMAT: Format = Format {
    name: "events",
    version: 1,
    summary: "The log itself: a `turnlog.v1.Event` a line",
    media_type: JSON_LINES,
    live: true,
    stateless: true,
    inline_artifacts: false,
    promises: &["eventId", "runId", "scopeId", "time", "source", "seq", "commitTime"],
    new_view: |_| Box::new(Events),
};

struct Events;

impl View for Events {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        frames.push(to_json(event));
    }
}

/// A value as JSON, which for a message of the contract is one line of proto3 JSON.
///
/// An enum value from a newer release cannot be printed. The line then says so, and the stream goes on.
pub(crate) fn to_json(message: &impl Serialize) -> String {
    serde_json::to_string(message)
        .unwrap_or_else(|error| json!({ "unprintable": error.to_string() }).to_string())
}
