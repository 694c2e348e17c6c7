//! The `events` format: the log itself, as proto3 JSON.

use turnlog_proto::v1::Event;

use crate::format::{Format, JSON_LINES, Writer};
use crate::value::to_json;
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "events",
    version: 1,
    summary: "The log itself: a `turnlog.v1.Event` a line",
    media_type: JSON_LINES,
    live: true,
    stateless: true,
    inline_artifacts: false,
    promises: &["eventId", "runId", "scopeId", "time", "source", "seq", "commitTime"],
    writer: Writer::View(|_| Box::new(Events)),
};

struct Events;

impl View for Events {
    fn parses_json(&self) -> bool {
        false
    }

    fn is_holding(&self) -> bool {
        false
    }

    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        frames.push(to_json(event));
    }
}
