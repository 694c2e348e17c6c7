//! Reading the frames of a response.

use serde_json::{Map, Value};

use crate::providers::openai;
use crate::response::assembly::Assembly;
use crate::response::decoder::{Decoder, list, text};
use crate::response::{Finish, Kind};

const PARAGRAPH_BREAK: &str = "\n\n";

/// The output items so far.
#[derive(Default)]
pub(super) struct Items(Vec<Item>);

struct Item {
    /// Its id. llama.cpp gives a call none, and goes by the call id.
    key: Option<String>,
    output_index: Option<u64>,
    block: usize,
}

impl Decoder for Items {
    fn frame(&mut self, frame: &Value, assembly: &mut Assembly) {
        let item = &frame["item"];
        let output_index = frame["output_index"].as_u64();
        let known = self.find(text(&frame["item_id"]).or(key(item)), output_index);
        assembly.has_refused |= frame["type"] == "response.refusal.delta";

        match (frame["type"].as_str().unwrap_or_default().trim_start_matches("response."), known) {
            ("output_item.added", _) => drop(self.start(item, output_index, assembly)),
            ("output_item.done", _) => self.complete(item, known, assembly),
            ("reasoning_summary_part.added", Some(block)) if frame["summary_index"].as_u64() > Some(0) => {
                assembly.append(block, PARAGRAPH_BREAK);
            }
            (
                "output_text.delta"
                | "refusal.delta"
                | "reasoning_text.delta"
                | "reasoning_summary_text.delta"
                | "function_call_arguments.delta",
                Some(block),
            ) => assembly.append(block, text(&frame["delta"]).unwrap_or_default()),
            ("completed" | "incomplete" | "failed", _) => self.end(&frame["response"], assembly),
            _ if frame["object"] == "response" => self.end(frame, assembly),
            _ => {}
        }
    }
}

impl Items {
    fn find(&self, key: Option<&str>, output_index: Option<u64>) -> Option<usize> {
        let by_key = self.0.iter().rfind(|item| key.is_some() && item.key.as_deref() == key);
        let by_index =
            || self.0.iter().rfind(|item| output_index.is_some() && item.output_index == output_index);
        by_key.or_else(by_index).map(|item| item.block)
    }

    /// Starts a block, unless the item is of a kind that only the provider's own tools make.
    fn start(&mut self, item: &Value, output_index: Option<u64>, assembly: &mut Assembly) -> Option<usize> {
        let block = match item["type"].as_str()? {
            "message" => assembly.start(Kind::Text),
            "reasoning" => assembly.start(Kind::Reasoning),
            "function_call" => assembly.start_call(text(&item["call_id"]), text(&item["name"])),
            _ => return None,
        };
        self.0.push(Item { key: key(item).map(str::to_owned), output_index, block });
        Some(block)
    }

    fn complete(&mut self, item: &Value, known: Option<usize>, assembly: &mut Assembly) {
        let Some(block) = known.or_else(|| self.start(item, None, assembly)) else { return };
        assembly.settle(block, &whole_text(item));
        assembly.has_refused |= list(&item["content"]).iter().any(|part| part["type"] == "refusal");

        // Reasoning goes back whole. What follows it goes back with its id, by which the API pairs the two.
        let labels: Map<_, _> = ["id", "phase"]
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), text(&item[name])?.into())))
            .collect();
        if item["type"] == "reasoning" {
            assembly.set_item_data(block, item);
        } else if !labels.is_empty() {
            assembly.set_item_data(block, &labels.into());
        }
        assembly.close(block);
    }

    fn end(&mut self, response: &Value, assembly: &mut Assembly) {
        if self.0.is_empty() {
            list(&response["output"]).iter().for_each(|item| self.complete(item, None, assembly));
        }

        let reason = text(&response["incomplete_details"]["reason"]).or(text(&response["status"]));
        assembly.finish = Some(match reason {
            Some("completed") | None => Finish::Stop,
            Some("max_output_tokens") => Finish::Length,
            Some("content_filter") => Finish::Refused,
            Some(other) => Finish::Other(other.to_owned()),
        });
        assembly.usage = openai::usage(&response["usage"], "input", "output");
        assembly.is_over = true;
    }
}

fn key(item: &Value) -> Option<&str> {
    text(&item["id"]).or(text(&item["call_id"]))
}

fn whole_text(item: &Value) -> String {
    let texts = |name: &str| -> Vec<_> {
        list(&item[name]).iter().filter_map(|part| text(&part["text"]).or(text(&part["refusal"]))).collect()
    };
    match text(&item["arguments"]) {
        Some(arguments) => arguments.to_owned(),
        None => texts("content").concat() + &texts("summary").join(PARAGRAPH_BREAK),
    }
}
