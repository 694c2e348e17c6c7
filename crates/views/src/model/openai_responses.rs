//! The `input` of OpenAI's Responses API.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use turnlog_proto::v1::ProviderData;

use super::calls::CallIds;
use super::conversation::{Call, Conversation, Output, Speech};
use super::files::Input;
use super::{Export, fields_for, text_field};
use crate::events::to_json;
use crate::registry::{Format, JSON};

/// The name of this format, and of the provider whose data it replays.
pub const PROVIDER: &str = "openai-responses";

const MAX_CALL_ID_LENGTH: usize = 64;

pub(crate) static FORMAT: Format = Format {
    name: PROVIDER,
    version: 1,
    summary: "Model history: the `input` of a Responses request",
    media_type: JSON,
    live: false,
    stateless: false,
    inline_artifacts: true,
    promises: &[
        "type",
        "role",
        "content",
        "call_id",
        "name",
        "arguments",
        "output",
        "id",
        "summary",
        "encrypted_content",
    ],
    new_view: |_| Export::boxed(|conversation| to_json(&input(conversation))),
};

/// The conversation as the `input` of a request.
pub fn input(conversation: &Conversation) -> Vec<Value> {
    let mut writer = Writer {
        items: Vec::new(),
        call_ids: CallIds::new(|id| id.len() <= MAX_CALL_ID_LENGTH),
        item_ids: BTreeSet::new(),
        has_reasoned: false,
    };

    let system = conversation.system();
    if !system.is_empty() {
        writer.items.push(message("system", content(&[Input::Text(system.into())])));
    }
    for speech in conversation.speeches() {
        match speech {
            Speech::User(inputs) => writer.items.push(message("user", content(&inputs))),
            Speech::Assistant(outputs) => writer.add_response(outputs),
        }
    }
    writer.items
}

struct Writer {
    items: Vec<Value>,
    call_ids: CallIds,
    /// The API refuses an item's id that comes twice.
    item_ids: BTreeSet<String>,
    /// A reasoning item of the current response has been written.
    has_reasoned: bool,
}

impl Writer {
    fn add_response(&mut self, outputs: &[Output]) {
        self.has_reasoned = false;
        let mut results = Vec::new();

        for output in outputs {
            match output {
                Output::Reasoning { provider_data, .. } => self.add_reasoning(provider_data),
                Output::Text { .. } if !output.is_said() => {}
                Output::Text { text, provider_data } => self.add_text(text, provider_data.as_ref()),
                Output::Call(call) => {
                    let call_id = self.call_ids.assign(call);
                    self.add_call(&call_id, call);
                    results.push(result(&call_id, call));
                }
            }
        }
        self.items.append(&mut results);
    }

    fn add_reasoning(&mut self, data: &ProviderData) {
        let Some(mut item) = fields_for(PROVIDER, Some(data)) else { return };
        let is_reasoning = match item.get("type") {
            Some(kind) => kind == "reasoning",
            None => item.contains_key("summary") || item.contains_key("encrypted_content"),
        };

        if is_reasoning && self.claim_id(&item).is_some() {
            item.entry("type").or_insert("reasoning".into());
            item.entry("summary").or_insert(json!([]));
            self.items.push(item.into());
            self.has_reasoned = true;
        }
    }

    fn add_text(&mut self, text: &str, data: Option<&ProviderData>) {
        let native = fields_for(PROVIDER, data).unwrap_or_default();
        let mut item = message("assistant", text.into());

        if let Some(id) = self.paired_id(&native) {
            item["content"] = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
            item["id"] = id.into();
            item["status"] = "completed".into();
        }
        if let Some(phase) = text_field(&native, "phase") {
            item["phase"] = phase.into();
        }
        self.items.push(item);
    }

    fn add_call(&mut self, call_id: &str, call: &Call) {
        let native = fields_for(PROVIDER, call.provider_data.as_ref()).unwrap_or_default();
        let mut item = json!({
            "type": "function_call",
            "call_id": call_id,
            "name": call.valid_name(),
            "arguments": call.valid_arguments().get(),
        });

        // The id of another kind of call, such as a custom tool's, is refused on a function call.
        if let Some(id) = self.paired_id(&native).filter(|id| id.starts_with("fc")) {
            item["id"] = id.into();
        }
        self.items.push(item);
    }

    /// The API pairs reasoning with what follows it by their ids, and refuses either id without the other.
    fn paired_id<'a>(&mut self, native: &'a Map<String, Value>) -> Option<&'a str> {
        if self.has_reasoned { self.claim_id(native) } else { None }
    }

    fn claim_id<'a>(&mut self, native: &'a Map<String, Value>) -> Option<&'a str> {
        text_field(native, "id").filter(|id| self.item_ids.insert((*id).to_owned()))
    }
}

fn message(role: &str, content: Value) -> Value {
    json!({ "type": "message", "role": role, "content": content })
}

fn content(inputs: &[Input<'_>]) -> Value {
    let part = |input: &Input<'_>| match input {
        Input::Text(text) => json!({ "type": "input_text", "text": text }),
        Input::Image(image) => json!({ "type": "input_image", "image_url": image.url(), "detail": "auto" }),
    };
    inputs.iter().map(part).collect()
}

fn result(call_id: &str, call: &Call) -> Value {
    let (text, images) = call.result.shown();
    let output = if images.is_empty() { text.into() } else { content(&Input::list(text, images)) };
    json!({ "type": "function_call_output", "call_id": call_id, "output": output })
}
