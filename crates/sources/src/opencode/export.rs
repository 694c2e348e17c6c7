//! `opencode export`, and the list that `GET /session/:id/message` gives. Each message is a record.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;

use super::part;
use super::sessions::Sessions;
use super::wire::{Message, Part, SessionInfo};
use crate::adapter::Adapter;
use crate::record::{self, has_fields, parse};
use crate::sink::Sink;

#[derive(Deserialize)]
pub struct Entry<'a> {
    pub info: Message,
    #[serde(borrow)]
    pub parts: Vec<&'a RawValue>,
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

    fn unknown_kind(&self, record: &str) -> Option<String> {
        record::kind_beyond(record, &[])
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        if is_session(record) {
            let info: SessionInfo = parse(record)?;
            sink.set_time_ms(info.time.start);
            // A child session is exported without its parent, so it stands alone.
            self.sessions.describe(SessionInfo { parent_id: None, ..info }, sink);
            return Ok(());
        }

        let entry: Entry = parse(record)?;
        // A message that ended in an error was cut short in its last part. One that has not ended may yet be, in
        // a later export, so that part is left open too.
        let is_cut = entry.info.error.is_some() || entry.info.time.end.is_none();
        entry.read(is_cut, &mut self.sessions, sink)?;
        self.sessions.settle_stored(&entry.info, sink);
        Ok(())
    }
}

impl Entry<'_> {
    /// Takes in the message and its parts. Whether its turn is over is for the caller to settle.
    pub fn read(&self, is_cut: bool, sessions: &mut Sessions, sink: &mut Sink) -> Result<(), Fault> {
        sink.set_time_ms(self.info.time.start);
        sessions.message(&self.info, sink)?;
        if is_cut {
            self.mark_cut_part(sessions);
        }

        for json in self.parts.iter().map(|json| json.get()) {
            if let Err(fault) = parse(json).and_then(|part| sessions.part(part, json, sink)) {
                match part::unknown_kind(json) {
                    Some(kind) => sink.skip(&kind),
                    None => sink.problem(fault),
                }
            }
        }
        sink.set_time_ms(self.info.time.end);
        Ok(())
    }

    fn mark_cut_part(&self, sessions: &mut Sessions) {
        let message = &self.info;
        let mut parts = self.parts.iter().filter_map(|json| parse::<Part>(json.get()).ok());

        if let Some(turn) = sessions.get(&message.session_id).0.turn_of(&message.id)
            && let Some(step) = turn.steps.get_mut(&message.id)
        {
            step.cut_part_id = parts.rfind(|part| part.kind != "patch").map(|part| part.id);
        }
    }
}
