//! Reading the frames of a response.

use serde_json::{Map, Value};

use super::calls::Calls;
use crate::providers::openai;
use crate::response::assembly::Assembly;
use crate::response::decoder::{Decoder, list, text};
use crate::response::{Finish, Kind};

/// Servers' names for reasoning. One that sends both sends the same text in each.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

#[derive(Default)]
pub(super) struct Chunks {
    text: Option<usize>,
    reasoning: Option<Reasoning>,
    calls: Calls,
}

/// An open block of reasoning, and what it takes to give it back to the server.
struct Reasoning {
    index: usize,
    field: Option<&'static str>,
    details: Vec<Value>,
}

impl Decoder for Chunks {
    fn frame(&mut self, frame: &Value, assembly: &mut Assembly) {
        let choice = &frame["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        self.add_reasoning(delta, assembly);

        self.add_content(&delta["content"], assembly);
        self.add_content(&delta["refusal"], assembly);
        assembly.has_refused |= text(&delta["refusal"]).is_some();

        for fragment in list(&delta["tool_calls"]) {
            self.close_reasoning(assembly);
            self.calls.add(fragment, assembly);
        }

        assembly.usage = openai::usage(&frame["usage"], "prompt", "completion").or(assembly.usage);
        if let Some(reason) = text(&choice["finish_reason"]) {
            assembly.finish = Some(finish(reason));
        }
        if frame.is_null() {
            assembly.finish.get_or_insert(Finish::Stop);
            assembly.is_over = true;
        }
        if assembly.finish.is_some() {
            self.close_reasoning(assembly);
            self.calls.finish(assembly);
        }
    }
}

impl Chunks {
    /// Content is a text, or, as Mistral sends it, a list of chunks.
    fn add_content(&mut self, content: &Value, assembly: &mut Assembly) {
        if let Some(words) = text(content) {
            self.close_reasoning(assembly);
            let index = *self.text.get_or_insert_with(|| assembly.start(Kind::Text));
            assembly.append(index, words);
        }

        for chunk in list(content) {
            let thoughts = list(&chunk["thinking"]).iter().map(|thought| &thought["text"]);
            for words in thoughts.chain([&chunk["thinking"]]).filter_map(text) {
                let index = self.open_reasoning(assembly).index;
                assembly.append(index, words);
            }
            for words in
                [chunk, &chunk["text"], &chunk["refusal"]].into_iter().filter(|words| words.is_string())
            {
                self.add_content(words, assembly);
            }
            assembly.has_refused |= chunk["type"] == "refusal";
        }
    }

    fn open_reasoning(&mut self, assembly: &mut Assembly) -> &mut Reasoning {
        self.reasoning.get_or_insert_with(|| Reasoning {
            index: assembly.start(Kind::Reasoning),
            field: None,
            details: Vec::new(),
        })
    }

    fn add_reasoning(&mut self, delta: &Value, assembly: &mut Assembly) {
        let words = REASONING_FIELDS.into_iter().find_map(|field| Some((field, text(&delta[field])?)));
        let details = list(&delta["reasoning_details"]);
        if words.is_none() && details.is_empty() {
            return;
        }

        let reasoning = self.open_reasoning(assembly);
        if let Some((field, words)) = words {
            reasoning.field = Some(field);
            assembly.append(reasoning.index, words);
        }
        for detail in details {
            add_detail(&mut reasoning.details, detail);
        }
    }

    fn close_reasoning(&mut self, assembly: &mut Assembly) {
        let Some(Reasoning { index, field, details }) = self.reasoning.take() else { return };

        let mut fields = Map::new();
        if let Some(field) = field {
            fields.insert(field.to_owned(), assembly.blocks()[index].text.clone().into());
        }
        if !details.is_empty() {
            fields.insert("reasoning_details".to_owned(), details.into());
        }
        assembly.set_item_data(index, &fields.into());
        assembly.close(index);
    }
}

/// Joins the fragments of OpenRouter's `reasoning_details`, whose signatures cover a whole text.
fn add_detail(details: &mut Vec<Value>, fragment: &Value) {
    let continues = |last: &&mut Value| {
        last["type"] == fragment["type"] && last["index"] == fragment["index"] && fragment["data"].is_null()
    };
    let (Some(Value::Object(last)), Some(fields)) =
        (details.last_mut().filter(continues), fragment.as_object())
    else {
        return details.push(fragment.clone());
    };

    for (name, value) in fields {
        match (last.entry(name).or_insert(Value::Null), text(value)) {
            (Value::String(whole), Some(more)) if name == "text" || name == "summary" => whole.push_str(more),
            (field, Some(_)) => *field = value.clone(),
            (_, None) => {}
        }
    }
}

fn finish(reason: &str) -> Finish {
    match reason.to_ascii_lowercase().as_str() {
        "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn" => Finish::Stop,
        "length" | "max_tokens" | "model_length" => Finish::Length,
        "content_filter" => Finish::Refused,
        other => Finish::Other(other.to_owned()),
    }
}
