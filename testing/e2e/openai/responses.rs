//! One response: what its request does to the model's, and what comes back.

use serde_json::{Value, json};
use turnlog_client::v1::Usage;
use turnlog_scripted_model::Reply;

use super::{agent, each, id, last_sent, session_of, start, words};
use crate::data::assert_sound;
use crate::runner::stage::{Chat, KEY, PROVIDERS, call, ended_by, say};

const PIXEL: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[tokio::test]
async fn any_provider_answers_with_reasoning_usage_and_images_in_a_session_like_any_other() {
    let (stage, api) = start().await;
    let usage = Usage { input_tokens: 10, cache_read_tokens: 5, output_tokens: 3, ..Usage::default() };
    let link = "https://example.com/heron";
    let content = json!([
        {"type": "input_text", "text": "Which bird?"},
        {"type": "input_image", "image_url": PIXEL, "detail": "auto"},
        {"type": "input_image", "image_url": link, "detail": "auto"},
    ]);

    for provider in PROVIDERS {
        let reply = Reply::new().reasoning("Long legs.").text("A ").text("heron.").usage(usage);
        let chat =
            agent(&stage, json!({"provider": provider, "systemPrompt": "You know birds."}), [reply]).await;
        let response = api
            .respond(json!({
                "input": [{"role": "user", "content": content}], "instructions": "Be {{context.brief}}.", "temperature": 0.5,
                "max_output_tokens": 99, "reasoning": {"effort": "low"}, "metadata": {"env": "test"}, "user": "ada",
            }))
            .await;

        assert_eq!((words(&response).as_str(), &response["status"]), ("A heron.", &json!("completed")));
        assert_eq!(response["output"][0]["summary"][0]["text"], "Long legs.");
        assert_eq!(["input_tokens", "total_tokens"].map(|name| &response["usage"][name]), [15, 18]);
        assert_eq!(api.get(&format!("/responses/{}", id(&response))).await, response);
        assert_eq!(
            api.get(&format!("/responses/{}/input_items", id(&response))).await["data"][0]["content"],
            content
        );

        let chat = Chat { id: session_of(&response).to_owned(), ..chat };
        let body = chat.last_request().await.body;
        for piece in [
            r"You know birds.\n\nBe {{context.brief}}.",
            r#""temperature":0.5"#,
            r#"tokens":99"#,
            "\"low\"",
            "iVBOR",
        ] {
            assert!(body.contains(piece), "{provider} lacks {piece}: {body}");
        }
        assert!(body.contains(&format!("\"{link}\"")), "{body}");
        let session = stage.client.get_session(&chat.id).await.unwrap();
        assert_eq!([&session.end_user, &session.labels["env"], &session.agent], ["ada", "test", "a"]);
    }
    assert_eq!(each(&api.get("/models").await["data"], "id"), ["a"]);
    assert_sound(&stage.cluster).await;
}

#[tokio::test]
async fn earlier_turns_in_the_input_reach_the_model_without_secrets_and_are_listed_in_pages() {
    let (stage, api) = start().await;
    let chat = agent(&stage, json!({}), [say("Three.")]).await;
    let input = json!([
        {"role": "developer", "content": "Count."}, {"role": "user", "content": format!("One {KEY}")},
        {"id": "mine", "role": "assistant", "content": "Two"}, {"role": "user", "content": "Next?"},
    ]);
    let response = api.respond(json!({"input": input, "instructions": KEY})).await;

    assert_eq!(words(&response), "Three.");
    assert_eq!(last_sent(&chat)[2..], ["assistant: Two", "user: Next?"]);
    let log = crate::harness::log(&stage.client, session_of(&response)).await;
    assert!(!format!("{log:?}").contains(KEY));

    let path = format!("/responses/{}/input_items?limit=2", id(&response));
    let first = api.get(&path).await;
    let second = api.get(&format!("{path}&after={}", id(&first["data"][1]))).await;
    assert_eq!(
        [each(&first["data"], "role"), each(&second["data"], "role")].concat(),
        ["user", "assistant", "user", "developer"]
    );
    assert_eq!([&first["has_more"], &second["has_more"]], [true, false]);
}

#[tokio::test]
async fn a_typed_answer_is_only_the_json_that_matched() {
    let (stage, api) = start().await;
    let _chat = agent(&stage, json!({}), [say("Seven."), say("```json\n{\"n\": 7}\n```")]).await;
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});

    let text = json!({"format": {"type": "json_schema", "name": "count", "schema": schema, "strict": true}});
    let response = api.respond(json!({"input": "How many?", "text": text})).await;
    assert_eq!(words(&response), r#"{"n": 7}"#);
}

#[tokio::test]
async fn each_way_of_stopping_short_is_told() {
    let (stage, api) = start().await;
    let cases = [
        (say("Half").length(), "incomplete", json!("max_output_tokens")),
        (ended_by("content_filter", json!({"content": "Well"})), "incomplete", json!("content_filter")),
        (call("c", "remember", json!({"note": "x"})), "incomplete", json!("limit_reached")),
        (Reply::http_error(401, "No such key."), "failed", Value::Null),
    ];

    for (reply, status, reason) in cases {
        let _chat = agent(&stage, json!({"tools": ["remember"], "limits": {"maxSteps": 1}}), [reply]).await;
        let response = api.respond(json!({"input": "Go"})).await;
        assert_eq!(
            (&response["status"], &response["incomplete_details"]["reason"]),
            (&json!(status), &reason)
        );
        assert_eq!(response["error"]["message"].to_string().contains("No such key."), status == "failed");
    }
}
