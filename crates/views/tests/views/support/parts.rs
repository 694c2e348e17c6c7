//! Short ways to write parts and their kin.

use serde_json::{Value, json};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{Artifact, Error, Part, ProviderData, ToolCall, ToolResult};

use super::OPAQUE;

/// The signature with which every PNG begins.
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

pub fn text(text: &str) -> Part {
    Part::text("text", text)
}

pub fn call(call_id: &str, name: &str, arguments: &str) -> Part {
    let (call_id, name, arguments) = (call_id.into(), name.into(), arguments.into());
    Part::new("call", Content::ToolCall(ToolCall { call_id, name, arguments, arguments_complete: false }))
}

pub fn result(call_id: &str, text: &str) -> Part {
    outcome(call_id, Some(Output::Text(text.into())), false)
}

pub fn outcome(call_id: &str, output: Option<Output>, is_error: bool) -> Part {
    Part::new("result", Content::ToolResult(ToolResult { call_id: call_id.into(), output, is_error }))
}

pub fn file(name: &str, media_type: &str, location: Location) -> Part {
    let (name, media_type, location) = (name.into(), media_type.into(), Some(location));
    Part::new("file", Content::Artifact(Artifact { name, media_type, location, ..Artifact::default() }))
}

pub fn image() -> Part {
    file("shot.png", "image/png", Location::Content(PNG.into()))
}

pub fn data(provider: &str, fields: Value) -> Option<ProviderData> {
    Some(ProviderData { provider: provider.into(), json: fields.to_string() })
}

/// Thinking as Anthropic signs it.
pub fn signed(thinking: &str) -> Part {
    let provider_data = data("anthropic", json!({ "signature": format!("{OPAQUE}-anthropic") }));
    Part { provider_data, ..text(thinking) }
}

/// A reasoning item as the Responses API gives it.
pub fn encrypted(id: &str) -> Option<ProviderData> {
    let content = format!("{OPAQUE}-openai-responses");
    data(
        "openai-responses",
        json!({ "id": id, "type": "reasoning", "summary": [], "encrypted_content": content }),
    )
}

/// Fields as servers of the Chat Completions protocol add them.
pub fn chat_extra(name: &str) -> Option<ProviderData> {
    data("openai-chat", json!({ name: format!("{OPAQUE}-openai-chat") }))
}

pub fn error(message: &str) -> Option<Error> {
    Some(Error { code: "boom".into(), message: message.into(), detail: String::new() })
}
