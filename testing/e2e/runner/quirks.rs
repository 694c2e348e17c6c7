//! Servers that depart from the protocol that they speak. Each here refuses what the real one does, in its words.

use serde_json::{Value, json};
use turnlog_scripted_model::{Reply, Request, ScriptedModel};

use super::stage::{Chat, PROVIDERS, Stage, call, echo, merged, office, say};

type Rule = fn(&Request) -> Option<&'static str>;

/// A model that calls a tool in each turn and then answers, unless a request breaks its rule.
async fn strict(rule: Rule) -> ScriptedModel {
    let script = move |request: &Request| match rule(request) {
        Some(words) => Reply::http_error(400, words),
        None if request.history().last().unwrap()["role"] == "tool" => say("Done."),
        None => call("call_0", "office__echo", echo("Hi")),
    };
    ScriptedModel::with(script).await.unwrap()
}

fn of_assistant(request: &Request) -> impl Iterator<Item = &Value> {
    request.history().iter().filter(|message| message["role"] == "assistant")
}

#[tokio::test]
async fn a_server_has_to_refuse_only_once_in_a_session() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let spec = merged(spec, json!({"model": "anthropic/claude", "limits": {"maxOutputTokens": 100}}));
    let rules: [Rule; 5] = [
        |request| {
            request.body.contains("image_url").then_some("unknown variant `image_url`, expected `text`")
        },
        |request| {
            let is_wrong = request.call_ids().iter().any(|id| id.len() != 9 || id.contains('_'));
            is_wrong.then_some("Tool call id was call_0 but must be a-z, A-Z, 0-9, with a length of 9.")
        },
        |request| {
            let is_wrong = of_assistant(request).any(|message| !message["reasoning_content"].is_string());
            is_wrong.then_some("The `reasoning_content` in the thinking mode must be passed back to the API.")
        },
        |request| {
            let is_wrong =
                request.json["max_completion_tokens"] != 100 || request.json.get("max_tokens").is_some();
            is_wrong.then_some(
                "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            )
        },
        |request| request.json.get("cache_control").map(|_| "Unrecognized request argument: cache_control"),
    ];

    for rule in rules {
        let chat = stage.chat_with(spec.clone(), strict(rule).await).await;
        let file = |name, media_type, content| json!({"artifact": {"name": name, "mediaType": media_type, "content": content}});
        let parts =
            [file("cat.png", "image/png", "iVBORw0KGgoAAAAA"), file("a.txt", "text/plain", "cHVycg==")];
        chat.completion_of(&chat.send_with("", json!({"parts": parts})).await).await;
        chat.good_turn("Again").await;

        let requests = chat.requests().await;
        assert_eq!(
            (requests.iter().filter_map(rule).count(), requests.len()),
            (1, 5),
            "{}",
            requests[4].body
        );
        let last = &requests[4].body;
        assert!(
            last.contains("purr") && (last.contains("iVBOR") || last.contains("File not shown: cat.png"))
        );
    }
}

#[tokio::test]
async fn a_server_that_keeps_to_its_refusal_or_keeps_changing_it_fails_the_run() {
    let stage = Stage::start().await;
    let rules: [(Rule, usize); 2] = [
        (|_| Some("This model does not support image input"), 2),
        (
            |request| match request.index % 2 {
                0 => Some("'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
                _ => Some("Unrecognized request argument supplied: max_completion_tokens"),
            },
            7,
        ),
    ];

    for (rule, count) in rules {
        let chat = stage.chat_with(json!({}), strict(rule).await).await;
        assert_eq!(chat.turn("Hi").await.error.unwrap().code, "model_error");
        assert_eq!(chat.requests().await.len(), count);
    }
}

#[tokio::test]
async fn reasoning_goes_back_only_to_the_model_that_made_it_and_not_once_it_is_refused() {
    let stage = Stage::start().await;
    let thinking = |thought: &str| Reply::new().reasoning(thought).text("Noted.");
    let sent = async |chat: &Chat, text: &str| {
        chat.good_turn(text).await;
        let body = chat.last_request().await.body;
        ["ONE", "TWO", "THREE", "FOUR"]
            .into_iter()
            .filter(|thought| body.contains(thought))
            .collect::<Vec<_>>()
    };

    for provider in PROVIDERS {
        let replies = ["ONE", "TWO", "THREE", "FOUR"].map(thinking).into_iter();
        let replies = replies.chain([Reply::http_error(400, "invalid_encrypted_content"), say("Fine.")]);
        let chat = stage.chat(json!({"provider": provider}), replies).await;
        chat.good_turn("a").await;
        assert_eq!(sent(&chat, "b").await, ["ONE"]);

        chat.become_agent(json!({"provider": provider, "model": "other"})).await;
        assert_eq!(sent(&chat, "c").await, [""; 0]);
        assert_eq!(sent(&chat, "d").await, ["THREE"]);
        assert_eq!(sent(&chat, "e").await, [""; 0]);
    }
}

#[tokio::test]
async fn a_model_is_offered_no_denied_tool_and_no_schema_with_branches_at_its_root() {
    let stage = Stage::start().await;
    let spec =
        json!({"provider": "anthropic", "tools": ["read", "shell"], "policy": {"shell": "TOOL_POLICY_DENY"}});
    let chat = stage.chat(spec, [say("Hello.")]).await;

    let schema = json!({"anyOf": [{"properties": {"id": {}}}, {"properties": {"name": {}}}]});
    let options = json!({"clientTools": [{"name": "find", "parameters": schema.to_string()}]});
    chat.completion_of(&chat.send_with("Hi", json!({"options": options})).await).await;

    let request = chat.last_request().await;
    assert_eq!(request.tool_names(), ["find", "read"]);
    let plain = json!({"type": "object", "properties": {"id": {}, "name": {}}, "required": []});
    assert_eq!(request.json["tools"][0]["input_schema"], plain);
}
