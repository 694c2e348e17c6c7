//! What the model is later sent of a question that got no answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use turnlog_client::v1::CancelRequest;
use turnlog_scripted_model::{Reply, Request, ScriptedModel};

use super::stage::{Stage, lines, say};
use crate::harness::soon;

#[tokio::test]
async fn after_an_outage_the_model_gets_the_question_once_even_if_it_is_sent_again() {
    let stage = Stage::start().await;
    let down = || Reply::http_error(503, "Overloaded");

    for (messages, expected) in [
        (&["Summarise", "try again"][..], &["user: Summarise", "user: try again"][..]),
        (&["Summarise", "Summarise", "Summarise"], &["user: Summarise"]),
        (&["Summarise", "hello?", "hello?", "hello?", "hello?"], &["user: Summarise", "user: hello?"]),
    ] {
        let replies = messages.iter().skip(1).map(|_| down()).chain([say("Done."), say("Bye.")]);
        let chat = stage.chat(json!({"limits": {"maxRetries": 0}}), replies).await;
        for message in messages {
            chat.turn(message).await;
        }
        assert_eq!(lines(&chat.last_request().await), expected);

        chat.good_turn("Thanks").await;
        assert_eq!(
            lines(&chat.last_request().await),
            [expected, &["assistant: Done.", "user: Thanks"]].concat()
        );
    }
}

#[tokio::test]
async fn a_question_that_was_stopped_before_any_output_is_sent_with_the_next() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [Reply::new().stall(), say("Done.")]).await;
    chat.send("Summarise").await;
    soon("the request", chat.model.wait_for_requests(1)).await;
    let cancel = CancelRequest { session_id: chat.id.clone(), ..Default::default() };
    chat.client.control().cancel(cancel).await.unwrap();

    chat.good_turn("In French").await;
    assert_eq!(lines(&chat.last_request().await), ["user: Summarise", "user: In French"]);
}

#[tokio::test]
async fn a_question_that_the_server_can_never_take_does_not_fail_every_later_turn() {
    let stage = Stage::start().await;

    for (status, failure_count) in [(400, 1), (500, 2)] {
        let script = move |request: &Request| match request.body.contains("poison") {
            true => Reply::http_error(status, "No."),
            false => say("Hello."),
        };
        let spec = json!({"limits": {"maxRetries": 0}});
        let chat = stage.chat_with(spec, ScriptedModel::with(script).await.unwrap()).await;

        for message in ["poison", "Hi"].into_iter().take(failure_count) {
            assert!(chat.turn(message).await.error.is_some());
        }
        chat.good_turn("Hi").await;
        assert_eq!(lines(&chat.last_request().await), ["user: Hi"]);
    }
}

#[tokio::test]
async fn an_outage_with_the_status_500_loses_no_question_however_long_it_lasts() {
    let (stage, is_down) = (Stage::start().await, Arc::new(AtomicBool::new(true)));
    let switch = is_down.clone();
    let script = move |_: &Request| match switch.load(Ordering::Relaxed) {
        true => Reply::http_error(500, "Oops."),
        false => say("Hello."),
    };
    let spec = json!({"limits": {"maxRetries": 0}});
    let chat = stage.chat_with(spec, ScriptedModel::with(script).await.unwrap()).await;

    let messages = ["Summarise", "hello?", "try again", "anyone?"];
    for message in messages {
        assert_eq!(chat.turn(message).await.error.unwrap().code, "model_unavailable");
    }
    is_down.store(false, Ordering::Relaxed);
    chat.good_turn("now?").await;

    let expected: Vec<_> = messages.iter().chain(&["now?"]).map(|text| format!("user: {text}")).collect();
    assert_eq!(lines(&chat.last_request().await), expected);
}
