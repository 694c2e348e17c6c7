//! Runs that end as blocked: at a budget, or in a loop.

use serde_json::json;
use turnlog_client::v1::{Run, TaskStatus, Usage};
use turnlog_scripted_model::{Reply, ScriptedModel};

use super::stage::{Stage, call, echo, merged, office, say};

#[track_caller]
pub fn assert_blocked(run: &Run, cause: &str) {
    assert!(run.task_status() == TaskStatus::Blocked && run.reason.contains(cause), "{run:?}");
}

#[tokio::test]
async fn polling_is_no_loop_and_ends_at_the_step_budget() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    tools.gate.open();
    let model = ScriptedModel::with(|_| call("c", "office__count", json!({}))).await.unwrap();
    let chat = stage.chat_with(merged(spec, json!({"limits": {"maxSteps": 7}})), model).await;

    assert_blocked(&chat.good_turn("Wait for it").await, "max_steps is 7");
    assert_eq!((chat.requests().await.len(), tools.count()), (7, 7));
    assert!(!chat.last_request().await.body.contains("Warning"));

    let run_id = chat.send_with("Again", json!({"options": {"maxSteps": 1}})).await;
    assert_blocked(&chat.end_of(&run_id).await, "max_steps is 1");
}

#[tokio::test]
async fn past_the_token_or_cost_budget_every_call_is_told_why_it_did_not_run() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    let usage = Usage { input_tokens: 900, output_tokens: 200, ..Usage::default() };
    let calls = call("c1", "office__count", json!({})).call("c2", "office__count", "{}").usage(usage);

    for (limits, name) in
        [(json!({"maxTokens": 1_000}), "max_tokens"), (json!({"maxCostUsd": 0.01}), "max_cost_usd")]
    {
        let spec = merged(spec.clone(), json!({"limits": limits, "prices": {"input": 10, "output": 10}}));
        let chat = stage.chat(spec, [calls.clone(), say("Sorry.")]).await;
        assert_blocked(&chat.good_turn("Go").await, name);

        chat.good_turn("Why?").await;
        let results = chat.results().await;
        assert!(
            results.len() == 2
                && results.iter().all(|text| text.contains("Not executed") && text.contains(name))
        );
    }
    assert_eq!(tools.count(), 0);
}

#[tokio::test]
async fn the_cost_budget_holds_where_the_server_reports_no_usage() {
    let stage = Stage::start().await;
    let spec = json!({"tools": ["remember"], "limits": {"maxCostUsd": 0.0001}, "prices": {"input": 10}});
    let chat = stage.chat(spec, [call("c", "remember", json!({"note": "Hm."})), say("Done.")]).await;
    assert_blocked(&chat.good_turn("Go").await, "max_cost_usd");
}

#[tokio::test]
async fn the_time_budget_stops_a_model_in_mid_answer() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({"limits": {"maxTimeMs": 1_500}}), [say("Well").stall()]).await;
    assert_blocked(&chat.good_turn("Go").await, "max_time_ms");
}

#[tokio::test]
async fn a_repeated_call_is_warned_the_third_time_and_stopped_the_fifth() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let spellings = [r#"{"content": [], "isError": false}"#, r#"{"isError":false,"content":[]}"#];
    let mut replies: Vec<_> =
        (0..4).map(|step| Reply::new().call("c", "office__echo", spellings[step % 2])).collect();
    replies.extend([replies[0].clone().call("d", "office__echo", echo("other")), say("Sorry.")]);
    let chat = stage.chat(merged(spec, json!({"limits": {"maxParallelCalls": 1}})), replies).await;

    assert_blocked(&chat.good_turn("Go").await, "loop");
    chat.good_turn("Why?").await;

    let results = chat.results().await;
    let warned: Vec<bool> = results.iter().map(|text| text.contains("Warning")).collect();
    assert_eq!(warned, [false, false, true, true, false, false]);
    assert!(results[5].starts_with("Not executed: the run is in a loop"));
}
