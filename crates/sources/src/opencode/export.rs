//! `opencode export`, and the list that `GET /session/:id/message` gives. Each message is a record.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;

use super::sessions::Sessions;
use super::wire::{Message, Part, SessionInfo};
use crate::record::{has_fields, parse};
use crate::registry::Adapter;
use crate::sink::Sink;

#[derive(Deserialize)]
struct Entry<'a> {
    info: Message,
    #[serde(borrow)]
    parts: Vec<&'a RawValue>,
}

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    let is_export = is_session(record) || has_fields(record, &["info", "parts"]);
    is_export.then(|| Box::new(Export { sessions: Sessions::new() }) as _)
}

/// Whether this is the record of the session itself, and not one of its messages.
fn is_session(record: &str) -> bool {
    has_fields(record, &["id", "projectID"])
}

struct Export {
    sessions: Sessions,
}

impl Adapter for Export {
    fn dialect(&self) -> &'static str {
        "opencode-export"
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        if is_session(record) {
            let info: SessionInfo = parse(record)?;
            sink.set_time_ms(info.time.start);
            // A child session is exported without its parent, so it stands alone.
            self.sessions.describe(SessionInfo { parent_id: None, ..info }, sink);
            return Ok(());
        }

        let Entry { info: message, parts } = parse(record)?;
        sink.set_time_ms(message.time.start);
        self.sessions.message(&message, sink)?;
        self.mark_cut_part(&message, &parts);

        for json in parts.into_iter().map(RawValue::get) {
            if let Err(fault) = parse(json).and_then(|part| self.sessions.part(part, json, sink)) {
                sink.problem(fault);
            }
        }

        sink.set_time_ms(message.time.end);
        self.sessions.settle_stored(&message, sink);
        Ok(())
    }
}

impl Export {
    /// A message that ended in an error was cut short in its last part. One that has not ended may yet be, in
    /// a later export, so that part is left open too.
    fn mark_cut_part(&mut self, message: &Message, parts: &[&RawValue]) {
        let mut parts = parts.iter().filter_map(|json| parse::<Part>(json.get()).ok());

        if (message.error.is_some() || message.time.end.is_none())
            && let Some(turn) = self.sessions.get(&message.session_id).0.turn_of(&message.id)
            && let Some(step) = turn.steps.get_mut(&message.id)
        {
            step.cut_part_id = parts.rfind(|part| part.kind != "patch").map(|part| part.id);
        }
    }
}
