//! The log's fields as the JSON values and words that formats embed.

use serde::Serialize;
use serde_json::{Value, json};
use turnlog_core::json::mend_surrogates;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{Artifact, Decision, ToolResult};

/// Nothing is `null`, and text that is no JSON, such as arguments that were cut off, is a string.
pub(crate) fn parse(json: &str) -> Value {
    if json.is_empty() {
        return Value::Null;
    }
    serde_json::from_str(&mend_surrogates(json)).unwrap_or_else(|_| json.into())
}

/// A call with no arguments has an empty object of them.
pub(crate) fn arguments(json: &str) -> Value {
    if json.is_empty() { json!({}) } else { parse(json) }
}

pub(crate) fn output(result: &ToolResult) -> Value {
    match &result.output {
        Some(Output::Text(text)) => text.as_str().into(),
        Some(Output::Json(json)) => parse(json),
        None => Value::Null,
    }
}

pub(crate) fn output_text(result: &ToolResult) -> &str {
    result.output.as_ref().map_or("", |(Output::Text(text) | Output::Json(text))| text)
}

/// Where a file can be fetched. A blob's address is relative to the server.
pub(crate) fn address(artifact: &Artifact) -> Option<String> {
    match artifact.location.as_ref()? {
        Location::BlobId(blob_id) => Some(format!("/v1/blobs/{blob_id}")),
        Location::Uri(uri) => Some(uri.clone()),
        Location::Content(_) => None,
    }
}

pub(crate) fn decision(decision: Decision) -> String {
    enum_word(decision.as_str_name(), "DECISION_")
}

/// `tool_call` for `ITEM_KIND_TOOL_CALL`.
pub(crate) fn enum_word(name: &str, prefix: &str) -> String {
    name.trim_start_matches(prefix).to_lowercase()
}

/// The contract's empty string is other protocols' absent field.
pub(crate) fn stated(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// An object without its null fields. Deeper ones stay, since they are the user's.
pub(crate) fn present(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// An object with the fields of another added.
pub(crate) fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}

/// A value as JSON, which for a message of the contract is one line of proto3 JSON.
///
/// An enum value from a newer release cannot be printed. The line then says so, and the stream goes on.
pub(crate) fn to_json(message: &impl Serialize) -> String {
    serde_json::to_string(message).unwrap_or_else(unprintable)
}

pub(crate) fn unprintable(error: impl std::fmt::Display) -> String {
    json!({ "unprintable": error.to_string() }).to_string()
}
