//! `opencode export`, and the list that `GET /session/:id/message` gives. Each message is a record.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;

use super::flat::{self, Flat};
use super::part;
use super::sessions::Sessions;
use super::wire::{Message, Part, Revert, SessionInfo};
use crate::adapter::{Adapter, Edition};
use crate::fit;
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
    is_export.then(|| Box::new(Export { sessions: Sessions::new(), flat: None, undo: None }) as _)
}

/// Whether this is the record of the session itself, and not one of its messages.
fn is_session(record: &str) -> bool {
    has_fields(record, &["id", "projectID"])
}

struct Export {
    sessions: Sessions,
    /// For the messages of opencode 2, which do not name their session.
    flat: Option<Flat>,
    undo: Option<Undo>,
}

/// A revert that the session has, and the position in the trail that it goes back to, once that has been passed.
struct Undo {
    session_id: Arc<str>,
    revert: Revert,
    position: Option<u64>,
}

impl Undo {
    /// Notes that a message, or a part of one, is about to be read.
    fn pass(&mut self, message_id: &str, part_id: Option<&str>, sink: &Sink) {
        if self.revert.message_id == message_id && self.revert.part_id.as_deref() == part_id {
            self.position = Some(sink.trail.position());
        }
    }
}

impl Adapter for Export {
    fn dialect(&self) -> &'static str {
        "opencode-export"
    }

    fn edition(&self) -> Edition {
        Edition { number: 1, moves_runs: false }
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        // This is what `opencode export` prints to standard error.
        let greeting = record.starts_with("Exporting session").then(|| "greeting".to_owned());
        greeting.or_else(|| record::kind_beyond(record, flat::KINDS))
    }

    fn finish(&mut self, sink: &mut Sink) {
        if let Some(Undo { session_id, revert, position: Some(position) }) = self.undo.take() {
            sink.rewind(&session_id, revert.part_id.as_ref().unwrap_or(&revert.message_id), position);
        }
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        if is_session(record) {
            let info: SessionInfo = parse(record)?;
            self.finish(sink);
            sink.set_time_ms(info.time.start);

            let session_id: Arc<str> = fit::id(&info.id).into();
            self.flat = Some(Flat::new(session_id.clone()));
            self.undo = info.revert.clone().map(|revert| Undo { session_id, revert, position: None });
            // A child session is exported without its parent, so it stands alone.
            self.sessions.describe(SessionInfo { parent_id: None, ..info }, sink);
            return Ok(());
        }

        if let Some(flat) = self.flat.as_mut().filter(|_| has_fields(record, &["id", "type", "time"])) {
            let id = record::field(record, "id").and_then(record::string).unwrap_or_default();
            self.undo.iter_mut().for_each(|undo| undo.pass(&id, None, sink));
            return flat.read(record, sink);
        }

        let entry: Entry = parse(record)?;
        self.undo.iter_mut().for_each(|undo| undo.pass(&entry.info.id, None, sink));
        // A message that ended in an error was cut short in its last part. One that has not ended may yet be, in
        // a later export, so that part is left open too.
        let is_cut = entry.info.error.is_some() || entry.info.time.end.is_none();
        entry.read_with(is_cut, &mut self.sessions, sink, |part, sink| {
            self.undo.iter_mut().for_each(|undo| undo.pass(&part.message_id, Some(&part.id), sink));
        })?;
        self.sessions.settle_stored(&entry.info, sink);
        Ok(())
    }
}

impl Entry<'_> {
    /// Takes in the message and its parts. Whether its turn is over is for the caller to settle.
    pub fn read(&self, is_cut: bool, sessions: &mut Sessions, sink: &mut Sink) -> Result<(), Fault> {
        self.read_with(is_cut, sessions, sink, |_, _| {})
    }

    fn read_with(
        &self,
        is_cut: bool,
        sessions: &mut Sessions,
        sink: &mut Sink,
        mut before_part: impl FnMut(&Part, &Sink),
    ) -> Result<(), Fault> {
        sink.set_time_ms(self.info.time.start);
        sessions.message(&self.info, sink)?;
        if is_cut {
            self.mark_cut_part(sessions);
        }

        for json in self.parts.iter().map(|json| json.get()) {
            let part = parse(json).inspect(|part| before_part(part, sink));
            if let Err(fault) = part.and_then(|part| sessions.part(part, json, sink)) {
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
