//! The items and parts that foreign content becomes, in the conventions that the views rely on.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::value::RawValue;
use turnlog_core::{Fault, limits};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{
    Artifact, Error, ItemKind, ItemStarted, Part, ProviderData, Role, ToolCall, ToolResult,
};

use crate::fit;
use crate::record::{self, Blocks};

/// A URI that is longer holds its content, in a form that could not be decoded.
const URI_BYTES: usize = 8 * 1_024;

pub fn item(item_id: &str, kind: ItemKind, parts: Vec<Part>) -> ItemStarted {
    ItemStarted { item_id: item_id.to_owned(), kind: kind.into(), parts, ..ItemStarted::default() }
}

pub fn message(item_id: &str, role: Role, parts: Vec<Part>) -> ItemStarted {
    ItemStarted { role: role.into(), ..item(item_id, ItemKind::Message, parts) }
}

/// An item that holds one JSON value.
pub fn data_item(item_id: &str, kind: ItemKind, json: &str) -> ItemStarted {
    item(item_id, kind, vec![data("", json)])
}

pub fn data(part_id: &str, json: &str) -> Part {
    Part::new(part_id, Content::Data(json.to_owned()))
}

/// The text of an item that has one part.
pub fn text(text: impl Into<String>) -> Part {
    Part::text("", text)
}

/// A call, or a fragment of one.
pub fn call(call_id: &str, name: &str, arguments: &str) -> Part {
    let call = ToolCall {
        call_id: fit::id(call_id),
        name: fit::id(name),
        arguments: arguments.to_owned(),
        arguments_complete: false,
    };
    Part::new("", Content::ToolCall(call))
}

/// The result of the call that the item `call_item_id` holds, followed by the files that came with it.
pub fn result(call_item_id: &str, result: ToolResult, files: Vec<Part>) -> ItemStarted {
    let parts = [Part::new("", Content::ToolResult(result))].into_iter().chain(files).collect();
    item(&format!("{call_item_id}:result"), ItemKind::ToolResult, numbered(parts))
}

pub fn output(call_id: &str, output: Output, is_error: bool) -> ToolResult {
    ToolResult { call_id: fit::id(call_id), output: Some(output), is_error }
}

/// The result of a call whose item has the call's id, from its text and files in any order.
pub fn result_of_parts(call_id: &str, parts: Vec<Part>, is_error: bool) -> ItemStarted {
    let (files, texts): (Vec<_>, Vec<_>) =
        parts.into_iter().partition(|part| matches!(part.content, Some(Content::Artifact(_))));
    result(call_id, output(call_id, Output::Text(joined(&texts)), is_error), files)
}

/// The parts of content that is a string, or a list of blocks that `part` can read.
pub fn parts(
    json: Option<&RawValue>,
    part: impl Fn(&RawValue) -> Result<Part, Fault>,
) -> Result<Vec<Part>, Fault> {
    match record::blocks(json)? {
        Blocks::Text(words) => Ok(vec![text(words)]),
        Blocks::List(blocks) => blocks.into_iter().map(part).collect(),
    }
}

/// The payloads of `parts`, a line apart.
pub fn joined(parts: &[Part]) -> String {
    parts.iter().map(Part::payload).collect::<Vec<_>>().join("\n")
}

/// An item for a call, under the call's own id.
pub fn call_item(call_id: &str, name: &str, arguments: &str) -> ItemStarted {
    item(call_id, ItemKind::ToolCall, vec![call(call_id, name, arguments)])
}

/// Gives each part after the first an id of its own.
pub fn numbered(mut parts: Vec<Part>) -> Vec<Part> {
    for (index, part) in parts.iter_mut().enumerate().skip(1) {
        part.part_id = index.to_string();
    }
    parts
}

/// A file by its URL. A `data:` URL gives the bytes themselves.
pub fn file(name: &str, media_type: &str, url: &str) -> Part {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((stated_type, base64)) if media_type.is_empty() => encoded_file(name, stated_type, base64),
        Some((_, base64)) => encoded_file(name, media_type, base64),
        None if url.len() <= URI_BYTES => artifact(name, media_type, Location::Uri(url.to_owned())),
        None => artifact(name, media_type, Location::Content(url.to_owned().into())),
    }
}

/// A file by its bytes in Base64. What does not decode is kept as it came.
pub fn encoded_file(name: &str, media_type: &str, base64: &str) -> Part {
    let bytes = BASE64_STANDARD.decode(base64).unwrap_or_else(|_| base64.into());
    artifact(name, media_type, Location::Content(bytes.into()))
}

fn artifact(name: &str, media_type: &str, location: Location) -> Part {
    let artifact = Artifact {
        name: fit::id(name),
        media_type: fit::id(media_type),
        location: Some(location),
        ..Artifact::default()
    };
    Part::new("", Content::Artifact(artifact))
}

pub fn error(code: &str, message: &str) -> Error {
    Error { code: code.to_owned(), message: message.to_owned(), detail: String::new() }
}

/// The `signature` of a block of thinking, or the data of one that is `redacted`.
pub fn anthropic(field: &str, value: &str) -> ProviderData {
    provider_data("anthropic", serde_json::json!({ field: value }).to_string())
}

/// A part of it would be of no use to the provider, so data that no event could hold is not replayed to any.
pub fn provider_data(provider: &str, mut json: String) -> ProviderData {
    if json.len() <= limits::EVENT_BYTES.max / 2 {
        return ProviderData { provider: provider.to_owned(), json };
    }
    fit::json(&mut json);
    ProviderData { provider: "omitted".to_owned(), json }
}
