//! OpenAI's Chat Completions.

use serde_json::{Value, json};

use super::{Block, Speaker, openai_usage};
use crate::Reply;
use crate::reply::Content;

#[derive(Default)]
pub(super) struct Chat {
    calls: usize,
}

fn chunk(choices: Value, usage: Value) -> String {
    let chunk = json!({
        "id": "chatcmpl-scripted", "object": "chat.completion.chunk", "created": 0, "model": "scripted",
        "choices": choices, "usage": usage,
    });
    format!("data: {chunk}\n\n")
}

fn choice(delta: Value, finish_reason: Option<&str>) -> String {
    chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]), Value::Null)
}

impl Speaker for Chat {
    fn begin(&mut self, _: &Reply) -> String {
        choice(json!({"role": "assistant", "content": ""}), None)
    }

    fn open(&mut self, block: &Block) -> String {
        let Content::Call { id, name } = &block.content else { return String::new() };
        let function = json!({"name": name, "arguments": ""});
        let call = json!({"index": self.calls, "id": id, "type": "function", "function": function});
        choice(json!({"tool_calls": [call]}), None)
    }

    fn delta(&mut self, block: &Block, delta: &str) -> String {
        let delta = match block.content {
            Content::Text => json!({"content": delta}),
            Content::Reasoning => json!({"reasoning_content": delta}),
            Content::Call { .. } => {
                json!({"tool_calls": [{"index": self.calls, "function": {"arguments": delta}}]})
            }
        };
        choice(delta, None)
    }

    fn close(&mut self, block: &Block) -> String {
        self.calls += usize::from(matches!(block.content, Content::Call { .. }));
        String::new()
    }

    fn error(&mut self, message: &str) -> String {
        format!("data: {}\n\n", json!({"error": {"message": message, "type": "server_error"}}))
    }

    fn end(&mut self, reply: &Reply) -> String {
        let reason = match self.calls {
            _ if reply.hits_length => "length",
            0 => "stop",
            _ => "tool_calls",
        };
        let usage = reply.usage.map(|usage| chunk(json!([]), openai_usage(usage, "prompt", "completion")));
        choice(json!({}), Some(reason)) + &usage.unwrap_or_default() + "data: [DONE]\n\n"
    }
}
