//! Codex: `codex exec --json`, and the rollouts under `~/.codex/sessions`.

mod compaction;
mod exec;
mod legacy;
mod response;
mod rollout;
mod totals;

use serde::Deserialize;
use turnlog_proto::v1::{self, Error};

use crate::adapter::Adapter;
use crate::record::{Tag, has_fields, parse};
use crate::{content, usage};

/// Only the first record of either form names the thread, but a later one shows whose the input is.
pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    if legacy::is_header(record) {
        return Some(Box::new(legacy::Legacy::default()));
    }
    match parse::<Tag>(record).ok()?.kind.as_str() {
        "thread.started" | "turn.started" | "turn.completed" | "turn.failed" => {
            Some(Box::new(exec::Exec::default()))
        }
        "session_meta" => Some(Box::new(rollout::Rollout::default())),
        "item.started" | "item.completed" if has_fields(record, &["item"]) => {
            Some(Box::new(exec::Exec::default()))
        }
        "turn_context" | "response_item" | "event_msg" if has_fields(record, &["payload"]) => {
            Some(Box::new(rollout::Rollout::default()))
        }
        _ => None,
    }
}

/// Input includes the cache, and output includes the reasoning.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
    reasoning_output_tokens: u64,
}

impl Usage {
    fn disjoint(&self) -> v1::Usage {
        usage::disjoint(v1::Usage {
            input_tokens: self.input_tokens,
            cache_read_tokens: self.cached_input_tokens,
            cache_write_tokens: self.cache_write_input_tokens,
            output_tokens: self.output_tokens,
            reasoning_tokens: self.reasoning_output_tokens,
            ..v1::Usage::default()
        })
    }
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

/// Codex's message is often the provider's whole body, with the words for people inside.
fn error(message: &str) -> Error {
    let body: serde_json::Value = parse(message).unwrap_or_default();
    let field = |name: &str| body["error"][name].as_str();
    content::error(
        field("code").or(field("type")).unwrap_or("codex_error"),
        field("message").unwrap_or(message),
    )
}
