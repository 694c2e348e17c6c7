//! Anthropic's Messages.

use serde_json::{Value, json};

use super::{Block, Speaker, named};
use crate::Reply;
use crate::reply::Content;

#[derive(Default)]
pub(super) struct Messages {
    has_calls: bool,
}

fn block_delta(block: &Block, delta: Value) -> String {
    named("content_block_delta", json!({"index": block.index, "delta": delta}))
}

impl Speaker for Messages {
    fn begin(&mut self, reply: &Reply) -> String {
        let usage = reply.usage.map(|usage| {
            json!({
                "input_tokens": usage.input_tokens,
                "cache_read_input_tokens": usage.cache_read_tokens,
                "cache_creation_input_tokens": usage.cache_write_tokens,
                "output_tokens": 1,
            })
        });
        let message = json!({
            "id": "msg_scripted", "type": "message", "role": "assistant", "model": "scripted",
            "content": [], "usage": usage,
        });
        named("message_start", json!({"message": message})) + &named("ping", json!({}))
    }

    fn open(&mut self, block: &Block) -> String {
        let content = match &block.content {
            Content::Text => json!({"type": "text", "text": ""}),
            Content::Reasoning => json!({"type": "thinking", "thinking": "", "signature": ""}),
            Content::Call { id, name } => {
                self.has_calls = true;
                json!({"type": "tool_use", "id": id, "name": name, "input": {}})
            }
        };
        named("content_block_start", json!({"index": block.index, "content_block": content}))
    }

    fn delta(&mut self, block: &Block, delta: &str) -> String {
        let delta = match block.content {
            Content::Text => json!({"type": "text_delta", "text": delta}),
            Content::Reasoning => json!({"type": "thinking_delta", "thinking": delta}),
            Content::Call { .. } => json!({"type": "input_json_delta", "partial_json": delta}),
        };
        block_delta(block, delta)
    }

    fn close(&mut self, block: &Block) -> String {
        let signature = (block.content == Content::Reasoning)
            .then(|| block_delta(block, json!({"type": "signature_delta", "signature": Reply::SIGNATURE})));
        signature.unwrap_or_default() + &named("content_block_stop", json!({"index": block.index}))
    }

    fn error(&mut self, message: &str) -> String {
        named("error", json!({"error": {"type": "api_error", "message": message}}))
    }

    fn end(&mut self, reply: &Reply) -> String {
        let reason = match self.has_calls {
            _ if reply.hits_length => "max_tokens",
            true => "tool_use",
            false => "end_turn",
        };
        let usage = reply.usage.map(|usage| {
            json!({
                "output_tokens": usage.output_tokens + usage.reasoning_tokens,
                "output_tokens_details": {"thinking_tokens": usage.reasoning_tokens},
            })
        });
        named("message_delta", json!({"delta": {"stop_reason": reason}, "usage": usage}))
            + &named("message_stop", json!({}))
    }
}
