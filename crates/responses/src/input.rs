//! OpenAI's items as the log's.
//!
//! Texts and files become parts. What is left of an item, its skeleton, goes in the event's source, so that the item can be
//! given back as it came.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};
use turnlog_core::{Fault, limits};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Artifact, ClientMessage, Event, ItemKind, ItemStarted, Part, Phase, ProviderData, Role, Source, ToolCall,
    ToolResult, tool_result,
};
use xxhash_rust::xxh3::xxh3_128;

use crate::fields::refusal;
use crate::{Fields, ids};

/// The protocol in the source of an item that has a skeleton, and the provider whose reasoning it may hold.
pub(crate) const PROTOCOL: &str = "openai-responses";

/// What becomes of an item that no model of an agent can be sent, such as a hosted tool's call.
#[derive(Clone, Copy, PartialEq)]
pub enum Foreign {
    /// It is kept as data, for a client whose model is elsewhere.
    Kept,
    /// It is refused.
    Refused,
}

/// Takes a list of items out of a body. A string is a user's message.
pub fn take(body: &mut Fields, name: &str) -> Result<Vec<Value>, Fault> {
    let items = match body.take(name)? {
        None => Vec::new(),
        Some(Value::String(text)) => vec![json!({"role": "user", "content": text})],
        Some(Value::Array(items)) => items,
        Some(_) => return Err(body.refusal(name, "must be a string or a list of items")),
    };
    limits::INPUT_ITEMS.check(&format!("`{name}` is too long: the number of items"), items.len())?;
    Ok(items)
}

/// A hash of some JSON, whatever the order of its fields.
pub fn digest(value: impl Serialize) -> String {
    let mut value = json!(value);
    value.sort_all_objects();
    format!("{:032x}", xxh3_128(value.to_string().as_bytes()))
}

/// The id of the item that this one stands for, if it is a reference.
pub fn reference(item: &Value) -> Option<&str> {
    let is_reference = item["type"] == "item_reference" || (item["type"].is_null() && item["role"].is_null());
    item["id"].as_str().filter(|_| is_reference)
}

/// How many items at the start of `input` repeat `output`, if they do. A client may leave out reasoning and ids.
pub fn repeated_count(input: &[Value], output: &[Value]) -> Option<usize> {
    let mut count = 0;
    for item in output {
        match input.get(count) {
            Some(given) if repeats(given, item) => count += 1,
            _ if item["type"] == "reasoning" => {}
            _ => return None,
        }
    }
    Some(count)
}

fn repeats(given: &Value, item: &Value) -> bool {
    let text = |message: &Value| match &message["content"] {
        Value::Array(content) => content.iter().map(|entry| entry["text"].as_str()).collect(),
        content => content.as_str().map(str::to_owned),
    };
    let arguments = |call: &Value| serde_json::from_str::<Value>(call["arguments"].as_str()?).ok();

    match item["type"].as_str() {
        _ if let Some(id) = reference(given) => item["id"] == id,
        Some("message") => given["role"] == "assistant" && text(given) == text(item),
        Some("function_call") => {
            ["type", "call_id", "name"].iter().all(|name| given[name] == item[name])
                && arguments(given) == arguments(item)
        }
        _ => given["type"] == item["type"] && given["id"] == item["id"],
    }
}

/// The ids of the calls that these items answer, and do not make.
pub fn answered_calls(items: &[Event]) -> BTreeSet<&str> {
    let (mut made, mut answered) = (BTreeSet::new(), BTreeSet::new());
    for part in items.iter().flat_map(Event::parts) {
        match &part.content {
            Some(Content::ToolCall(call)) => made.insert(&call.call_id),
            Some(Content::ToolResult(result)) => {
                !made.contains(&result.call_id) && answered.insert(&*result.call_id)
            }
            _ => false,
        };
    }
    answered
}

/// The event that starts the item at `list[index]`. It has no run yet.
pub fn event(list: &str, index: usize, item: Value, foreign: Foreign) -> Result<Event, Fault> {
    let path = format!("{list}[{index}]");
    let mut item = Fields::of(path.clone(), item)?;
    let native_id = item.take_id("id")?.filter(|id| ids::read_item(id).is_none());
    item.rest.extend(native_id.clone().map(|id| ("id".into(), id.into())));

    let started = match item.peek("type") {
        "" | "message" => message(&mut item)?,
        "function_call" => call(&mut item, foreign)?,
        "function_call_output" => result(&mut item)?,
        "reasoning" => reasoning(&item),
        _ if foreign == Foreign::Kept => {
            let data = Value::from(std::mem::take(&mut item.rest)).to_string();
            whole(ItemKind::Data, Role::Assistant, vec![Part::new("", Content::Data(data))])
        }
        kind => return Err(item.refusal("type", &format!("is {kind:?}, which is not supported"))),
    };

    if foreign == Foreign::Refused && started.parts.iter().any(is_out_of_reach) {
        return Err(refusal(
            &path,
            "links to a file, and only an image's https:// address is passed on; send a `data:` URL",
        ));
    }

    let metadata = Value::from(item.rest).to_string();
    let too_large = |what: &str| format!("`{path}` is too large: {what}");
    limits::AGENT_BYTES.check(&too_large("its size, texts and files aside,"), metadata.len())?;
    limits::PARTS.check(&too_large("the number of its parts"), started.parts.len())?;
    limits::PART_BYTES
        .check(&too_large("its text"), started.parts.iter().map(|part| part.payload().len()).sum())?;

    let item_id = format!("given-{index}");
    let client_messages =
        native_id.map(|id| ClientMessage { id, ..ClientMessage::default() }).into_iter().collect();
    let started = ItemStarted { item_id: item_id.clone(), client_messages, ..started };
    let source = Source { protocol: PROTOCOL.to_owned(), metadata, ..Source::default() };
    Ok(Event { source: Some(source.into()), ..Event::new(item_id, "", Body::ItemStarted(started)) })
}

fn whole(kind: ItemKind, role: Role, mut parts: Vec<Part>) -> ItemStarted {
    if parts.len() > 1 {
        parts.iter_mut().enumerate().for_each(|(index, part)| part.part_id = index.to_string());
    }
    ItemStarted { kind: kind.into(), role: role.into(), parts, ..ItemStarted::default() }
}

fn message(item: &mut Fields) -> Result<ItemStarted, Fault> {
    let role = match item.peek("role") {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "system" | "developer" => Role::System,
        _ => return Err(item.refusal("role", "must be user, assistant, system or developer")),
    };
    let phase = match item.peek("phase") {
        "commentary" => Phase::Commentary,
        "final_answer" => Phase::FinalAnswer,
        _ => Phase::Unspecified,
    };

    let parts = content(item, "content")?;
    if role != Role::User && parts.iter().any(is_file) {
        return Err(item.refusal("content", "has a file, which only a user's message may"));
    }
    Ok(ItemStarted { phase: phase.into(), ..whole(ItemKind::Message, role, parts) })
}

fn call(item: &mut Fields, foreign: Foreign) -> Result<ItemStarted, Fault> {
    if foreign == Foreign::Refused && !item.peek("namespace").is_empty() {
        return Err(item.refusal("namespace", "is not supported"));
    }
    let call = ToolCall {
        call_id: needed_id(item, "call_id")?,
        name: needed_id(item, "name")?,
        arguments: item.need("arguments")?,
        arguments_complete: true,
    };
    Ok(whole(ItemKind::ToolCall, Role::Assistant, vec![Part::new("", Content::ToolCall(call))]))
}

/// A result has one text, so several are joined, and its files follow.
fn result(item: &mut Fields) -> Result<ItemStarted, Fault> {
    let call_id = needed_id(item, "call_id")?;
    let (files, texts): (Vec<Part>, Vec<Part>) = content(item, "output")?.into_iter().partition(is_file);
    if let Some(Value::Array(entries)) = item.rest.get_mut("output") {
        entries.retain(|entry| entry["type"] == "input_image" || entry["type"] == "input_file");
    }

    let text = texts.iter().map(Part::payload).collect::<Vec<_>>().join("\n");
    let result = ToolResult { call_id, output: Some(tool_result::Output::Text(text)), is_error: false };
    let parts = [Part::new("", Content::ToolResult(result))].into_iter().chain(files).collect();
    Ok(whole(ItemKind::ToolResult, Role::Tool, parts))
}

/// Only what is encrypted can go back to the provider. The rest of it is for people.
fn reasoning(item: &Fields) -> ItemStarted {
    let lists = ["summary", "content"].into_iter().filter_map(|name| item.rest.get(name)?.as_array());
    let texts: Vec<&str> = lists.flatten().filter_map(|entry| entry["text"].as_str()).collect();

    let provider_data = (!item.peek("encrypted_content").is_empty()).then(|| {
        let mut native = item.rest.clone();
        native.retain(|name, _| ["type", "id", "summary", "encrypted_content"].contains(&name.as_str()));
        ProviderData { provider: PROTOCOL.to_owned(), json: Value::from(native).to_string() }
    });
    let parts = vec![Part::text("", texts.join("\n\n"))];
    ItemStarted { provider_data, ..whole(ItemKind::Reasoning, Role::Assistant, parts) }
}

fn needed_id(item: &mut Fields, name: &str) -> Result<String, Fault> {
    item.take_id(name)?.ok_or_else(|| item.refusal(name, "is required"))
}

fn is_file(part: &Part) -> bool {
    matches!(part.content, Some(Content::Artifact(_)))
}

fn is_out_of_reach(part: &Part) -> bool {
    let Some(Content::Artifact(Artifact { location: Some(Location::Uri(uri)), media_type, .. })) =
        &part.content
    else {
        return false;
    };
    !(uri.starts_with("https://") && media_type.starts_with("image/"))
}

/// Takes the parts out of a string or a list, and leaves the list's skeleton.
fn content(item: &mut Fields, name: &str) -> Result<Vec<Part>, Fault> {
    let entries = match item.need(name)? {
        Value::String(text) => return Ok(vec![Part::text("", text)]),
        Value::Array(entries) => entries,
        _ => return Err(item.refusal(name, "must be a string or a list")),
    };

    let (mut parts, mut skeleton) = (Vec::new(), Vec::new());
    for (index, entry) in entries.into_iter().enumerate() {
        let mut entry = Fields::of(format!("{}[{index}]", item.path_of(name)), entry)?;
        parts.push(match entry.peek("type") {
            "input_text" | "output_text" | "text" => Part::text("", entry.need::<String>("text")?),
            "refusal" => Part::text("", entry.need::<String>("refusal")?),
            "input_image" => file(&mut entry, &["image_url"], "image/*")?,
            "input_file" => file(&mut entry, &["file_data", "file_url"], "application/pdf")?,
            kind => return Err(entry.refusal("type", &format!("is {kind:?}, which is not supported"))),
        });
        skeleton.push(Value::from(entry.rest));
    }
    item.rest.insert(name.into(), skeleton.into());
    Ok(parts)
}

/// A file that is given by its address stays a link, which Turnlog never fetches.
fn file(entry: &mut Fields, names: &[&str], usual_type: &str) -> Result<Part, Fault> {
    if !entry.peek("file_id").is_empty() {
        return Err(entry.refusal("file_id", "is not supported; send the file as a `data:` URL"));
    }
    let name = names.iter().find(|name| !entry.peek(name).is_empty()).unwrap_or(&names[0]);
    let given: String = entry.need(name)?;

    let inline = given.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    let (media_type, location) = match inline.or((*name == "file_data").then_some((usual_type, &given))) {
        Some((media_type, data)) => {
            let path = entry.path_of(name);
            let bytes = BASE64_STANDARD
                .decode(data)
                .map_err(|error| refusal(&path, &format!("is not base64: {error}")))?;
            limits::PART_BYTES.check(&format!("`{path}` is too large: its size"), bytes.len())?;
            (media_type, Location::Content(bytes.into()))
        }
        None if given.starts_with("data:") => return Err(entry.refusal(name, "must be in base64")),
        None => (usual_type, Location::Uri(given.clone())),
    };

    let artifact = Artifact {
        name: entry.take("filename")?.unwrap_or_default(),
        media_type: media_type.to_owned(),
        location: Some(location),
        ..Artifact::default()
    };
    Ok(Part::new("", Content::Artifact(artifact)))
}
