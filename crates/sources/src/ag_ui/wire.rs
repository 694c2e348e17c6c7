//! AG-UI's events and messages.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_proto::v1;

use crate::usage;

/// The fields of all the types of event that are read. No two types give one name different shapes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event<'a> {
    pub timestamp: Option<f64>,
    pub thread_id: Option<String>,
    pub run_id: Option<String>,
    pub subagent_run_id: Option<String>,
    pub parent_subagent_run_id: Option<String>,
    pub parent_tool_call_id: Option<String>,
    pub message_id: Option<String>,
    pub tool_call_id: Option<String>,
    pub tool_call_name: Option<String>,
    pub role: Option<String>,
    #[serde(alias = "stepName")]
    pub name: Option<String>,
    pub message: Option<String>,
    pub code: Option<String>,
    /// Text, or a JSON Patch.
    #[serde(borrow, alias = "patch")]
    pub delta: Option<&'a RawValue>,
    #[serde(alias = "snapshot", alias = "value")]
    pub content: Option<&'a RawValue>,
    pub result: Option<&'a RawValue>,
    pub replace: Option<bool>,
    pub input: Option<Input<'a>>,
    pub messages: Option<Vec<Message<'a>>>,
    pub outcome: Option<Outcome<'a>>,
    pub usage: Option<Vec<Usage>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input<'a> {
    #[serde(borrow)]
    pub messages: Vec<Message<'a>>,
    pub resume: Option<Vec<Resume<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resume<'a> {
    pub interrupt_id: String,
    pub status: String,
    #[serde(borrow)]
    pub payload: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    pub id: String,
    pub role: String,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    pub tool_calls: Option<Vec<ToolCall>>,
    pub tool_call_id: Option<String>,
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub function: Function,
}

#[derive(Deserialize)]
pub struct Function {
    pub name: String,
    pub arguments: String,
}

#[derive(Deserialize)]
pub struct ContentPart {
    pub text: Option<String>,
    pub source: Option<PartSource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartSource {
    #[serde(rename = "type")]
    pub kind: String,
    pub value: String,
    pub mime_type: Option<String>,
}

#[derive(Deserialize)]
pub struct Outcome<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(borrow, default)]
    pub interrupts: Vec<Interrupt<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Interrupt<'a> {
    pub id: String,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub tool_call_id: Option<String>,
    #[serde(borrow)]
    pub response_schema: Option<&'a RawValue>,
    pub metadata: Option<&'a RawValue>,
}

/// Input includes the cache, and output includes the reasoning.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub model: Option<String>,
    input_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

impl Usage {
    pub fn disjoint(&self) -> v1::Usage {
        usage::disjoint(v1::Usage {
            input_tokens: self.input_tokens.unwrap_or_default(),
            cache_read_tokens: self.cached_input_tokens.unwrap_or_default(),
            cache_write_tokens: self.cache_write_input_tokens.unwrap_or_default(),
            output_tokens: self.output_tokens.unwrap_or_default(),
            reasoning_tokens: self.reasoning_tokens.unwrap_or_default(),
            ..v1::Usage::default()
        })
    }
}
