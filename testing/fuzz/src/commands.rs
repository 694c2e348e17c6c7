//! Commands from a fuzzer's bytes.
//!
//! Events are filled in by reflection, so a new body or field is tried with no change here. Ids come from small sets,
//! so that events meet what others have made.

use std::sync::LazyLock;

use arbitrary::Unstructured;
use prost_reflect::{DescriptorPool, DynamicMessage, FieldDescriptor, MessageDescriptor, Value};
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{CheckDeadline, EndInput};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{CancelRequest, Event, RunStarted};

use crate::session::{Session, append};

static CONTRACT: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(turnlog_proto::DESCRIPTORS).unwrap());

/// Most of a real log is items, and a run that often ended would never get far.
const COMMON_BODIES: &[&str] = &["item_started", "item_started", "item_updated", "item_completed"];
/// Views get payloads resolved, and the others are tried by the tests of what reads them.
const UNSET_FIELDS: &[&str] = &["overflow", "assignment", "offending_event"];

const IDS: &[&str] = &["a", "b", "c", "a", "b", "", "é ü/.", "turnlog:3"];
const PROVIDERS: &[&str] = &["openai-chat", "openai-responses", "anthropic"];
const MEDIA_TYPES: &[&str] = &["image/png", "image/jpeg", "text/plain", "application/pdf", ""];
const URIS: &[&str] =
    &["https://example.com/a.png", "data:image/png;base64,iVBORw0KGgo=", "data:,", "file:///a"];
const CONTENTS: &[&[u8]] = &[b"\x89PNG\r\n\x1a\n", b"text", b"\xff\0", b" ", b""];
const TEXTS: &[&str] =
    &["Hi", "so ", " ", "", "\n```\r\n", "a\0😀", "\u{1b}[1m", "{", "{\"a\":", "1}", "\u{a0}"];
const JSON: &[&str] = &[
    "{}",
    "null",
    "[1,\n2.0]",
    "\" \"",
    r#"{"a":"\ud83d"}"#,
    r#"{"a":1e999}"#,
    r#"{"signature":"s"}"#,
    r#"{"type":"redacted_thinking","data":"d"}"#,
    r#"{"id":"rs_1","summary":[],"encrypted_content":"e"}"#,
    r#"{"id":"fc_1"}"#,
    r#"{"id":"msg_1","status":"completed"}"#,
    r#"{"reasoning_content":"r"}"#,
    r#"{"surface_id":"a","components":[{"id":"root"}]}"#,
];

/// Sends commands until the bytes are used up.
pub fn play(input: &[u8]) -> Session {
    let (mut dice, mut session) = (Dice(Unstructured::new(input)), Session::default());
    let mut run_number = 0;

    for count in 0.. {
        if dice.0.is_empty() {
            break;
        }
        // Now and then the run before gets a command, so runs overlap.
        let run_id = format!("r{}", run_number - i32::from(dice.one_in(8)));
        session.send(append(Event::new("start", &run_id, Body::RunStarted(RunStarted::default())), true));

        session.moment.now_us += if dice.one_in(60) { 700_000_000 } else { 1_000 };
        session.send(dice.command(format!("e{count}"), run_id));
        run_number += i32::from(session.log.last().is_some_and(Event::ends_run) || dice.one_in(40));
    }
    session
}

/// Choices, each made by a byte. Zero makes the plainest, which is also what the end of the input gives.
struct Dice<'a>(Unstructured<'a>);

impl Dice<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.0.choose(choices).unwrap().clone()
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.0.int_in_range(1..=count).unwrap() == count
    }

    fn command(&mut self, event_id: String, run_id: String) -> Kind {
        match self.0.int_in_range(0..=60_u8).unwrap() {
            58 => Kind::Cancel(CancelRequest { run_id, discard: self.one_in(2), ..CancelRequest::default() }),
            59 => Kind::EndInput(EndInput { run_ids: vec![run_id] }),
            60 => Kind::CheckDeadline(CheckDeadline { run_id }),
            _ => append(self.event(event_id, run_id), !self.one_in(30)),
        }
    }

    fn event(&mut self, event_id: String, run_id: String) -> Event {
        let descriptor = CONTRACT.get_message_by_name("turnlog.v1.Event").unwrap();
        let body = match self.one_in(3) {
            true => self.pick(&descriptor.oneofs().next().unwrap().fields().collect::<Vec<_>>()),
            false => descriptor.get_field_by_name(self.pick(COMMON_BODIES)).unwrap(),
        };
        let mut message = DynamicMessage::new(descriptor);
        message.set_field(&body, self.value(&body));

        let event = Event { event_id, ..message.transcode_to().unwrap() };
        let scope_id = match event.body.as_ref().unwrap() {
            body if body.is_of_session() => return event,
            Body::ScopeStarted(_) | Body::ScopeEnded(_) => self.pick(IDS),
            _ if self.one_in(8) => self.pick(IDS),
            _ => "",
        };
        Event { run_id, scope_id: scope_id.into(), ..event }
    }

    fn message(&mut self, descriptor: MessageDescriptor) -> DynamicMessage {
        let mut message = DynamicMessage::new(descriptor.clone());
        let mut fields: Vec<_> =
            descriptor.fields().filter(|field| field.containing_oneof().is_none()).collect();
        fields.extend(descriptor.oneofs().map(|choice| self.pick(&choice.fields().collect::<Vec<_>>())));

        for field in fields.iter().filter(|field| !field.is_map() && !UNSET_FIELDS.contains(&field.name())) {
            if field.is_list() {
                let count = self.pick(&[1, 0, 1, 2]);
                message.set_field(field, Value::List((0..count).map(|_| self.value(field)).collect()));
            } else if !self.leaves_out(field) {
                message.set_field(field, self.value(field));
            }
        }
        message
    }

    fn leaves_out(&mut self, field: &FieldDescriptor) -> bool {
        let is_opening = ["Started", "Requested", "Created"]
            .iter()
            .any(|end| field.parent_message().name().ends_with(end));
        match field.name() {
            "item_id" => false,
            // These must agree with something earlier, if they are given.
            "kind" => !is_opening && !self.one_in(8),
            "input_id" | "parent_scope_id" => is_opening && !self.one_in(8),
            _ => field.containing_oneof().is_none() && self.one_in(5),
        }
    }

    fn value(&mut self, field: &FieldDescriptor) -> Value {
        use prost_reflect::Kind;

        match field.kind() {
            Kind::Message(descriptor) => Value::Message(self.message(descriptor)),
            Kind::Enum(values) => Value::EnumNumber(self.pick(&values.values().collect::<Vec<_>>()).number()),
            Kind::String => Value::String(self.text(field.name())),
            Kind::Bytes => Value::Bytes(self.pick(CONTENTS).into()),
            Kind::Bool => Value::Bool(self.one_in(2)),
            Kind::Double => Value::F64(self.pick(&[0.5, 0.0, f64::MAX, f64::NAN])),
            Kind::Uint32 => Value::U32(self.pick(&[0, 1, u32::MAX])),
            Kind::Uint64 => Value::U64(self.pick(&[0, 1, 3, 5, 8, 13, 21, u64::MAX])),
            other => Value::default_value(&other),
        }
    }

    fn text(&mut self, field: &str) -> String {
        let choices = match field {
            _ if self.one_in(40) => {
                return String::from_utf8_lossy(self.0.bytes(self.0.len().min(8)).unwrap()).into();
            }
            "json" | "data" | "detail" | "schema" | "reference" | "settings" => JSON,
            "arguments" => self.pick(&[JSON, TEXTS]),
            "provider" => PROVIDERS,
            "media_type" => MEDIA_TYPES,
            "uri" => URIS,
            "name" | "agent" | "model" | "end_user" => IDS,
            _ if field.ends_with("_id") => IDS,
            _ => TEXTS,
        };
        self.pick(choices).to_owned()
    }
}
