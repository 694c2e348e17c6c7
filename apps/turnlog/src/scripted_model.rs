//! A stand-in for a model, which `turnlog dev` serves so that an agent can be tried with no key.
//!
//! It speaks OpenAI's Chat Completions. It answers a message by calling a tool, and a tool's result by quoting it.

use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

const INTRODUCTION: &str = "I am a script, not a model.";

/// Its base URL is the server's, with `/scripted-model`.
pub fn routes() -> Router {
    let complete =
        async |Json(request): Json<Value>| ([("content-type", "text/event-stream")], stream(&request));
    Router::new().route("/scripted-model/chat/completions", post(complete))
}

fn stream(request: &Value) -> String {
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let last = messages.last().unwrap_or(&Value::Null);
    let said = last["content"].as_str().unwrap_or("(no plain text)");
    let tool = &request["tools"][0]["function"];

    let (words, call) = match tool["name"].as_str() {
        _ if last["role"] == "tool" => (format!("The tool said: {said}"), None),
        Some(name) => {
            (format!("{INTRODUCTION} I always call my first tool."), Some((name, arguments(tool, said))))
        }
        None => (format!("{INTRODUCTION} You said: {said}"), None),
    };

    let finish_reason = if call.is_some() { "tool_calls" } else { "stop" };
    let call = call.map(|(name, arguments)| {
        let (id, function) =
            (format!("call-{}", messages.len()), json!({"name": name, "arguments": arguments}));
        json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]})
    });

    let deltas = words.split_inclusive(' ').map(|word| json!({ "content": word })).chain(call);
    let choices = deltas
        .map(|delta| json!({ "delta": delta }))
        .chain([json!({"delta": {}, "finish_reason": finish_reason})]);
    choices
        .map(|choice| format!("data: {}\n\n", json!({ "choices": [choice] })))
        .chain(["data: [DONE]\n\n".into()])
        .collect()
}

/// Each argument that the tool requires is the user's message.
fn arguments(tool: &Value, said: &str) -> String {
    let required = tool["parameters"]["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    Value::from_iter(required.map(|name| (name, said))).to_string()
}
