//! Answers that must match a JSON Schema, and a model that one message chooses.

use serde_json::{Value, json};
use turnlog_client::v1::RunStatus;
use turnlog_scripted_model::Reply;

use super::stage::{PROVIDERS, Stage, lines, say};

fn schema() -> Value {
    json!({
        "type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"],
        "additionalProperties": false,
    })
}

#[tokio::test]
async fn each_provider_is_given_the_schema_in_its_own_terms_and_the_run_has_the_value() {
    let stage = Stage::start().await;
    let places =
        ["/response_format/json_schema/schema", "/text/format/schema", "/output_config/format/schema"];

    for (provider, place) in PROVIDERS.into_iter().zip(places) {
        let spec = json!({"provider": provider, "outputSchema": schema().to_string()});
        let chat = stage.chat(spec, [say(r#"{"count""#).text(": 3}")]).await;

        assert_eq!(chat.good_turn("How many?").await.output, r#"{"count": 3}"#);
        assert_eq!(chat.last_request().await.json.pointer(place), Some(&schema()), "{provider}");
    }
}

#[tokio::test]
async fn a_mismatch_goes_back_to_the_model_twice_and_then_the_run_fails() {
    let stage = Stage::start().await;
    let replies =
        ["Three.", r#"{"count": "3"}"#, "```json\n{\"count\": 3}\n```", "{}", "{}", "{}", r#"{"count": 4}"#];
    let chat = stage.chat(json!({"outputSchema": schema().to_string()}), replies.map(say)).await;

    assert_eq!(chat.good_turn("How many?").await.output, r#"{"count": 3}"#);
    let told = lines(&chat.last_request().await).pop().unwrap();
    assert!(told.contains(r#"at /count, "3" is not of type "integer""#), "{told}");

    let failed = chat.turn("And now?").await;
    assert_eq!((failed.status(), &*failed.output), (RunStatus::Failed, ""));
    assert_eq!(failed.error.unwrap().code, "invalid_output");
    assert_eq!(chat.good_turn("Once more").await.output, r#"{"count": 4}"#);
}

#[tokio::test]
async fn a_server_that_takes_no_schema_is_given_it_in_the_prompt() {
    let stage = Stage::start().await;
    let replies = [Reply::http_error(400, "response_format is unavailable now"), say(r#"{"count": 3}"#)];
    let chat = stage.chat(json!({"outputSchema": schema().to_string()}), replies).await;
    assert_eq!(chat.good_turn("How many?").await.output, r#"{"count": 3}"#);

    let request = chat.last_request().await;
    assert!(request.json["response_format"].is_null() && lines(&request)[0].contains("additionalProperties"));
}

#[tokio::test]
async fn a_messages_schema_and_model_hold_for_its_run_alone() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("[1, 2]"), say("Plain words.")]).await;
    let options = json!({"options": {"outputSchema": r#"{"type": "array"}"#, "model": "larger"}});

    assert_eq!(chat.completion_of(&chat.send_with("List them", options).await).await.output, "[1, 2]");
    assert_eq!(chat.good_turn("Thanks").await.output, "");
    let models = Vec::from_iter(chat.requests().await.iter().map(|request| request.json["model"].clone()));
    assert_eq!(models, ["larger", "m"]);
}
