//! Where a new viewer may join: whether a format's frames depend on runs that ended before the viewer's cursor.

use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;

use crate::format::Format;
use crate::front_end::looks_random;
use crate::items::calls;

/// A format, and which events it remembers once their run has ended.
type RetentionRule = (&'static str, fn(&Event) -> bool);

/// A format that is not named here is replayed from the start of the log.
const RETENTION_RULES: &[RetentionRule] = &[
    ("ag-ui", has_counted_call_id),
    ("ai-sdk", has_counted_call_id),
    ("a2ui", |event| event.source.as_ref().is_some_and(|source| source.protocol == "a2ui")),
    (
        "ksadk-v1",
        |event| matches!(&event.body, Some(Body::SessionUpdated(update)) if update.end_user.is_some()),
    ),
    ("ksadk-studio", |_| false),
    ("ksadk-actions", |_| false),
];

/// The names of the formats whose later frames may depend on this event for good.
pub fn formats_remembering(event: &Event) -> impl Iterator<Item = &'static str> {
    RETENTION_RULES.iter().filter(|(_, remembers)| remembers(event)).map(|(name, _)| *name)
}

impl Format {
    /// Whether its view may start wherever no run is open, as long as it has had nothing to remember.
    pub fn may_skip_ended_runs(&self) -> bool {
        RETENTION_RULES.iter().any(|(name, _)| *name == self.name)
    }
}

fn has_counted_call_id(event: &Event) -> bool {
    calls(event.parts()).any(|(_, call)| !call.call_id.is_empty() && !looks_random(&call.call_id))
}
