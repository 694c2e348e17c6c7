//! What Turnlog does not do is refused by name, in OpenAI's shape, and stores nothing.

use serde_json::{Value, json};

use super::tools::{output, tools};
use super::{Api, agent, start};
use crate::data::count;
use crate::runner::stage::merged;

#[tokio::test]
async fn a_parameter_that_is_not_supported_or_not_sound_is_named() {
    let (stage, api) = start().await;
    let _chat = agent(&stage, json!({}), []).await;
    let saying = |entry: Value| json!({"input": [{"role": "user", "content": [entry]}]});

    for (fields, param) in [
        (json!({"store": false}), "store"),
        (json!({"tools": [{"type": "web_search"}]}), "tools[0].type"),
        (json!({"prompt": {"id": "p"}}), "prompt"),
        (json!({"max_tool_calls": 1}), "max_tool_calls"),
        (json!({"include": ["message.output_text.logprobs"]}), "include"),
        (json!({"text": {"verbosity": "low"}}), "text.verbosity"),
        (json!({"text": {"format": {"type": "json_schema", "name": "n"}}}), "text.format.schema"),
        (json!({"tools": tools(), "tool_choice": {"type": "function", "name": "other"}}), "tool_choice.name"),
        (json!({"temperature": "hot"}), "temperature"),
        (json!({"max_output_tokens": 0}), "max_output_tokens"),
        (json!({"metadata": {"n": 1}}), "metadata"),
        (json!({"model": null}), "model"),
        (json!({"input": []}), "input"),
        (json!({"input": [output("unmade", "x")]}), "input"),
        (json!({"input": [{"type": "web_search_call", "id": "ws"}]}), "input[0].type"),
        (json!({"input": [{"role": "critic", "content": "x"}]}), "input[0].role"),
        (json!({"previous_response_id": "r", "conversation": "c"}), "previous_response_id"),
        (saying(json!({"type": "input_image", "file_id": "f"})), "input[0].content[0].file_id"),
        (
            saying(json!({"type": "input_image", "image_url": "data:image/png;base64,?"})),
            "input[0].content[0].image_url",
        ),
        (saying(json!({"type": "input_file", "file_url": "https://example.com/a.pdf"})), "input[0]"),
        (saying(json!({"type": "input_audio"})), "input[0].content[0].type"),
    ] {
        let (status, body) =
            api.try_call("POST /responses", merged(json!({"model": "a", "input": "Hi"}), fields)).await;
        assert_eq!((status, body["error"]["param"].as_str()), (400, Some(param)), "{body}");
    }
    assert_eq!(count(&stage.cluster, "sessions").await, 0);
}

#[tokio::test]
async fn the_guard_and_the_router_refuse_in_the_same_shape() {
    let (stage, api) = start().await;
    let stranger = Api::new(&stage.cluster, "sk-other");

    for (api, call, body, expected) in [
        (&stranger, "GET /models", Value::Null, (401, "invalid_key")),
        (&api, "POST /responses", json!({"model": "nobody", "input": "Hi"}), (404, "agent_not_found")),
        (&api, "POST /responses", json!([]), (400, "invalid_json")),
        (&api, "GET /responses/resp_68af40", Value::Null, (404, "not_found")),
        (&api, "GET /conversations/none/items", Value::Null, (404, "session_not_found")),
        (&api, "POST /chat/completions", json!({}), (404, "unknown_route")),
        (&api, "POST /responses/compact", json!({}), (405, "unknown_route")),
    ] {
        let (status, body) = api.try_call(call, body).await;
        assert_eq!((status, body["error"]["code"].as_str().unwrap_or_default()), expected, "{call}: {body}");
    }
}
