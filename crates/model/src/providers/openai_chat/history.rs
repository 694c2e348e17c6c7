//! The `messages` of OpenAI's Chat Completions API, which most other model servers speak too.

use serde_json::{Map, Value, json};

use super::PROVIDER;
use crate::conversation::calls::RequestCallIds;
use crate::conversation::files::{Input, PDF_TYPE};
use crate::conversation::{Call, Conversation, Output, Speech};
use crate::providers::data::fields_for;

const MAX_CALL_ID_LENGTH: usize = 40;
/// The fields that make a request valid, which provider data cannot set.
const OWN_FIELDS: [&str; 6] = ["role", "content", "tool_calls", "id", "type", "function"];

/// The conversation as the `messages` of a request.
pub fn messages(conversation: &Conversation) -> Vec<Value> {
    let mut ids = RequestCallIds::new(|id| id.len() <= MAX_CALL_ID_LENGTH);
    let mut messages = Vec::new();

    let system = conversation.system();
    if !system.is_empty() {
        messages.push(json!({ "role": "system", "content": system }));
    }
    for speech in conversation.speeches() {
        match speech {
            Speech::User(inputs) => messages.push(user(&inputs)),
            Speech::Assistant(outputs) => {
                let calls: Vec<_> =
                    outputs.iter().filter_map(Output::call).map(|call| (ids.assign(call), call)).collect();
                messages.push(assistant(outputs, &calls));
                add_results(&calls, &mut messages);
            }
        }
    }
    messages
}

/// Text alone goes as a string, since servers for models that take no images refuse a list.
fn user(inputs: &[Input<'_>]) -> Value {
    let texts =
        inputs.iter().map(|input| if let Input::Text(text) = input { Some(text.as_ref()) } else { None });
    let part = |input: &Input<'_>| match input {
        Input::Text(text) => json!({ "type": "text", "text": text }),
        Input::Image(image) => json!({ "type": "image_url", "image_url": { "url": image.url() } }),
        Input::Document { name, base64 } => {
            json!({ "type": "file", "file": { "filename": name, "file_data": format!("data:{PDF_TYPE};base64,{base64}") } })
        }
    };

    let content: Value = match texts.collect::<Option<Vec<&str>>>() {
        Some(texts) => texts.join("\n\n").into(),
        None => inputs.iter().map(part).collect(),
    };
    json!({ "role": "user", "content": content })
}

fn assistant(outputs: &[Output], calls: &[(String, &Call)]) -> Value {
    let mut texts = Vec::new();
    let mut extras = Map::new();

    for output in outputs {
        match output {
            Output::Reasoning { provider_data, .. } => {
                merge(&mut extras, fields_for(PROVIDER.name, Some(provider_data)))
            }
            Output::Text { text, provider_data } if output.is_said() => {
                texts.push(text.as_str());
                merge(&mut extras, fields_for(PROVIDER.name, provider_data.as_ref()));
            }
            Output::Text { .. } | Output::Call(_) => {}
        }
    }

    let mut message = Map::new();
    message.insert("role".into(), "assistant".into());
    message.insert("content".into(), (!texts.is_empty()).then(|| texts.join("\n\n")).into());
    message.extend(extras);
    if !calls.is_empty() {
        message.insert("tool_calls".into(), calls.iter().map(|(id, call)| tool_call(id, call)).collect());
    }
    message.into()
}

fn tool_call(id: &str, call: &Call) -> Value {
    let function = json!({ "name": call.valid_name(), "arguments": call.valid_arguments().get() });
    let mut tool_call = json!({ "id": id, "type": "function", "function": function });

    if let Some(fields) = tool_call.as_object_mut() {
        merge(fields, fields_for(PROVIDER.name, call.provider_data.as_ref()));
    }
    tool_call
}

/// Adds a provider's fields. Text or a list that it gave in several items is joined again.
fn merge(fields: &mut Map<String, Value>, extras: Option<Map<String, Value>>) {
    for (name, value) in extras.into_iter().flatten().filter(|(name, _)| !OWN_FIELDS.contains(&name.as_str()))
    {
        match (fields.entry(name).or_insert(Value::Null), value) {
            (Value::String(text), Value::String(more)) => text.push_str(&more),
            (Value::Array(list), Value::Array(more)) => list.extend(more),
            (field, value) => *field = value,
        }
    }
}

/// A tool's message takes only text, so its images follow the last result in a message of their own.
fn add_results(calls: &[(String, &Call)], messages: &mut Vec<Value>) {
    let mut attached = Vec::new();

    for (id, call) in calls {
        let (text, images) = call.result.shown();
        messages.push(json!({ "role": "tool", "tool_call_id": id, "content": text }));

        if !images.is_empty() {
            attached.push(Input::Text(format!("Images that the tool call {id} returned:").into()));
            attached.extend(images.into_iter().map(Input::Image));
        }
    }
    if !attached.is_empty() {
        messages.push(user(&attached));
    }
}
