//! Making parts, and reaching their payload whatever their kind.

use crate::v1::Part;
use crate::v1::part::Content;
use crate::v1::tool_result::Output;

impl Part {
    /// A part that holds `content`.
    pub fn new(part_id: impl Into<String>, content: Content) -> Part {
        Part { part_id: part_id.into(), content: Some(content), ..Part::default() }
    }

    /// A part that holds text.
    pub fn text(part_id: impl Into<String>, text: impl Into<String>) -> Part {
        Part::new(part_id, Content::Text(text.into()))
    }

    /// The part's one long string: its text, JSON, arguments, result or artifact data.
    pub fn payload(&self) -> &str {
        match &self.content {
            Some(Content::Text(text) | Content::Json(text) | Content::Data(text)) => text,
            Some(Content::ToolCall(call)) => &call.arguments,
            Some(Content::Artifact(artifact)) => &artifact.data,
            Some(Content::ToolResult(result)) => match &result.output {
                Some(Output::Text(text) | Output::Json(text)) => text,
                None => "",
            },
            None => "",
        }
    }

    /// The payload, unless the part has no place for one.
    pub fn payload_mut(&mut self) -> Option<&mut String> {
        match self.content.as_mut()? {
            Content::Text(text) | Content::Json(text) | Content::Data(text) => Some(text),
            Content::ToolCall(call) => Some(&mut call.arguments),
            Content::Artifact(artifact) => Some(&mut artifact.data),
            Content::ToolResult(result) => match result.output.as_mut()? {
                Output::Text(text) | Output::Json(text) => Some(text),
            },
        }
    }

    /// Whether the payload must be valid JSON. A call's arguments need not be.
    pub fn payload_is_json(&self) -> bool {
        match &self.content {
            Some(Content::Json(_) | Content::Data(_)) => true,
            Some(Content::Artifact(artifact)) => !artifact.data.is_empty(),
            Some(Content::ToolResult(result)) => matches!(result.output, Some(Output::Json(_))),
            Some(Content::Text(_) | Content::ToolCall(_)) | None => false,
        }
    }
}

impl Content {
    /// The name of this kind of part, as the contract spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Content::Text(_) => "text",
            Content::Json(_) => "json",
            Content::ToolCall(_) => "tool_call",
            Content::ToolResult(_) => "tool_result",
            Content::Artifact(_) => "artifact",
            Content::Data(_) => "data",
        }
    }
}
