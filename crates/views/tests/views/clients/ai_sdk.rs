//! `readUIMessageStream` of the package `ai`, with each message kept as it last stood.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Client, Shown, arguments, text};

#[derive(Default)]
pub struct AiSdk {
    message_id: String,
    is_started: bool,
    open: BTreeSet<String>,
    messages: BTreeMap<String, Message>,
}

#[derive(Default)]
struct Message {
    /// A part that is opened again is a second part in the client, shown straight after the first.
    texts: BTreeMap<String, String>,
    calls: BTreeMap<String, Call>,
    status: String,
}

struct Call {
    name: String,
    streamed: String,
    input: Option<Value>,
}

impl Client for AiSdk {
    fn connect(&mut self) {
        self.is_started = false;
        self.open.clear();
    }

    fn read(&mut self, chunk: &Value) {
        let field = |name| text(chunk, name);
        let (family, verb) = field("type").split_once('-').unwrap_or((field("type"), ""));
        assert!(self.is_started || family == "start", "{chunk}");

        match (family, verb) {
            ("start", _) if self.message_id == field("messageId") => self.is_started = true,
            ("start", _) => {
                (self.message_id, self.is_started) = (field("messageId").into(), true);
                self.reset();
            }
            ("reset", "step") => self.reset(),
            ("finish" | "abort", _) => {
                assert!(self.open.is_empty(), "{:?} is open at {chunk}", self.open);
                self.is_started = false;
            }
            ("text" | "reasoning", "start") => assert!(self.open.insert(field("id").into()), "{chunk}"),
            ("text" | "reasoning", "delta") => assert!(self.open.contains(field("id")), "{chunk}"),
            ("text" | "reasoning", "end") => assert!(self.open.remove(field("id")), "{chunk}"),
            ("tool" | "data" | "error" | "message", _) => {}
            _ => panic!("{chunk} is no chunk"),
        }
        self.messages.get_mut(&self.message_id).unwrap().apply(chunk);
    }

    fn shown(&self) -> Shown {
        let mut shown = Shown::default();
        for (id, message) in &self.messages {
            shown.texts.extend(message.texts.values().cloned());
            for call in message.calls.values() {
                shown.add_call(&call.name, &call.input.clone().unwrap_or_else(|| arguments(&call.streamed)));
            }
            let ending = ["completed", "failed", "canceled"].into_iter().find(|name| *name == message.status);
            shown.endings.extend(ending.map(|ending| (id.clone(), ending)));
        }
        shown.sorted()
    }
}

impl AiSdk {
    fn reset(&mut self) {
        self.open.clear();
        self.messages.insert(self.message_id.clone(), Message::default());
    }
}

impl Message {
    fn apply(&mut self, chunk: &Value) {
        let field = |name| text(chunk, name);
        if let Some(status) = chunk["messageMetadata"]["status"].as_str() {
            self.status = status.into();
        }

        match field("type") {
            "text-delta" => self.texts.entry(field("id").into()).or_default().push_str(field("delta")),
            "tool-input-start" | "tool-input-available" => {
                let (name, input) = (field("toolName").into(), chunk.get("input").cloned());
                self.calls.insert(field("toolCallId").into(), Call { name, streamed: String::new(), input });
            }
            "tool-input-delta" => {
                let call = self.calls.get_mut(field("toolCallId")).unwrap();
                call.streamed.push_str(field("inputTextDelta"));
                call.input = None;
            }
            other if other.starts_with("tool-") => {
                assert!(self.calls.contains_key(field("toolCallId")), "{chunk}")
            }
            _ => {}
        }
    }
}
