//! Each provider's rules for a request, from its API reference and its error messages.
//!
//! These read the exported JSON, and share no code with what they check.

mod anthropic;
mod openai_chat;
mod openai_responses;

use serde_json::Value;

/// The first rule that a request breaks.
pub type Verdict = Result<(), &'static str>;

/// Checks the history in a request, as the format of the provider's name exports it.
pub fn check(provider: &str, history: &Value) -> Verdict {
    match provider {
        "openai-chat" => openai_chat::check(history),
        "openai-responses" => openai_responses::check(history),
        "anthropic" => anthropic::check(history),
        _ => Err("the provider has no checker"),
    }
}

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

fn string(value: &Value) -> Result<&str, &'static str> {
    value.as_str().ok_or("a required string is missing")
}

fn list(value: &Value) -> Result<&[Value], &'static str> {
    value.as_array().map(Vec::as_slice).ok_or("a required list is missing")
}

fn check_text(value: &Value) -> Verdict {
    require(!string(value)?.trim().is_empty(), "text is blank")
}

fn check_name(value: &Value) -> Verdict {
    let name = string(value)?;
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    require(is_plain && (1..=64).contains(&name.len()), "a name or id does not match [a-zA-Z0-9_-]{1,64}")
}

fn check_function(function: &Value) -> Verdict {
    check_name(&function["name"])?;
    let arguments = serde_json::from_str::<Value>(string(&function["arguments"])?);
    require(arguments.is_ok_and(|arguments| arguments.is_object()), "arguments are no JSON object")
}

fn check_image_url(value: &Value) -> Verdict {
    let url = string(value)?;
    require(url.starts_with("https://") || url.starts_with("data:image/png;base64,iVBORw0KGg"), "a bad image")
}

#[test]
fn the_checkers_refuse_what_the_providers_refuse() {
    use serde_json::json;

    let user = json!({ "role": "user", "content": "hi" });
    let function = json!({ "name": "f", "arguments": "{}" });
    let tool_call = json!({ "id": "c", "type": "function", "function": function });
    let calling = json!({ "role": "assistant", "tool_calls": [tool_call] });
    let tool = json!({ "role": "tool", "tool_call_id": "c", "content": "" });
    assert_eq!(check("openai-chat", &json!([user, calling, tool])), Ok(()));
    assert_eq!(check("openai-chat", &json!([calling, user, tool])), Err("a call has no result"));
    assert_eq!(check("openai-chat", &json!([calling, tool, tool])), Err("a result answers no call"));

    let reasoning = json!({ "type": "reasoning", "id": "rs_1", "summary": [] });
    let call =
        json!({ "type": "function_call", "id": "fc_1", "call_id": "c", "name": "f", "arguments": "{}" });
    assert_eq!(check("openai-responses", &json!([reasoning])), Err("reasoning lacks its following item"));
    assert_eq!(check("openai-responses", &json!([call])), Err("an item lacks its reasoning"));
    assert_eq!(check("openai-responses", &json!([reasoning, call])), Err("a call has no result"));

    let words = json!({ "type": "text", "text": "hi " });
    let answering = |content| {
        let messages =
            json!([{ "role": "user", "content": [words] }, { "role": "assistant", "content": content }]);
        check("anthropic", &json!({ "system": "", "messages": messages }))
    };
    let tool_use = json!({ "type": "tool_use", "id": "c", "name": "f", "input": {} });
    assert_eq!(answering(json!([tool_use])), Err("a call has no result"));
    assert_eq!(answering(json!([words])), Err("a prefill ends in a space"));
    assert_eq!(answering(json!([{ "type": "redacted_thinking", "data": "x" }])), Err("thinking comes last"));
}
