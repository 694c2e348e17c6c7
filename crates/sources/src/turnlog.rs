//! Turnlog's own events in proto3 JSON, as the `events` format writes them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::json;
use turnlog_core::{Fault, NATIVE_DIALECT};
use turnlog_proto::v1::Event;

use crate::adapter::Adapter;
use crate::fit;
use crate::record::{has_fields, parse};
use crate::sink::Sink;

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    // Proto3 JSON may spell a field either way, and ksadk's events have an `event_id` too.
    let has = |field| has_fields(record, &[field]);
    (has("eventId") || (has("event_id") && !has("event_type")))
        .then(|| Box::new(Turnlog { session_id: None }) as _)
}

struct Turnlog {
    session_id: Option<Arc<str>>,
}

impl Adapter for Turnlog {
    fn dialect(&self) -> &'static str {
        NATIVE_DIALECT
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        // An event's kind is the name of its body. Beside a body that is known, an unknown field is a mistake.
        let fields: BTreeMap<String, IgnoredAny> = parse(record).ok()?;
        let alone = |name: &String| parse::<Event>(&json!({ name: {} }).to_string());
        if fields.keys().any(|name| alone(name).is_ok_and(|event| event.body.is_some())) {
            return None;
        }
        fields
            .into_keys()
            .find(|name| alone(name).is_err_and(|fault| fault.message.contains("unknown field")))
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let event = Event { seq: 0, commit_time: None, ..parse(record)? };
        let session_id = self.session_id.get_or_insert_with(|| session_named_after("turnlog", &event));

        sink.pass(session_id, event);
        Ok(())
    }
}

/// An id for a session whose events do not name it. Every input that begins with `first` gets the same.
pub fn session_named_after(source: &str, first: &Event) -> Arc<str> {
    format!("{source}-{}", fit::digest(serde_json::to_vec(first).unwrap_or_default())).into()
}
