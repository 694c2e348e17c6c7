//! The log's items as OpenAI's, whoever wrote them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};
use turnlog_history::History;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, Message, MessageKind, MessageStatus, Part, Phase, Role};

use crate::ids;
use crate::input::PROTOCOL;

/// The items of one run, without those of its sub-agents.
pub struct RunItems {
    history: History,
    /// By the seq of their items.
    skeletons: BTreeMap<u64, String>,
}

/// One of OpenAI's items, whose files may still be references.
#[derive(Clone, Debug)]
pub struct Item {
    /// The id that says where it is.
    pub own_id: String,
    /// The log's item, with only the parts that this one is made of.
    pub message: Message,
    skeleton: Option<Map<String, Value>>,
}

impl Default for RunItems {
    fn default() -> RunItems {
        RunItems { history: History::new(""), skeletons: BTreeMap::new() }
    }
}

impl RunItems {
    /// Takes the run's next event.
    pub fn push(&mut self, event: &Event) {
        if let (Some(Body::ItemStarted(_)), Some(source)) = (&event.body, &event.source)
            && source.protocol == PROTOCOL
        {
            self.skeletons.insert(event.seq, source.metadata.clone());
        }
        self.history.apply(event);
    }

    /// The items so far, in order.
    pub fn finish(self, session_id: &str) -> Vec<Item> {
        let items =
            self.history.messages().filter(|message| message.scope_id.is_empty()).flat_map(|message| {
                let skeleton =
                    self.skeletons.get(&message.seq).and_then(|json| serde_json::from_str(json).ok());
                Item::split(session_id, message, skeleton)
            });
        items.collect()
    }
}

impl Item {
    /// An item of the log may hold words, calls and results together, which OpenAI keeps apart.
    pub(crate) fn split(
        session_id: &str,
        message: &Message,
        skeleton: Option<Map<String, Value>>,
    ) -> Vec<Item> {
        let is_given = skeleton.is_some();
        let mut groups: Vec<(&str, Vec<Part>)> = Vec::new();

        for part in &message.parts {
            let prefix = match (&part.content, message.kind()) {
                (Some(Content::ToolCall(_)), _) => "fc",
                (Some(Content::ToolResult(_)), _) => "fco",
                (Some(Content::Data(_)), MessageKind::Data) if is_given => "item",
                (Some(Content::Artifact(_)), _) if let Some(("fco", parts)) = groups.last_mut() => {
                    parts.push(part.clone());
                    continue;
                }
                (Some(Content::Artifact(file)), _)
                    if message.role() == Role::User && file.location.is_some() =>
                {
                    "msg"
                }
                _ if part.payload().is_empty() && !is_given => continue,
                (Some(Content::Text(_) | Content::Json(_)), MessageKind::Message) => "msg",
                (Some(Content::Text(_)), MessageKind::Reasoning) => "rs",
                _ => continue,
            };
            match groups.last_mut() {
                Some((last, parts)) if *last == prefix && ["msg", "rs"].contains(last) => {
                    parts.push(part.clone())
                }
                _ => groups.push((prefix, vec![part.clone()])),
            }
        }

        let item = |(index, (prefix, parts))| Item {
            own_id: ids::write(prefix, session_id, message.seq, index),
            message: Message {
                parts,
                seq: message.seq,
                run_seq: message.run_seq,
                run_id: message.run_id.clone(),
                item_id: message.item_id.clone(),
                kind: message.kind,
                role: message.role,
                phase: message.phase,
                status: message.status,
                truncated: message.truncated,
                client_messages: message.client_messages.clone(),
                ..Message::default()
            },
            skeleton: skeleton.clone(),
        };
        groups.into_iter().enumerate().map(item).collect()
    }

    /// Whether this is its id, or the one that it came with.
    pub fn is_named(&self, id: &str) -> bool {
        self.own_id == id
            || (self.skeleton.is_some() && self.message.client_messages.iter().any(|known| known.id == id))
    }

    /// The id of the call that it is, if it is one.
    pub fn call_id(&self) -> Option<&str> {
        match &self.message.parts.first()?.content {
            Some(Content::ToolCall(call)) => Some(&call.call_id),
            _ => None,
        }
    }

    /// The item, with the id that it came with if it had one. The bytes of its files must have been loaded.
    pub fn into_json(self) -> Value {
        let Item { own_id, message, skeleton } = self;
        let mut skeleton = skeleton.unwrap_or_default();
        let mut entries = |name| skeleton.shift_remove(name).and_then(|list| list.as_array().cloned());

        let mut item = match message.parts.first().and_then(|part| part.content.as_ref()) {
            Some(Content::Data(data)) => {
                let mut item: Map<String, Value> = serde_json::from_str(data).unwrap_or_default();
                item.entry("id").or_insert(own_id.into());
                return item.into();
            }
            Some(Content::ToolCall(call)) => {
                let arguments = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
                json!({"type": "function_call", "call_id": call.call_id, "name": call.name, "arguments": arguments})
            }
            Some(Content::ToolResult(result)) => {
                let output = output(&message.parts, entries("output"));
                json!({"type": "function_call_output", "call_id": result.call_id, "output": output})
            }
            _ if message.kind() == MessageKind::Reasoning => {
                // OpenAI refuses reasoning that comes back with a status.
                let mut item = reasoning(&own_id, Some(&words(&message)));
                item.as_object_mut().into_iter().for_each(|fields| fields.append(&mut skeleton));
                return item;
            }
            _ => said(
                &message,
                content(&message.parts, message.role(), entries("content").unwrap_or_default()),
            ),
        };

        (item["id"], item["status"]) = (own_id.into(), status(&message).into());
        skeleton
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(name, value)| item[name] = value);
        item
    }
}

/// All the text of an item.
pub(crate) fn words(message: &Message) -> String {
    let is_text = |part: &&Part| matches!(part.content, Some(Content::Text(_) | Content::Json(_)));
    message.parts.iter().filter(is_text).map(Part::payload).collect()
}

pub(crate) fn status(message: &Message) -> &'static str {
    match message.status() {
        MessageStatus::Open => "in_progress",
        MessageStatus::Completed if !message.truncated => "completed",
        _ => "incomplete",
    }
}

/// A message, but for its id and its status.
pub(crate) fn said(message: &Message, content: Vec<Value>) -> Value {
    let role = match message.role() {
        Role::User => "user",
        Role::System => "system",
        _ => "assistant",
    };
    let mut item = json!({"type": "message", "role": role, "content": content});
    match message.phase() {
        Phase::Commentary => item["phase"] = "commentary".into(),
        Phase::FinalAnswer => item["phase"] = "final_answer".into(),
        Phase::Unspecified => {}
    }
    item
}

pub(crate) fn reasoning(id: &str, text: Option<&str>) -> Value {
    json!({"type": "reasoning", "id": id, "summary": Vec::from_iter(text.filter(|text| !text.is_empty()).map(summary_text))})
}

pub(crate) fn summary_text(text: &str) -> Value {
    json!({"type": "summary_text", "text": text})
}

pub(crate) fn output_text(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
}

/// `skeleton` has the files' entries, if the result came as a list.
fn output(parts: &[Part], skeleton: Option<Vec<Value>>) -> Value {
    let (text, files) = (parts[0].payload(), &parts[1..]);
    if files.is_empty() && skeleton.is_none() {
        return text.into();
    }
    let text = Some(json!({"type": "input_text", "text": text})).filter(|_| !text.is_empty());
    text.into_iter().chain(content(files, Role::Tool, skeleton.unwrap_or_default())).collect()
}

fn content(parts: &[Part], role: Role, skeleton: Vec<Value>) -> Vec<Value> {
    let mut skeleton = skeleton.into_iter();
    let entry = |part: &Part| {
        let Value::Object(kept) = skeleton.next().unwrap_or_default() else { return entry(part, role, "") };
        let mut entry = entry(part, role, kept.get("type").and_then(Value::as_str).unwrap_or_default());
        kept.into_iter().for_each(|(name, value)| entry[name] = value);
        entry
    };
    parts.iter().map(entry).collect()
}

/// `kind` is the type that it came with, if any.
fn entry(part: &Part, role: Role, kind: &str) -> Value {
    let Some(Content::Artifact(file)) = &part.content else {
        return match (kind, role) {
            ("refusal", _) => json!({"refusal": part.payload()}),
            ("" | "output_text", Role::Assistant) => output_text(part.payload()),
            _ => json!({"type": "input_text", "text": part.payload()}),
        };
    };

    let (field, url) = match &file.location {
        Some(Location::Content(bytes)) => {
            ("file_data", format!("data:{};base64,{}", file.media_type, BASE64_STANDARD.encode(bytes)))
        }
        Some(Location::Uri(uri)) => ("file_url", uri.clone()),
        Some(Location::BlobId(_)) | None => ("file_url", String::new()),
    };
    if kind == "input_image" || (kind.is_empty() && file.media_type.starts_with("image/")) {
        return json!({"type": "input_image", "image_url": url, "detail": "auto"});
    }
    let mut entry = json!({"type": "input_file", field: url});
    if !file.name.is_empty() {
        entry["filename"] = file.name.as_str().into();
    }
    entry
}
