//! What is sent, and where.

use serde_json::{Value, json};
use turnlog_agent_runner::client::{Endpoint, ModelClient};
use turnlog_core::agent::Declaration;
use turnlog_model::request::{Options, Request};
use turnlog_model::response::CallIds;
use turnlog_scripted_model::{self as scripted, Reply, ScriptedModel};

use crate::{KEY, PATIENCE, answer, client, http, memory, provider};

/// Sends a request that uses every option, and returns it as the server got it.
async fn sent(name: &str, history: &str) -> scripted::Request {
    let tools =
        [Declaration { name: "f".into(), description: "d".into(), parameters: json!({"type": "object"}) }];
    let options = json!({
        "max_output_tokens": 99, "reasoning_effort": "low", "extra": {"seed": 1, "temperature": 0.5},
    });
    let options = &serde_json::from_value(options).unwrap();
    let body =
        provider(name).body(&Request { model: "m", system: "Be brief.", tools: &tools, options, history });

    let model = ScriptedModel::replying([Reply::new()]).await.unwrap();
    let client = client(provider(name), &model.base_url(), PATIENCE);
    answer(client.send(body.unwrap(), CallIds::new("", []), memory())).await.unwrap();

    let request = model.wait_for_requests(1).await.remove(0);
    assert_eq!(request.tool_names(), ["f"]);
    assert_eq!(request.tool_results(), [("c", "ok".to_owned())]);
    request
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[tokio::test]
async fn a_chat_request_has_one_system_message() {
    let result = r#"{"role":"tool","tool_call_id":"c","content":"ok"}"#;
    let request = sent("openai-chat", &format!(r#"[{{"role":"system","content":"More."}},{result}]"#)).await;

    assert_eq!(request.header("authorization"), Some(&*format!("Bearer {KEY}")));
    let function = json!({"name": "f", "description": "d", "parameters": {"type": "object"}});
    let expected = json!({
        "model": "m", "messages": [{"role": "system", "content": "Be brief.\n\nMore."}, parse(result)],
        "stream": true, "stream_options": {"include_usage": true},
        "tools": [{"type": "function", "function": function}],
        "max_completion_tokens": 99, "temperature": 0.5, "reasoning_effort": "low", "seed": 1,
    });
    assert_eq!(request.json, expected);
}

#[tokio::test]
async fn a_responses_request_stores_nothing_at_the_provider() {
    let history = r#"[{"type":"function_call_output","call_id":"c","output":"ok"}]"#;
    let tool = json!({
        "type": "function", "name": "f", "description": "d", "parameters": {"type": "object"}, "strict": false,
    });
    let expected = json!({
        "model": "m", "instructions": "Be brief.", "input": parse(history),
        "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
        "tools": [tool],
        "max_output_tokens": 99, "temperature": 0.5, "reasoning": {"effort": "low", "summary": "auto"}, "seed": 1,
    });
    assert_eq!(sent("openai-responses", history).await.json, expected);
}

#[tokio::test]
async fn an_anthropic_request_keeps_the_bytes_of_its_history() {
    let messages = r#"[{"content":[{"type":"tool_use","input":{"zz":1, "a":2.50}}]},{"content":[
        {"type":"tool_result","tool_use_id":"c","content":[{"type":"text","text":"ok"}]}]}]"#;
    let request = sent("anthropic", &format!(r#"{{"system":"More.","messages":{messages}}}"#)).await;

    assert!(request.body.contains(messages));
    assert_eq!(request.header("x-api-key"), Some(KEY));
    assert_eq!(request.header("anthropic-version"), Some("2023-06-01"));
    let expected = json!({
        "model": "m", "system": "Be brief.\n\nMore.", "messages": parse(messages),
        "stream": true, "cache_control": {"type": "ephemeral"},
        "tools": [{"name": "f", "description": "d", "input_schema": {"type": "object"}}],
        "max_tokens": 99, "temperature": 0.5, "seed": 1,
        "thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": "low"},
    });
    assert_eq!(request.json, expected);
}

#[test]
fn extra_fields_can_remove_a_default_but_not_change_what_is_asked() {
    let body = |extra: Value| {
        let options: &Options = &serde_json::from_value(json!({"extra": extra})).unwrap();
        provider("openai-chat").body(&Request { model: "m", system: "", tools: &[], options, history: "[]" })
    };

    assert_eq!(
        body(json!({"stream_options": null})).unwrap().json,
        r#"{"messages":[],"model":"m","stream":true}"#
    );
    assert!(body(json!({"messages": []})).unwrap_err().to_string().contains("`messages`"));
}

#[test]
fn a_base_url_may_be_written_in_each_usual_way() {
    let url = |name, base_url, api_key| {
        let provider =
            ModelClient::new(http(), provider(name), Endpoint { base_url, api_key, stall_timeout: PATIENCE });
        provider.map(|provider| provider.url().to_string()).map_err(|error| error.detail)
    };

    for (name, base_url, expected) in [
        ("openai-responses", "", "https://api.openai.com/v1/responses"),
        ("openai-chat", "http://m.test:8080", "http://m.test:8080/v1/chat/completions"),
        ("openai-chat", "https://m.test/openai/?v=1", "https://m.test/openai/chat/completions?v=1"),
        ("anthropic", "https://m.test/proxy", "https://m.test/proxy/v1/messages"),
        ("anthropic", "https://m.test/v1/", "https://m.test/v1/messages"),
    ] {
        assert_eq!(url(name, base_url, "").unwrap(), expected);
    }
    assert!(url("anthropic", "m.test:8080", "").unwrap_err().contains("http://"));
    assert!(url("anthropic", "", "two\nlines").unwrap_err().contains("API key"));
}
