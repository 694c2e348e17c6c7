//! opencode's sessions, messages and parts, as far as Turnlog reads them.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::catalog;
use turnlog_proto::v1;

use crate::content;
use crate::run::{Ending, UsageOrigin, Writer};

#[derive(Deserialize)]
pub struct SessionInfo {
    pub id: String,
    #[serde(rename = "parentID")]
    pub parent_id: Option<String>,
    pub title: Option<String>,
    pub agent: Option<String>,
    #[serde(default)]
    pub time: Times,
    pub revert: Option<Revert>,
}

/// Where the user has undone a session to. The messages from there on stay until the next prompt removes them.
#[derive(Clone, Deserialize)]
pub struct Revert {
    #[serde(rename = "messageID")]
    pub message_id: String,
    #[serde(rename = "partID")]
    pub part_id: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Message {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session_id: String,
    pub role: String,
    /// The user message that an assistant message answers.
    #[serde(rename = "parentID")]
    pub parent_id: Option<String>,
    #[serde(rename = "modelID")]
    pub model_id: Option<String>,
    #[serde(default)]
    pub time: Times,
    pub finish: Option<String>,
    pub error: Option<Error>,
    /// `true` on the assistant message of a compaction, and an object of diffs on a user message.
    pub summary: Option<Box<RawValue>>,
}

/// Milliseconds since 1970.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Times {
    #[serde(alias = "created")]
    pub start: Option<i64>,
    #[serde(alias = "completed")]
    pub end: Option<i64>,
}

/// What every part has. The rest depends on its type.
#[derive(Deserialize)]
pub struct Part {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session_id: String,
    #[serde(rename = "messageID")]
    pub message_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub time: Option<Times>,
}

#[derive(Deserialize)]
pub struct Text<'a> {
    #[serde(alias = "prompt")]
    pub text: String,
    #[serde(default)]
    pub synthetic: bool,
    /// Shown to the user, and never sent to the model.
    #[serde(default)]
    pub ignored: bool,
    #[serde(borrow)]
    pub metadata: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct File {
    pub url: String,
    pub mime: Option<String>,
    pub filename: Option<String>,
}

#[derive(Deserialize)]
pub struct Tool<'a> {
    pub tool: String,
    #[serde(rename = "callID")]
    pub call_id: String,
    #[serde(borrow)]
    pub state: ToolState<'a>,
}

#[derive(Deserialize)]
pub struct ToolState<'a> {
    pub status: ToolStatus,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(alias = "error")]
    pub output: Option<String>,
    /// Each tool has its own fields here.
    pub metadata: Option<&'a RawValue>,
    #[serde(default)]
    pub time: Times,
    pub attachments: Option<Vec<File>>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum ToolStatus {
    Pending,
    Running,
    Completed,
    Error,
}

#[derive(Deserialize)]
pub struct StepFinish {
    pub reason: Option<String>,
    pub tokens: Tokens,
    pub cost: Option<f64>,
}

/// These buckets are disjoint, like Turnlog's. Some providers make opencode's subtraction go below zero.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    total: Option<f64>,
    input: f64,
    output: f64,
    reasoning: f64,
    cache: Cache,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: f64,
    write: f64,
}

impl StepFinish {
    /// Reports the usage of a message that began at `created_ms`. In a fork it has other ids, and the same time.
    pub fn report(
        &self,
        name: &str,
        message_id: &str,
        model: &str,
        created_ms: Option<i64>,
        writer: &mut Writer,
    ) {
        let mut usage = self.usage();
        // Zero is also what opencode writes for a model that it has no prices for.
        if usage.cost_usd == Some(0.0) && catalog::describe(model, None).is_some() {
            usage.cost_usd = None;
        }

        let (prompt_tokens, generated_tokens) = (usage.prompt_tokens(), usage.generated_tokens());
        let identity = created_ms
            .map(|time_ms| format!("opencode {time_ms} {model} {prompt_tokens} {generated_tokens}"));
        writer.report_usage(
            name,
            model,
            UsageOrigin { request_id: message_id, identity: identity.as_deref(), count: 0 },
            usage,
        );
    }

    pub fn usage(&self) -> v1::Usage {
        let Tokens { total, input, output, reasoning, ref cache } = self.tokens;
        // Some releases leave the reasoning in the output, which shows in their total.
        let has_reasoning_twice =
            total == Some(input + output + cache.read + cache.write) && reasoning <= output;

        v1::Usage {
            input_tokens: input as u64,
            cache_read_tokens: cache.read as u64,
            cache_write_tokens: cache.write as u64,
            output_tokens: if has_reasoning_twice { output - reasoning } else { output } as u64,
            reasoning_tokens: reasoning as u64,
            cost_usd: self.cost,
            cost_estimated: false,
        }
    }
}

/// The provider's headers, body and address are left out, since they can hold secrets.
#[derive(Clone, Deserialize)]
pub struct Error {
    name: String,
    #[serde(default)]
    data: ErrorData,
}

#[derive(Clone, Default, Deserialize)]
struct ErrorData {
    message: Option<String>,
    #[serde(rename = "statusCode")]
    status_code: Option<u16>,
}

impl Error {
    pub fn is_abort(&self) -> bool {
        self.name == "MessageAbortedError"
    }

    pub fn to_error(&self) -> v1::Error {
        let detail = self.data.status_code.map(|status| format!(r#"{{"status_code":{status}}}"#));
        let message = self.data.message.as_deref().unwrap_or_default();
        v1::Error { detail: detail.unwrap_or_default(), ..content::error(&self.name, message) }
    }

    pub fn to_ending(&self) -> Ending {
        if self.is_abort() { Ending::Canceled("aborted".into()) } else { Ending::Failed(self.to_error()) }
    }
}
