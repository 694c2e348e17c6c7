//! What quotas do to a run in progress, and how tenants share a runner.

use std::time::Instant;

use serde_json::json;
use turnlog_client::v1::AgentSpec;
use turnlog_client::v1::BusyPolicy::Queue;
use turnlog_scripted_model::{Gate, ScriptedModel};

use super::stage::{Stage, cluster, office, say};
use crate::harness::soon;
use crate::workers::worker::{AGENT, apply, send};

#[tokio::test]
async fn a_run_waits_for_a_rate_rather_than_fail() {
    let stage = Stage::on(cluster().env("TURNLOG_DEFAULT_QUOTAS", "events_per_second=2")).await;
    let chat = stage.chat(json!({}), [say("One, ").text("two.")]).await;

    let start = Instant::now();
    chat.good_turn("Count.").await;
    assert_eq!(chat.said().await, "One, two.");

    // Before the run's last event come more than two buckets' worth. A slow machine only takes longer.
    assert!(start.elapsed().as_secs() >= 1, "the run was not held to the rate");
}

#[tokio::test]
async fn a_run_that_fills_its_tenant_keeps_the_answer_and_takes_no_further_step() {
    let stage = Stage::on(cluster().env("TURNLOG_DEFAULT_QUOTAS", "stored_bytes=32KiB")).await;
    let (tools, agent) = office().await;
    let answer = "word ".repeat(8_000);
    let chat = stage.chat(agent, [say(&answer).call("c1", "office__count", json!({}))]).await;

    let error = chat.turn("Go.").await.error.unwrap();
    assert!(error.code == "quota_exceeded" && error.message.contains("stored_bytes"), "{error:?}");
    assert_eq!((chat.said().await, tools.count()), (answer, 0));
}

#[tokio::test]
async fn a_tenant_with_endless_runs_leaves_another_a_place() {
    let stage = Stage::on(cluster().env("TURNLOG_MAX_RUNS", "10")).await;
    let gate = Gate::new();
    let endless = say("Working.").gate(&gate);
    let model = ScriptedModel::with(move |_| endless.clone()).await.unwrap();

    let greedy = stage.cluster.tenant("greedy").await.unwrap().client;
    let (provider, base_url) = ("openai-chat".into(), model.base_url());
    apply(&greedy, AGENT, AgentSpec { provider, base_url, model: "m".into(), ..Default::default() }).await;
    for session in 0..25 {
        send(&greedy, &session.to_string(), "Work.", Queue).await;
    }
    soon("the greedy tenant's part", gate.reached(9)).await;

    stage.chat(json!({}), [say("Hello.")]).await.good_turn("Hi.").await;
    assert_eq!(model.requests().len(), 9);

    gate.open();
    soon("the rest of its runs", model.wait_for_requests(25)).await;
}
