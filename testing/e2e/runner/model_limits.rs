//! Prices, windows and limits on output that no agent has stated.

use serde_json::{Value, json};
use turnlog_client::v1::{CompactRequest, Event, MessageKind, Usage};
use turnlog_scripted_model::{Reply, Request, ScriptedModel};

use super::stage::{Stage, say};
use crate::harness::events::Producer;
use crate::harness::parse;

fn is_for_summary(request: &Request) -> bool {
    request.body.contains("Summarize the conversation")
}

#[tokio::test]
async fn a_known_model_is_priced_for_agents_and_producers_unless_somebody_states_the_cost() {
    let stage = Stage::start().await;
    let usage = Usage { input_tokens: 100_000, output_tokens: 10_000, ..Usage::default() };
    let cost =
        |usage: Option<Usage>| usage.map(|usage| ((usage.cost_usd() * 100.0).round(), usage.cost_estimated));

    for (spec, expected) in [
        (json!({"model": "claude-haiku-4-5", "limits": {"maxCostUsd": 1}}), (15.0, true)),
        (json!({"model": "claude-haiku-4-5", "prices": {"input": 2, "output": 2}}), (22.0, false)),
        (json!({"model": "our-own"}), (0.0, false)),
    ] {
        let chat = stage.chat(spec, [say("Hello.").usage(usage)]).await;
        assert_eq!(cost(chat.good_turn("Hi").await.usage), Some(expected));
    }

    let mut run = Producer::new("r");
    let report = json!({"usageReported": {"model": "claude-haiku-4-5", "usage": usage}});
    let events = vec![run.start(), run.event(parse::<Event>(report).body.unwrap()), run.finish()];
    for _ in 0..2 {
        stage.client.append("produced", events.clone()).await.unwrap();
        assert_eq!(cost(stage.client.get_session("produced").await.unwrap().usage), Some((15.0, true)));
    }
}

#[tokio::test]
async fn the_window_is_the_models_own_unless_the_agent_states_one() {
    let stage = Stage::start().await;
    for (spec, compacts) in [
        (json!({"model": "gpt-4"}), true),
        (json!({"model": "gpt-4", "limits": {"contextWindow": 100_000}}), false),
        (json!({"model": "gpt-5"}), false),
    ] {
        let chat = stage.chat_with(spec, ScriptedModel::with(|_| say("Noted.")).await.unwrap()).await;
        for _ in 0..3 {
            chat.good_turn(&"word ".repeat(2_400)).await;
        }
        assert_eq!(chat.requests().await.iter().any(is_for_summary), compacts);
    }
}

#[tokio::test]
async fn anthropic_is_asked_for_as_much_as_the_model_gives_and_always_for_more_than_its_budget() {
    let stage = Stage::start().await;
    let thinking = json!({"thinking": {"type": "enabled", "budget_tokens": 10_000}}).to_string();
    let script = |request: &Request| match request.json["max_tokens"].as_u64().unwrap() {
        asked @ 20_001.. if request.json["model"] == "small" => Reply::http_error(
            400,
            &format!(
                "max_tokens: {asked} > 20000, which is the maximum allowed number of output tokens for small"
            ),
        ),
        _ => say("Noted."),
    };

    for (model, options, expected) in [
        ("claude-sonnet-4-5-20250929", "", [64_000, 8_192].as_slice()),
        ("claude-opus-4-1", &thinking, &[32_000, 32_000]),
        ("unlisted", r#"{"reasoning_effort": "high"}"#, &[32_000, 32_000]),
        ("small", &thinking, &[32_000, 20_000, 20_000]),
    ] {
        let spec = json!({"provider": "anthropic", "model": model, "modelOptions": options});
        let chat = stage.chat_with(spec, ScriptedModel::with(script).await.unwrap()).await;
        chat.good_turn("Hi").await;
        let compact = CompactRequest { session_id: chat.id.clone(), ..Default::default() };
        chat.completion_of(&chat.client.control().compact(compact).await.unwrap().into_inner().run_id).await;

        let asked: Vec<Value> =
            chat.requests().await.iter().map(|request| request.json["max_tokens"].clone()).collect();
        assert_eq!(asked, expected, "{model}");
    }
}

#[tokio::test]
async fn anthropics_blocks_go_back_in_the_order_in_which_they_came() {
    let stage = Stage::start().await;
    let reply = Reply::new().text("First.").reasoning("Hmm.").call("c", "missing", json!({}));
    let chat = stage.chat(json!({"provider": "anthropic"}), [reply, say("Done.")]).await;
    chat.good_turn("Hi").await;

    let request = chat.last_request().await;
    let kinds: Vec<&Value> =
        request.history()[1]["content"].as_array().unwrap().iter().map(|block| &block["type"]).collect();
    assert_eq!(kinds, ["text", "thinking", "tool_use"]);
}

#[tokio::test]
async fn a_server_that_cuts_the_prompt_in_silence_is_noticed_and_then_sent_what_fits() {
    const WINDOW_TOKENS: u64 = 4_096;
    let tokens = |request: &Request| request.body.len() as u64 / 4;
    let script = move |request: &Request| {
        say("Noted.").usage(Usage { input_tokens: tokens(request).min(WINDOW_TOKENS), ..Usage::default() })
    };
    let stage = Stage::start().await;
    let chat = stage.chat_with(json!({}), ScriptedModel::with(script).await.unwrap()).await;
    for _ in 0..12 {
        chat.good_turn(&"word ".repeat(640)).await;
    }

    let history = chat.history().await;
    let errors: Vec<_> = history.iter().filter(|message| message.kind() == MessageKind::Error).collect();
    assert!(
        matches!(errors[..], [one] if one.error.as_ref().unwrap().message.contains("4096")),
        "{errors:?}"
    );
    let cut_count = chat.requests().await.iter().filter(|request| tokens(request) > WINDOW_TOKENS).count();
    assert!((1..=2).contains(&cut_count), "{cut_count}");
}
