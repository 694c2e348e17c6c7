//! Turns with no tools, and what a user can do to them.

use serde_json::json;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, MessageStatus, RunStatus, SessionUpdated, Usage, WithdrawMessageRequest};
use turnlog_scripted_model::{Gate, Reply};

use super::stage::{KEY, PROVIDERS, Stage, lines, say};
use crate::harness::{reason, text};
use crate::workers::worker::cancel;

#[tokio::test]
async fn each_provider_answers_and_gets_its_own_reasoning_back() {
    let stage = Stage::start().await;

    for provider in PROVIDERS {
        let usage = Usage { input_tokens: 20, cache_read_tokens: 80, output_tokens: 5, ..Usage::default() };
        let first = Reply::new().reasoning("Pondering.").text("Hel").text("lo").usage(usage);
        let prices = json!({"input": 1e5, "cacheRead": 1e4, "output": 2e5});
        let spec = json!({"provider": provider, "systemPrompt": "Be brief.", "prices": prices});
        let chat = stage.chat(spec, [first, say("Bye")]).await;

        assert_eq!(chat.good_turn("Hi").await.usage, Some(Usage { cost_usd: Some(3.8), ..usage }));
        chat.good_turn("Go").await;
        assert_eq!(
            chat.history().await.iter().map(text).collect::<Vec<_>>(),
            ["Hi", "Pondering.", "Hello", "Go", "Bye"]
        );

        let request = chat.last_request().await;
        assert!(["Be brief.", "Pondering.", "Hello", "Go"].iter().all(|words| request.body.contains(words)));
        assert!(request.header("authorization").or(request.header("x-api-key")).unwrap().ends_with(KEY));
        assert_eq!(chat.client.model_request(&chat.id, 0).await.unwrap().body, request.body);
        assert_eq!(reason(chat.client.model_request(&chat.id, 1).await), "not_found");
    }
}

#[tokio::test]
async fn the_log_holds_the_prompt_once_and_no_copy_of_the_history() {
    let stage = Stage::start().await;
    let spec = json!({"systemPrompt": "A rare prompt.", "modelOptions": r#"{"temperature": 0.25}"#});
    let chat = stage.chat(spec, [say("Supercalifragilistic"), say("b"), say("c")]).await;
    for message in ["1", "2", "3"] {
        chat.good_turn(message).await;
    }

    let log = serde_json::to_string(&chat.log().await).unwrap();
    assert_eq!(["A rare prompt.", "Supercalifragilistic"].map(|words| log.matches(words).count()), [1, 1]);
    assert_eq!(chat.last_request().await.json["temperature"], 0.25);
}

#[tokio::test]
async fn deltas_are_gathered_and_none_is_lost() {
    let stage = Stage::start().await;
    let words: Vec<String> = (0..2_000).map(|number| format!("é{number} ")).collect();
    let chat = stage.chat(json!({}), [words.iter().fold(Reply::new(), Reply::text)]).await;
    chat.good_turn("Count").await;

    assert_eq!(chat.said().await, words.concat());
    assert!(chat.log().await.len() < words.len() / 2);
}

#[tokio::test]
async fn a_cancel_keeps_the_partial_answer_and_the_session_goes_on() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("Hel").stall(), say("Yes")]).await;
    let run_id = chat.send("Hi").await;
    chat.streamed("Hel").await;

    cancel(&chat.client, &chat.id).await;
    assert_eq!(chat.end_of(&run_id).await.status(), RunStatus::Canceled);
    assert_eq!(chat.history().await[1].status(), MessageStatus::Interrupted);

    chat.good_turn("There?").await;
    assert_eq!(lines(&chat.last_request().await), ["user: Hi", "assistant: Hel", "user: There?"]);
}

#[tokio::test]
async fn a_steering_message_joins_the_run_and_a_queued_one_waits() {
    let (stage, gate) = (Stage::start().await, Gate::new());
    let chat = stage.chat(json!({}), [say("One").gate(&gate), say("Two"), say("Three")]).await;
    let run_id = chat.send("Start").await;
    chat.streamed("One").await;

    let queued_id = chat.send("Later").await;
    chat.send_with("Turn left", json!({"busyPolicy": "BUSY_POLICY_STEER"})).await;
    gate.open();
    chat.completion_of(&queued_id).await;

    let expected = ["user: Start", "assistant: One", "user: Turn left", "assistant: Two", "user: Later"];
    assert_eq!(lines(&chat.last_request().await), expected);
    assert_eq!(chat.history().await[3].run_id, run_id);
}

#[tokio::test]
async fn a_steering_message_that_was_withdrawn_or_only_appended_is_passed_over() {
    let (stage, gate) = (Stage::start().await, Gate::new());
    let chat = stage.chat(json!({}), [say("One").gate(&gate)]).await;
    let run_id = chat.send("Start").await;
    chat.streamed("One").await;

    chat.send_with("Turn left", json!({"busyPolicy": "BUSY_POLICY_STEER", "idempotencyKey": "left"})).await;
    let withdrawal = WithdrawMessageRequest { session_id: chat.id.clone(), input_id: "left".into() };
    chat.client.control().withdraw_message(withdrawal).await.unwrap();

    let copy = json!({"eventId": "copy", "inputQueued": {"inputId": "copy", "assignment": {"steeredRunId": run_id}}});
    let appended = chat.client.append(&chat.id, vec![serde_json::from_value(copy).unwrap()]).await.unwrap();
    assert!(!appended.receipts[0].is_failure());
    gate.open();

    chat.completion_of(&run_id).await;
    assert_eq!(chat.requests().await.len(), 1);
}

#[tokio::test]
async fn a_note_from_outside_in_mid_run_commits_and_the_runner_goes_on() {
    let (stage, gate) = (Stage::start().await, Gate::new());
    let chat = stage.chat(json!({}), [say("Hel").gate(&gate).text("lo")]).await;
    let run_id = chat.send("Hi").await;
    chat.streamed("Hel").await;

    let note = SessionUpdated { title: Some("Greetings".into()), ..SessionUpdated::default() };
    chat.client.append(&chat.id, vec![Event::new("note", "", Body::SessionUpdated(note))]).await.unwrap();
    gate.open();
    chat.completion_of(&run_id).await;

    assert_eq!(chat.said().await, "Hello");
    assert_eq!(chat.client.get_session(&chat.id).await.unwrap().title, "Greetings");
}

#[tokio::test]
async fn an_answer_that_is_cut_by_length_or_empty_says_so() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("Once upon").length(), Reply::new()]).await;

    assert!(chat.good_turn("A story").await.reason.contains("output limit"));
    assert!(chat.history().await[1].truncated);
    assert!(chat.good_turn("More").await.reason.contains("empty"));
}

#[tokio::test]
async fn a_request_that_the_log_no_longer_gives_says_that_it_is_not_exact() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("In May.")]).await;
    chat.good_turn("When do I sow?").await;

    // As if a release had made another body of the same events.
    let log = serde_json::to_string(&chat.log().await).unwrap().replace("I sow", "I reap");
    let events = serde_json::from_str::<Vec<Event>>(&log).unwrap();
    let events = events.into_iter().map(|event| Event { seq: 0, commit_time: None, ..event });
    stage.client.append("copy", events).await.unwrap();

    let request = stage.client.model_request("copy", 0).await.unwrap();
    assert!(!request.exact && request.body.contains("I reap"), "{request:?}");
}
