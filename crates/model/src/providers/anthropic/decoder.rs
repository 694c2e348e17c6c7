//! Reading the frames of a response.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnlog_proto::v1::Usage;

use crate::response::assembly::Assembly;
use crate::response::decoder::{Decoder, list, text};
use crate::response::{Finish, Kind};

/// The open blocks, by the server's index.
#[derive(Default)]
pub(super) struct Blocks(BTreeMap<Option<u64>, Open>);

struct Open {
    block: usize,
    signature: String,
}

impl Decoder for Blocks {
    fn frame(&mut self, frame: &Value, assembly: &mut Assembly) {
        let index = frame["index"].as_u64();

        match frame["type"].as_str().unwrap_or_default() {
            "message_start" => add_usage(&frame["message"]["usage"], assembly),
            "content_block_start" => {
                self.0.extend(Open::start(&frame["content_block"], assembly).map(|open| (index, open)));
            }
            "content_block_delta" => {
                if let Some(open) = self.0.get_mut(&index) {
                    open.add(&frame["delta"], assembly);
                }
            }
            "content_block_stop" => self.0.remove(&index).into_iter().for_each(|open| open.stop(assembly)),
            "message_delta" => end(&frame["delta"], &frame["usage"], assembly),
            "message_stop" => {
                assembly.finish.get_or_insert(Finish::Stop);
                assembly.is_over = true;
            }
            "message" => {
                for content in list(&frame["content"]) {
                    Open::start(content, assembly).into_iter().for_each(|open| open.stop(assembly));
                }
                end(frame, &frame["usage"], assembly);
            }
            _ => {}
        }
    }
}

impl Open {
    /// Starts a block, unless it is of a kind that only the provider's own tools make.
    fn start(content: &Value, assembly: &mut Assembly) -> Option<Self> {
        let block = match content["type"].as_str()? {
            "text" => assembly.start(Kind::Text),
            "thinking" | "redacted_thinking" => assembly.start(Kind::Reasoning),
            "tool_use" => assembly.start_call(text(&content["id"]), text(&content["name"])),
            _ => return None,
        };

        if let Some(data) = text(&content["data"]) {
            assembly.set_part_data(block, &json!({"redacted": data}));
        }
        // A streamed call starts with an empty input, which only holds a place.
        if content["input"].as_object().is_some_and(|input| !input.is_empty()) {
            assembly.append(block, &content["input"].to_string());
        }

        let mut open = Self { block, signature: String::new() };
        open.add(content, assembly);
        Some(open)
    }

    fn add(&mut self, delta: &Value, assembly: &mut Assembly) {
        if let Some(more) =
            ["text", "thinking", "partial_json"].into_iter().find_map(|name| text(&delta[name]))
        {
            assembly.append(self.block, more);
        }
        self.signature += text(&delta["signature"]).unwrap_or_default();
    }

    fn stop(self, assembly: &mut Assembly) {
        if !self.signature.is_empty() {
            assembly.set_part_data(self.block, &json!({"signature": self.signature}));
        }
        assembly.close(self.block);
    }
}

fn end(message: &Value, usage: &Value, assembly: &mut Assembly) {
    add_usage(usage, assembly);
    if let Some(reason) = text(&message["stop_reason"]) {
        assembly.finish = Some(match reason {
            "end_turn" | "tool_use" | "stop_sequence" => Finish::Stop,
            "max_tokens" | "model_context_window_exceeded" => Finish::Length,
            "refusal" => Finish::Barred(message["stop_details"].clone()),
            other => Finish::Other(other.to_owned()),
        });
    }
}

/// Each count is a running total, and a report may leave out those that have not changed.
fn add_usage(report: &Value, assembly: &mut Assembly) {
    if !report.is_object() {
        return;
    }

    let usage = assembly.usage.get_or_insert_with(Usage::default);
    for (name, bucket) in [
        ("input_tokens", &mut usage.input_tokens),
        ("cache_read_input_tokens", &mut usage.cache_read_tokens),
        ("cache_creation_input_tokens", &mut usage.cache_write_tokens),
    ] {
        *bucket = report[name].as_u64().unwrap_or(0).max(*bucket);
    }

    if let Some(generated) = report["output_tokens"].as_u64() {
        let thinking = report["output_tokens_details"]["thinking_tokens"].as_u64();
        usage.reasoning_tokens = thinking.unwrap_or(0).min(generated);
        usage.output_tokens = generated - usage.reasoning_tokens;
    }
}
