//! OpenAI's Responses.

use serde_json::{Value, json};

use super::{Block, Speaker, named, openai_usage};
use crate::Reply;
use crate::reply::Content;

#[derive(Default)]
pub(super) struct Responses {
    output: Vec<Value>,
}

fn item_id(block: &Block) -> String {
    format!("item_{}", block.index)
}

fn item(block: &Block, is_done: bool) -> Value {
    let (id, text) = (item_id(block), &block.text);
    let status = if is_done { "completed" } else { "in_progress" };
    let parts = |kind: &str| if is_done { json!([{"type": kind, "text": text}]) } else { json!([]) };

    match &block.content {
        Content::Text => json!({
            "id": id, "type": "message", "role": "assistant", "status": status, "content": parts("output_text"),
        }),
        Content::Reasoning => json!({
            "id": id, "type": "reasoning", "summary": parts("summary_text"),
            "encrypted_content": is_done.then_some(Reply::SIGNATURE),
        }),
        Content::Call { id: call_id, name } => json!({
            "id": id, "type": "function_call", "status": status,
            "call_id": call_id, "name": name, "arguments": text,
        }),
    }
}

impl Speaker for Responses {
    fn begin(&mut self, _: &Reply) -> String {
        named("response.created", json!({"response": {"id": "resp_scripted", "status": "in_progress"}}))
    }

    fn open(&mut self, block: &Block) -> String {
        named("response.output_item.added", json!({"output_index": block.index, "item": item(block, false)}))
    }

    fn delta(&mut self, block: &Block, delta: &str) -> String {
        let name = match block.content {
            Content::Text => "response.output_text.delta",
            Content::Reasoning => "response.reasoning_summary_text.delta",
            Content::Call { .. } => "response.function_call_arguments.delta",
        };
        named(name, json!({"output_index": block.index, "item_id": item_id(block), "delta": delta}))
    }

    fn close(&mut self, block: &Block) -> String {
        let item = item(block, true);
        self.output.push(item.clone());
        named("response.output_item.done", json!({"output_index": block.index, "item": item}))
    }

    fn error(&mut self, message: &str) -> String {
        let error = json!({"code": "server_error", "message": message});
        named("response.failed", json!({"response": {"status": "failed", "error": error}}))
    }

    fn end(&mut self, reply: &Reply) -> String {
        let status = if reply.hits_length { "incomplete" } else { "completed" };
        let response = json!({
            "id": "resp_scripted", "object": "response", "status": status, "output": self.output,
            "incomplete_details": reply.hits_length.then(|| json!({"reason": "max_output_tokens"})),
            "usage": reply.usage.map(|usage| openai_usage(usage, "input", "output")),
        });
        named(&format!("response.{status}"), json!({"response": response}))
    }
}
