//! What OpenAI's two protocols share.

use serde_json::Value;
use turnlog_proto::v1::{ToolChoice, Usage};

use crate::request::body::{Fields, Request};

pub(crate) const BASE_URL: &str = "https://api.openai.com/v1";
pub(crate) const KEY_HEADER: (&str, &str) = ("authorization", "Bearer ");

/// A base URL holds the version by custom, but people often give a local server's bare address.
pub(crate) fn path(base_path: &str, endpoint: &str) -> String {
    format!("{}/{endpoint}", if base_path.is_empty() { "/v1" } else { base_path })
}

/// Splits totals, which include their details, into disjoint buckets. `input` and `output` name the two sides.
pub(crate) fn usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let prompt = usage[format!("{input}_tokens")].as_u64()?;
    let generated = usage[format!("{output}_tokens")].as_u64().unwrap_or(0);
    let detail = |side: &str, name: &str| usage[format!("{side}_tokens_details")][name].as_u64();

    let cached = detail(input, "cached_tokens").or(usage["prompt_cache_hit_tokens"].as_u64());
    let cache_read_tokens = cached.unwrap_or(0).min(prompt);
    let cache_write_tokens = detail(input, "cache_write_tokens").unwrap_or(0).min(prompt - cache_read_tokens);

    // Some servers count reasoning beside the output and not in it, which shows in their grand total.
    let reasoning_tokens = detail(output, "reasoning_tokens").unwrap_or(0);
    let is_beside =
        usage["total_tokens"].as_u64().is_some_and(|total| total > prompt.saturating_add(generated));

    Some(Usage {
        input_tokens: prompt - cache_read_tokens - cache_write_tokens,
        cache_read_tokens,
        cache_write_tokens,
        output_tokens: if is_beside { generated } else { generated.saturating_sub(reasoning_tokens) },
        reasoning_tokens,
        cost_estimated: false,
        cost_usd: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
    })
}

/// The fields that ask for an answer of the request's schema. OpenAI takes only that of an object.
pub(super) fn answer_format(request: &Request) -> Option<serde_json::Value> {
    let schema = request.options.output_schema.as_ref().filter(|schema| schema["type"] == "object")?;
    Some(serde_json::json!({"name": "answer", "schema": schema, "strict": crate::schema::is_strict(schema)}))
}

/// Sets `tool_choice`, in which the two protocols name a tool differently, and `parallel_tool_calls`.
pub(super) fn choose_tools(fields: &mut Fields<'_>, request: &Request, named: fn(&str) -> Value) {
    let Some(choice) = request.tool_choice() else { return };
    let value = match choice {
        ToolChoice { none: true, .. } => "none".into(),
        ToolChoice { name, .. } if !name.is_empty() => named(name),
        ToolChoice { required, .. } => required.then_some("required").into(),
    };
    fields.set("tool_choice", value);
    fields.set("parallel_tool_calls", choice.single.then_some(false));
}
