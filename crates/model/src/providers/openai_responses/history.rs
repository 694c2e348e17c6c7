//! The `input` of OpenAI's Responses API.

use std::collections::BTreeSet;
use std::mem;

use serde_json::{Map, Value, json};
use turnlog_proto::v1::ProviderData;

use super::PROVIDER;
use crate::conversation::calls::RequestCallIds;
use crate::conversation::files::{Input, PDF_TYPE};
use crate::conversation::{Call, Conversation, Output, Speech};
use crate::providers::data::{fields_for, text_field};

const MAX_CALL_ID_LENGTH: usize = 64;

/// The conversation as the `input` of a request.
pub fn input(conversation: &Conversation) -> Vec<Value> {
    let mut writer = Writer {
        items: Vec::new(),
        call_ids: RequestCallIds::new(|id| id.len() <= MAX_CALL_ID_LENGTH),
        item_ids: BTreeSet::new(),
        reasoning: Vec::new(),
        is_paired: false,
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
    call_ids: RequestCallIds,
    /// The API refuses an item's id that comes twice.
    item_ids: BTreeSet<String>,
    /// The reasoning items that wait for what follows them, which decides how they are sent.
    reasoning: Vec<Map<String, Value>>,
    /// The latest reasoning of the current response was written with its id.
    is_paired: bool,
}

impl Writer {
    fn add_response(&mut self, outputs: &[Output]) {
        self.is_paired = false;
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
        let Some(mut item) = fields_for(PROVIDER.name, Some(data)) else { return };
        let is_reasoning = match item.get("type") {
            Some(kind) => kind == "reasoning",
            None => item.contains_key("summary") || item.contains_key("encrypted_content"),
        };

        if is_reasoning {
            item.entry("type").or_insert("reasoning".into());
            item.entry("summary").or_insert(json!([]));
            self.reasoning.push(item);
        }
    }

    fn add_text(&mut self, text: &str, data: Option<&ProviderData>) {
        let native = fields_for(PROVIDER.name, data).unwrap_or_default();
        let mut item = message("assistant", text.into());

        if let Some(id) = self.pair(&native, "") {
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
        let native = fields_for(PROVIDER.name, call.provider_data.as_ref()).unwrap_or_default();
        let mut item = json!({
            "type": "function_call",
            "call_id": call_id,
            "name": call.valid_name(),
            "arguments": call.valid_arguments().get(),
        });

        // The id of another kind of call, such as a custom tool's, is refused on a function call.
        if let Some(id) = self.pair(&native, "fc") {
            item["id"] = id.into();
        }
        self.items.push(item);
    }

    /// Writes the reasoning that an item follows, and gives the id that the item is to be sent with.
    ///
    /// The API pairs reasoning with what follows it by their ids, and refuses either id without the other.
    fn pair<'a>(&mut self, native: &'a Map<String, Value>, id_prefix: &str) -> Option<&'a str> {
        let native_id = text_field(native, "id");
        let id = native_id.filter(|id| id.starts_with(id_prefix) && !self.item_ids.contains(*id));

        if !self.reasoning.is_empty() {
            let mut reasoning = mem::take(&mut self.reasoning);
            reasoning
                .retain(|item| text_field(item, "id").is_none_or(|id| self.item_ids.insert(id.to_owned())));

            let have_ids =
                !reasoning.is_empty() && reasoning.iter().all(|item| text_field(item, "id").is_some());
            self.is_paired = have_ids && id.is_some_and(|id| !self.item_ids.contains(id));

            if self.is_paired {
                self.items.extend(reasoning.into_iter().map(Value::from));
            } else if native_id.is_none() || !have_ids {
                self.items.extend(reasoning.into_iter().filter_map(without_id));
            }
        }
        id.filter(|id| self.is_paired && self.item_ids.insert((*id).to_owned()))
    }
}

/// Encrypted reasoning holds all that the model needs, so it can go with no id, and then needs no partner.
fn without_id(mut reasoning: Map<String, Value>) -> Option<Value> {
    text_field(&reasoning, "encrypted_content")?;
    reasoning.retain(|name, _| name != "id");
    Some(reasoning.into())
}

/// Drops this provider's reasoning from the end of `outputs`, if `follower` broke off before it got its id.
pub(crate) fn drop_reasoning_of_unfinished(outputs: &mut Vec<Output>, follower: &Output) {
    let is_ours = |output: &mut Output| match output {
        Output::Reasoning { provider_data, .. } => provider_data.provider == PROVIDER.name,
        Output::Text { .. } | Output::Call(_) => false,
    };
    if let Output::Text { provider_data: None, .. } | Output::Call(Call { provider_data: None, .. }) =
        follower
    {
        while outputs.pop_if(is_ours).is_some() {}
    }
}

fn message(role: &str, content: Value) -> Value {
    json!({ "type": "message", "role": role, "content": content })
}

fn content(inputs: &[Input<'_>]) -> Value {
    let part = |input: &Input<'_>| match input {
        Input::Text(text) => json!({ "type": "input_text", "text": text }),
        Input::Image(image) => json!({ "type": "input_image", "image_url": image.url(), "detail": "auto" }),
        Input::Document { name, base64 } => {
            json!({ "type": "input_file", "filename": name, "file_data": format!("data:{PDF_TYPE};base64,{base64}") })
        }
    };
    inputs.iter().map(part).collect()
}

fn result(call_id: &str, call: &Call) -> Value {
    let (text, images) = call.result.shown();
    let output = if images.is_empty() { text.into() } else { content(&Input::list(text, images)) };
    json!({ "type": "function_call_output", "call_id": call_id, "output": output })
}
