//! ksadk's records. Each is one flat object: the envelope, and the fields of its event type.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::record::parse;

#[derive(Deserialize)]
pub struct Envelope<'a> {
    pub event_id: String,
    /// Seconds since 1970.
    pub timestamp: Option<f64>,
    pub run_id: String,
    pub scope_id: String,
    pub parent_scope_id: Option<String>,
    #[serde(borrow)]
    pub source: Source<'a>,
}

#[derive(Deserialize)]
pub struct Source<'a> {
    pub framework: String,
    pub protocol: Option<String>,
    pub native_event_id: Option<String>,
    pub native_cursor: Option<String>,
    pub native_run_id: Option<String>,
    pub native_item_id: Option<String>,
    #[serde(borrow)]
    pub metadata: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct RunFields {
    pub progress: Option<f64>,
    pub message: Option<String>,
    pub reason: Option<String>,
    pub interaction_id: Option<String>,
    pub continuation_id: Option<String>,
    #[serde(default)]
    pub output_refs: Vec<OutputRef>,
    pub error: Option<Error>,
}

#[derive(Deserialize)]
pub struct OutputRef {
    pub scope_id: String,
    pub item_id: String,
    pub part_id: Option<String>,
}

#[derive(Deserialize)]
pub struct Error {
    pub code: String,
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub struct ItemFields<'a> {
    pub item_id: String,
    pub item_kind: String,
    pub phase: Option<String>,
    pub op: Option<Operation>,
    #[serde(borrow)]
    pub initial: Option<Snapshot<'a>>,
    pub update: Option<Part<'a>>,
    pub snapshot: Option<Snapshot<'a>>,
    pub error: Option<Error>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Append,
    Replace,
}

#[derive(Deserialize)]
pub struct Snapshot<'a> {
    #[serde(borrow)]
    pub parts: Vec<Part<'a>>,
}

#[derive(Deserialize)]
pub struct Part<'a> {
    pub content_type: ContentType,
    pub part_id: String,
    pub text: Option<String>,
    #[serde(borrow)]
    pub value: Option<&'a RawValue>,
    pub call_id: Option<String>,
    pub name: Option<String>,
    pub arguments: Option<&'a RawValue>,
    pub result: Option<&'a RawValue>,
    pub is_error: Option<bool>,
    pub artifact_id: Option<String>,
    pub mime_type: Option<String>,
    pub uri: Option<String>,
    pub data: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContentType {
    Text,
    Json,
    ToolCall,
    ToolResult,
    Artifact,
    Data,
}

#[derive(Deserialize)]
pub struct InteractionFields<'a> {
    pub interaction_id: String,
    pub interaction_kind: InteractionKind,
    #[serde(borrow)]
    pub request: Option<Request<'a>>,
    pub response: Option<Response<'a>>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum InteractionKind {
    Approval,
    StructuredInput,
}

#[derive(Deserialize)]
pub struct Request<'a> {
    pub request_type: InteractionKind,
    pub call_id: Option<String>,
    pub kind: Option<String>,
    pub prompt: Option<String>,
    #[serde(borrow)]
    pub detail: Option<&'a RawValue>,
    pub schema: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Response<'a> {
    pub response_type: InteractionKind,
    pub decision: Option<String>,
    #[serde(borrow)]
    pub data: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct ContinuationFields<'a> {
    pub continuation_id: String,
    pub continuation_kind: String,
    pub resumable: Option<bool>,
    #[serde(borrow, rename = "ref")]
    pub reference: Option<&'a RawValue>,
    pub resume_attempt_id: Option<String>,
}

#[derive(Deserialize)]
pub struct CompactionFields {
    pub trigger: String,
}

#[derive(Deserialize)]
pub struct UsageFields {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub mode: Option<UsageMode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UsageMode {
    Delta,
    Cumulative,
    Snapshot,
}

/// The agent's name and the call that began it, from the status item that opens a managed scope.
pub fn managed_scope(record: &str) -> Option<(String, String)> {
    let data = parse::<ItemFields>(record).ok()?.initial?.parts.first()?.data?;
    let status: serde_json::Value = parse(data.get()).ok()?;
    let text = |pointer| Some(status.pointer(pointer)?.as_str()?.to_owned());

    (status["schema"] == "execution.scope/v1")
        .then(|| (text("/agent/name").unwrap_or_default(), text("/trigger_ref/call_id").unwrap_or_default()))
}
