//! A request to OpenAI's Chat Completions.

use serde_json::{Value, json};

use crate::providers::openai::{answer_format, choose_tools};
use crate::request::body::{Entry, Fields, Request, entries};

pub(super) fn fields<'a>(request: &Request<'a>) -> serde_json::Result<Fields<'a>> {
    let mut messages = entries(request.history)?;
    if !request.system.is_empty() {
        let system = system_message(request.system, &mut messages);
        messages.insert(0, Entry::Added(system));
    }

    let mut fields = Fields::new(request, "messages", messages);
    fields.set("stream_options", json!({"include_usage": true}));
    fields.set("max_completion_tokens", request.options.max_output_tokens);
    fields.set("reasoning_effort", request.options.reasoning_effort.clone());
    fields.set(
        "response_format",
        answer_format(request).map(|format| json!({"type": "json_schema", "json_schema": format})),
    );
    fields.set_tools(request, |tool| json!({"type": "function", "function": tool}));
    choose_tools(&mut fields, request, |name| json!({"type": "function", "function": {"name": name}}));
    Ok(fields)
}

/// Takes in the history's own system message, since many chat templates refuse a second one.
fn system_message(prompt: &str, messages: &mut Vec<Entry>) -> Value {
    let first = messages.first().map(|first| json!(first)).unwrap_or_default();
    let mut content = prompt.to_owned();

    if let Some(more) = first["content"].as_str().filter(|_| first["role"] == "system") {
        content.extend(["\n\n", more]);
        messages.remove(0);
    }
    json!({"role": "system", "content": content})
}
