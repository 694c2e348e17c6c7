//! The bus at `/event`, and the one at `/global/event`, which wraps the same events.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::ItemKind;

use super::sessions::{Delta, Sessions};
use super::wire::{self, Message, SessionInfo};
use super::{interaction, part};
use crate::adapter::{Adapter, Edition};
use crate::record::{self, parse, required};
use crate::run::Writer;
use crate::sink::Sink;
use crate::{content, fit};

/// An id begins with the low 36 bits of its time in milliseconds, which repeat every two years.
const ID_TIME_PERIOD_MS: i64 = 1 << 36;

/// The types of event that are read.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "session.created", "session.updated", "session.status", "session.idle", "session.error", "session.deleted",
    "message.updated", "message.removed", "message.part.updated", "message.part.delta", "message.part.removed",
    "todo.updated", "permission.asked", "permission.replied", "question.asked", "question.replied",
    "question.rejected",
];

#[derive(Deserialize)]
struct Envelope<'a> {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(borrow)]
    properties: Option<&'a RawValue>,
    /// The event itself, on the global bus.
    payload: Option<Box<Envelope<'a>>>,
}

/// The properties of all the events that are read, but for permissions and questions.
#[derive(Deserialize)]
struct Properties<'a> {
    #[serde(rename = "sessionID")]
    session_id: Option<String>,
    #[serde(rename = "messageID")]
    message_id: Option<String>,
    #[serde(rename = "partID")]
    part_id: Option<String>,
    #[serde(borrow)]
    info: Option<&'a RawValue>,
    part: Option<&'a RawValue>,
    todos: Option<&'a RawValue>,
    time: Option<i64>,
    field: Option<String>,
    delta: Option<String>,
    status: Option<Status>,
    error: Option<wire::Error>,
}

#[derive(Deserialize)]
struct Status {
    #[serde(rename = "type")]
    kind: String,
    message: Option<String>,
}

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    let Envelope { kind, properties, .. } = unwrap(record).ok()?;
    let is_event = kind.as_ref()?.contains('.') && properties.is_some();
    (is_event || kind? == "sync").then(|| Box::new(Bus { sessions: Sessions::new() }) as _)
}

fn unwrap(record: &str) -> Result<Envelope<'_>, Fault> {
    let mut envelope: Envelope = parse(record)?;
    Ok(envelope.payload.take().map_or(envelope, |payload| *payload))
}

pub struct Bus {
    pub sessions: Sessions,
}

impl Adapter for Bus {
    fn dialect(&self) -> &'static str {
        "opencode"
    }

    fn edition(&self) -> Edition {
        Edition { number: 1, moves_runs: false }
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        let event = record::field(record, "payload")
            .map(RawValue::get)
            .filter(|payload| record::has_fields(payload, &["type"]));
        let event = event.unwrap_or(record);
        record::kind_beyond(event, KINDS).or_else(|| {
            part::unknown_kind(record::field(record::field(event, "properties")?.get(), "part")?.get())
        })
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let Envelope { id, kind, properties, .. } = unwrap(record)?;
        let kind = required(kind, "type")?;
        let json = properties.map_or("{}", RawValue::get);
        let event_id = id.as_deref();
        sink.set_time_ms(time_of(event_id, sink.time_ms()));

        match kind.as_str() {
            "session.created" | "session.updated" => {
                let info: SessionInfo = parse(required(parse::<Properties>(json)?.info, "info")?.get())?;
                set_clock(info.time.start, event_id, sink);
                self.sessions.describe(info, sink);
            }
            "message.updated" => {
                let message: Message = parse(required(parse::<Properties>(json)?.info, "info")?.get())?;
                set_clock(message.time.start, event_id, sink);
                self.sessions.message(&message, sink)?;
                self.sessions.settle(&message, sink);
            }
            "message.part.updated" => self.part(event_id, parse(json)?, sink)?,
            "message.part.delta" => self.delta(event_id, parse(json)?, sink)?,
            _ if KINDS.contains(&kind.as_str()) => {
                // Older releases give their events no id.
                let name = id.unwrap_or_else(|| fit::digest(record));
                self.of_session(&kind, &name, json, sink)?;
            }
            _ => sink.skip(&kind),
        }
        Ok(())
    }
}

impl Bus {
    fn part(&mut self, event_id: Option<&str>, properties: Properties, sink: &mut Sink) -> Result<(), Fault> {
        let json = required(properties.part, "part")?.get();
        let part: wire::Part = parse(json)?;
        set_clock(properties.time, event_id, sink);

        let (session_id, message_id, part_id) =
            (part.session_id.clone(), part.message_id.clone(), part.id.clone());
        self.sessions.part(part, json, sink)?;

        // Older releases send each delta along with its part.
        if let Some(text) = properties.delta {
            let delta =
                Delta { event_id, session_id: &session_id, message_id: &message_id, part_id: &part_id, text };
            self.sessions.delta(delta, sink);
        }
        Ok(())
    }

    fn delta(
        &mut self,
        event_id: Option<&str>,
        properties: Properties,
        sink: &mut Sink,
    ) -> Result<(), Fault> {
        if properties.field.is_some_and(|field| field != "text") {
            sink.skip("delta of another field");
            return Ok(());
        }

        let delta = Delta {
            event_id,
            session_id: required(properties.session_id.as_deref(), "sessionID")?,
            message_id: required(properties.message_id.as_deref(), "messageID")?,
            part_id: required(properties.part_id.as_deref(), "partID")?,
            text: required(properties.delta, "delta")?,
        };
        self.sessions.delta(delta, sink);
        Ok(())
    }

    /// Reads an event that concerns a session, or whichever turn it is working on.
    fn of_session(&mut self, kind: &str, name: &str, json: &str, sink: &mut Sink) -> Result<(), Fault> {
        let properties: Properties = parse(json)?;
        let Some(session_id) = &properties.session_id else {
            sink.skip(kind);
            return Ok(());
        };
        let (session, runs) = self.sessions.get(session_id);
        let status = properties.status.as_ref().map(|status| status.kind.as_str());

        match (kind, status) {
            ("session.idle", _) | ("session.status", Some("idle" | "busy")) => {
                session.set_idle(status != Some("busy"));
                session.settle(runs, sink);
            }
            ("session.error", _) => match properties.error {
                Some(error) => session.note_error(name, error, runs, sink),
                None => sink.skip(kind),
            },
            ("session.deleted" | "message.removed", _) => {
                let removed_id = properties.message_id.as_deref();
                if !session.remove_turns(|turn| removed_id.is_none_or(|id| turn.holds(id)), runs, sink)
                    && !removed_id.is_some_and(|id| self.sessions.take_back(session_id, id, sink))
                {
                    sink.skip(kind);
                }
            }
            _ => match session.writer(runs, sink) {
                Some(mut writer) => of_turn(kind, name, json, properties, &mut writer)?,
                None => sink.skip(kind),
            },
        }
        Ok(())
    }
}

fn of_turn(
    kind: &str,
    name: &str,
    json: &str,
    properties: Properties,
    writer: &mut Writer,
) -> Result<(), Fault> {
    match kind {
        "session.status" => match required(properties.status, "status")? {
            Status { kind, message } if kind == "retry" => {
                writer.note_error(name, content::error("retry", &message.unwrap_or_default()));
            }
            _ => writer.sink.skip(kind),
        },
        "todo.updated" => {
            writer.add_item(content::data_item(
                name,
                ItemKind::Status,
                required(properties.todos, "todos")?.get(),
            ));
        }
        "message.part.removed" => match required(properties.part_id, "partID")? {
            part_id if writer.item_is_open(&part_id) => writer.complete_item(&part_id, Some(Vec::new())),
            _ => writer.sink.skip(kind),
        },
        "permission.asked" | "question.asked" => interaction::request(json, writer)?,
        _ => interaction::resolve(json, writer)?,
    }
    Ok(())
}

/// Sets the time from the event's id, with the help of a whole time that the event mentions.
fn set_clock(mentioned_ms: Option<i64>, event_id: Option<&str>, sink: &mut Sink) {
    sink.set_time_ms(mentioned_ms);
    sink.set_time_ms(time_of(event_id, sink.time_ms()));
}

/// The time in an event's id, which is the only one that a delta has: of all that fit, the closest to `near_ms`.
fn time_of(event_id: Option<&str>, near_ms: Option<i64>) -> Option<i64> {
    let low_ms = i64::from_str_radix(event_id?.strip_prefix("evt_")?.get(..9)?, 16).ok()?;
    let half_period_ms = ID_TIME_PERIOD_MS / 2;
    Some(near_ms? + (low_ms - near_ms? + half_period_ms).rem_euclid(ID_TIME_PERIOD_MS) - half_period_ms)
}
