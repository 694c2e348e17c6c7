//! Keeping requests inside the model's window, and its server's limit in bytes.

use serde_json::{Value, json};
use turnlog_client::v1::{CompactRequest, Usage};
use turnlog_scripted_model::{Reply, Request, ScriptedModel};

use super::stage::{Chat, PROVIDERS, Stage, call, echo, lines, merged, office, say};

fn wants_summary(request: &Request) -> bool {
    request.body.contains("Summarize the conversation")
}

/// A model that counts a token for so many bytes, reports that, and refuses what is past its window.
async fn model(bytes_per_token: usize, window: u64, step: fn(&Request) -> Reply) -> ScriptedModel {
    let script = move |request: &Request| {
        let input_tokens = (request.body.len() / bytes_per_token) as u64;
        match wants_summary(request) {
            _ if input_tokens > window => Reply::http_error(400, "prompt is too long"),
            true => say("THE GIST").usage(Usage { input_tokens, ..Usage::default() }),
            false => step(request).usage(Usage { input_tokens, ..Usage::default() }),
        }
    };
    ScriptedModel::with(script).await.unwrap()
}

async fn refusal_count(chat: &Chat) -> usize {
    serde_json::to_string(&chat.log().await).unwrap().matches("errorNoted").count()
}

async fn compact(chat: &Chat) -> String {
    let request = CompactRequest { session_id: chat.id.clone(), ..CompactRequest::default() };
    let run_id = chat.client.control().compact(request).await.unwrap().into_inner().run_id;
    chat.completion_of(&run_id).await.reason
}

#[tokio::test]
async fn at_950_of_1000_tokens_the_summary_request_fits_and_is_valid() {
    let stage = Stage::start().await;

    for provider in PROVIDERS {
        let model = model(4, 1_000, |_| Reply::new().reasoning("Hm.").text("Noted.")).await;
        let chat = stage.chat_with(json!({"provider": provider}), model).await;
        chat.good_turn(&"old ".repeat(850)).await;
        chat.become_agent(json!({"provider": provider, "limits": {"contextWindow": 1_000}})).await;
        chat.good_turn(&"new ".repeat(100)).await;

        let last = chat.last_request().await;
        assert!(
            last.body.contains("THE GIST") && last.body.contains("new new") && !last.body.contains("old old")
        );
        assert!(!last.body.contains("Hm."), "reasoning from before the summary would be refused");
        assert_eq!(refusal_count(&chat).await, 0);
    }
}

#[tokio::test]
async fn the_estimate_follows_reported_usage_so_a_dense_model_never_overflows() {
    let stage = Stage::start().await;
    let chat = stage
        .chat_with(json!({"limits": {"contextWindow": 4_000}}), model(2, 4_000, |_| say("Noted.")).await)
        .await;
    for _ in 0..12 {
        chat.good_turn(&"word ".repeat(200)).await;
    }

    assert!(chat.requests().await.iter().any(wants_summary));
    assert_eq!(refusal_count(&chat).await, 0);
}

#[tokio::test]
async fn a_long_turn_is_compacted_between_its_steps_and_a_call_stays_with_its_result() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let step = |request: &Request| match request.index {
        0..12 => call("c", "office__echo", echo(&format!("{} ", request.index).repeat(300))),
        _ => say("Done."),
    };
    let spec = merged(spec, json!({"limits": {"contextWindow": 2_000}}));
    let chat = stage.chat_with(spec, model(4, 2_000, step).await).await;
    chat.good_turn("Never touch prod.db").await;

    let last = chat.last_request().await;
    assert_eq!(last.body.matches("Never touch prod.db").count(), 1, "the request outlives every summary");
    assert!(last.body.contains("THE GIST") && !last.tool_results().is_empty());
    assert_eq!(refusal_count(&chat).await, 0);
}

#[tokio::test]
async fn an_overflow_in_any_servers_words_is_answered_with_a_summary() {
    let stage = Stage::start().await;

    for overflow in [
        Reply::http_error(400, "context_length_exceeded"),
        Reply::http_error(500, "exceed_context_size_error"),
        Reply::http_error(400, "The input token count (9) exceeds the maximum"),
        Reply::http_error(400, "This model's maximum context length is 8 tokens"),
        say("Hel").stream_error("prompt is too long"),
    ] {
        let chat = stage.chat(json!({}), [say("One."), overflow, say("THE GIST"), say("Two.")]).await;
        chat.good_turn(&"old ".repeat(500)).await;
        chat.good_turn("New").await;

        let sent = lines(&chat.last_request().await);
        assert!(sent[0].contains("THE GIST") && sent.last().unwrap() == "user: New", "{sent:?}");
        assert_eq!(chat.said().await, "One.Two.");
    }
}

#[tokio::test]
async fn on_an_overflow_tool_output_is_elided_until_the_request_fits() {
    let stage = Stage::start().await;
    let step = |request: &Request| match request.index {
        0 => call("c1", "shell", json!({"command": "seq 6000"})),
        _ => say("Done."),
    };
    let spec = json!({"tools": ["shell"], "policy": {"*": "TOOL_POLICY_ALLOW"}});
    let chat = stage.chat_with(spec, model(4, 1_000, step).await).await;
    chat.good_turn("Count").await;

    let result = &chat.results().await[0];
    assert!(result.starts_with("1\n2\n") && result.ends_with("were left out.]"), "{result}");
    assert!(!chat.model.requests().iter().any(wants_summary), "there is only the request to summarize");
}

#[tokio::test]
async fn a_summary_that_is_cut_off_is_never_used() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let usage = Usage { output_tokens: 7, ..Usage::default() };
    let half = say("The user wan").length().usage(usage);
    let replies = [
        call("c", "office__echo", echo(&"x".repeat(20_000))),
        say("One."),
        Reply::http_error(400, "prompt is too long"),
    ];
    let replies = replies.into_iter().chain([half.clone(), half.clone(), say("Two."), half.clone(), half]);
    let chat = stage.chat(spec, replies).await;
    chat.good_turn("Never touch prod.db").await;

    assert_eq!(chat.good_turn("More").await.usage.unwrap().output_tokens, 14);
    let last = chat.last_request().await.body;
    assert!(
        last.contains("Never touch prod.db") && last.contains("were left out") && !last.contains("user wan")
    );

    let request = CompactRequest { session_id: chat.id.clone(), ..CompactRequest::default() };
    let run_id = chat.client.control().compact(request).await.unwrap().into_inner().run_id;
    assert_eq!(chat.end_of(&run_id).await.error.unwrap().code, "unusable_summary");
}

#[tokio::test]
async fn what_can_never_fit_fails_clearly_after_a_bounded_number_of_requests() {
    let stage = Stage::start().await;
    let chat = stage.chat_with(json!({}), model(4, 1_000, |_| say("Noted.")).await).await;
    chat.good_turn("Hi").await;

    assert_eq!(chat.turn(&"long ".repeat(2_000)).await.error.unwrap().code, "context_overflow");
    assert!(chat.requests().await.len() <= 6);
    chat.good_turn("Shorter").await;
}

#[tokio::test]
async fn old_images_become_references_when_the_server_refuses_the_size() {
    let stage = Stage::start().await;
    let script = |request: &Request| match request.body.len() {
        ..=2_097_152 => say("Nice."),
        _ => Reply::http_error(413, "No"),
    };
    let png = "iVBORw0KGgoA".to_owned() + &"AAAA".repeat(600 * 1_024 / 3);
    let image = |number| {
        let name = format!("{number}.png");
        json!({"artifact": {"name": name, "mediaType": "image/png", "content": png}})
    };
    let images: Vec<Value> = (1..=5).map(image).collect();

    for per_message in [1, 5] {
        let chat = stage.chat_with(json!({}), ScriptedModel::with(script).await.unwrap()).await;
        for parts in images.chunks(per_message) {
            chat.completion_of(&chat.send_with("", json!({"parts": parts})).await).await;
        }

        let body = chat.last_request().await.body;
        assert!(body.contains("File not shown: 1.png") && !body.contains("5.png") && body.contains(&png));
        assert!(!chat.model.requests().iter().any(wants_summary));
    }
}

#[tokio::test]
async fn compact_now_replaces_the_whole_history_with_its_summary() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("One."), Reply::new(), say("THE GIST"), say("Two.")]).await;
    chat.good_turn("First").await;

    assert_eq!([compact(&chat).await, compact(&chat).await], ["", "there is nothing to compact"]);
    chat.good_turn("Second").await;

    let summary = "user: <conversation-summary>\nTHE GIST\n</conversation-summary>";
    assert_eq!(lines(&chat.last_request().await), [summary, "user: Second"]);
    assert_eq!(chat.said().await, "One.Two.");
}

#[tokio::test]
async fn a_message_can_have_the_tool_output_of_earlier_runs_elided() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let long = call("c", "office__echo", echo(&"x".repeat(1_000)));
    let chat = stage.chat(spec, [long.clone(), say("One."), long, say("Two."), say("Three.")]).await;
    let whole = async || chat.results().await.iter().map(|text| text.len() == 1_000).collect::<Vec<_>>();

    chat.good_turn("First").await;
    chat.completion_of(&chat.send_with("Second", json!({"options": {"elideEarlierResults": true}})).await)
        .await;
    assert_eq!(whole().await, [false, true]);

    chat.good_turn("Third").await;
    assert_eq!(whole().await, [false, true]);
}
