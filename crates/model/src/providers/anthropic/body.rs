//! A request to Anthropic's Messages.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use turnlog_proto::v1::ToolChoice;

use crate::request::body::{Fields, Request, entries};
use crate::schema::for_anthropic;

/// The API has no default of its own.
const DEFAULT_MAX_TOKENS: u64 = 8_192;

#[derive(Deserialize)]
struct History<'a> {
    #[serde(default)]
    system: String,
    #[serde(borrow)]
    messages: &'a RawValue,
}

pub(super) fn fields<'a>(request: &Request<'a>) -> serde_json::Result<Fields<'a>> {
    let history: History = serde_json::from_str(request.history)?;
    let system: Vec<_> =
        [request.system, &history.system].into_iter().filter(|text| !text.is_empty()).collect();

    let mut fields = Fields::new(request, "messages", entries(history.messages.get())?);
    fields.set("system", (!system.is_empty()).then(|| system.join("\n\n")));
    fields.set("max_tokens", request.options.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS));
    // Each step resends the one before, and Anthropic caches only when asked.
    fields.set("cache_control", json!({"type": "ephemeral"}));

    let mut output_config = Value::Null;
    if let Some(effort) = &request.options.reasoning_effort {
        fields.set("thinking", json!({"type": "adaptive", "display": "summarized"}));
        output_config["effort"] = json!(effort);
    }
    if let Some(schema) = request.options.output_schema.as_ref().and_then(for_anthropic) {
        output_config["format"] = json!({"type": "json_schema", "schema": schema});
    }
    fields.set("output_config", output_config);
    fields.set_tools(
        request,
        |tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}),
    );
    fields.set("tool_choice", request.tool_choice().map(tool_choice));
    Ok(fields)
}

fn tool_choice(choice: &ToolChoice) -> Value {
    let mut value = match choice {
        ToolChoice { none: true, .. } => return json!({"type": "none"}),
        ToolChoice { name, .. } if !name.is_empty() => json!({"type": "tool", "name": name}),
        ToolChoice { required, .. } => json!({"type": if *required { "any" } else { "auto" }}),
    };
    if choice.single {
        value["disable_parallel_tool_use"] = true.into();
    }
    value
}
