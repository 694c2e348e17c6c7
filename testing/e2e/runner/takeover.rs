//! Runners that die, freeze or shut down in mid-run.

use serde_json::json;
use turnlog_client::v1::MessageKind;
use turnlog_scripted_model::{Gate, Reply, Request, ScriptedModel};
use turnlog_testbed::{Replica, Service};

use super::budgets::assert_blocked;
use super::stage::{Chat, Stage, call, cluster, echo, lines, office, say};
use crate::harness::{eventually, soon};

const LEASE_S: i64 = 2;

async fn start(runner_count: usize, lease_s: i64) -> Stage {
    let builder = cluster().replicas(Service::AgentRunner, runner_count);
    Stage::on(builder.env("TURNLOG_LEASE_MS", (lease_s * 1_000).to_string())).await
}

async fn holder<'a>(stage: &'a Stage, chat: &Chat, run_id: &str) -> &'a Replica {
    let name = chat.run(run_id).await.lease_holder;
    let holds = |replica: &&Replica| name.split(' ').nth(1) == Some(&replica.pid().to_string());
    stage.cluster.replicas().iter().find(holds).unwrap()
}

/// Calls `tool` until it has a result, and then answers. Only the first attempt at `step` waits at the gate,
/// after that many of its pieces.
async fn model(tool: &'static str, gate: &Gate, stop: Option<(usize, usize)>) -> ScriptedModel {
    let gate = gate.clone();
    let script = move |request: &Request| {
        let wait = |reply: Reply, pieces| {
            if stop == Some((request.index, pieces)) { reply.gate(&gate) } else { reply }
        };
        if request.tool_results().is_empty() {
            let words = wait(wait(Reply::new(), 0).text("Let me "), 1).text("count. ");
            wait(wait(words.call("c1", tool, "{\"by\""), 2).call("c1", tool, ": 1}"), 3)
        } else {
            wait(wait(wait(Reply::new(), 0).text("It is "), 1).text("done."), 2)
        }
    };
    ScriptedModel::with(script).await.unwrap()
}

#[tokio::test]
async fn killed_at_any_point_of_a_response_the_run_finishes_and_the_tool_runs_once() {
    let mut stage = start(1, LEASE_S).await;
    let points =
        [(0, 0, ""), (0, 1, "Let"), (0, 2, "by"), (0, 3, "1}"), (1, 0, ""), (1, 1, "It is"), (1, 2, "done")];

    for (step, pieces, last_words) in points {
        let ((tools, spec), gate) = (office().await, Gate::new());
        tools.gate.open();
        let chat = stage.chat_with(spec, model("office__count", &gate, Some((step, pieces))).await).await;
        let run_id = chat.send("Go").await;

        soon("the gate", gate.reached(1)).await;
        if !last_words.is_empty() {
            chat.streamed(last_words).await;
        }
        stage.cluster.restart(Service::AgentRunner, 0).await.unwrap();
        chat.completion_of(&run_id).await;

        assert_eq!(
            lines(&chat.last_request().await),
            ["user: Go", "assistant: Let me count. ", "tool: count 1"]
        );
        assert_eq!((tools.count(), &*chat.said().await), (1, "Let me count. It is done."));
    }
}

#[tokio::test]
async fn killed_during_a_tool_it_runs_again_only_if_that_is_safe_and_the_queue_drains() {
    let mut stage = start(1, LEASE_S).await;

    for (tool, count, result) in
        [("office__count", 1, "tool_outcome_unknown"), ("office__peek", 2, "count 2")]
    {
        let (tools, spec) = office().await;
        let chat = stage.chat_with(spec, model(tool, &Gate::new(), None).await).await;
        let (run_id, queued_id) = (chat.send("Go").await, chat.send("And then").await);

        soon("the tool", tools.gate.reached(1)).await;
        stage.cluster.replica(Service::AgentRunner, 0).kill().await;
        tools.gate.open();
        stage.cluster.restart(Service::AgentRunner, 0).await.unwrap();
        chat.completion_of(&run_id).await;
        chat.completion_of(&queued_id).await;

        assert!(chat.results().await[0].starts_with(result));
        assert_eq!(tools.count(), count);
    }
}

#[tokio::test]
async fn a_frozen_runners_late_result_is_fenced() {
    let (stage, (tools, spec), gate) = (start(2, LEASE_S).await, office().await, Gate::new());
    let chat = stage.chat_with(spec, model("office__count", &gate, Some((1, 1))).await).await;
    let run_id = chat.send("Go").await;
    soon("the tool", tools.gate.reached(1)).await;

    let old = holder(&stage, &chat, &run_id).await;
    old.pause();
    tools.gate.open();
    soon("the takeover", gate.reached(1)).await;

    // The run is still going, so only the fence stands in the old runner's way.
    old.resume();
    eventually("the fence", async || old.log().contains("stale_fence").then_some(())).await;
    gate.open();
    chat.completion_of(&run_id).await;

    assert_eq!(
        chat.history().await.iter().filter(|entry| entry.kind() == MessageKind::ToolResult).count(),
        1
    );
    assert!(chat.results().await[0].starts_with("tool_outcome_unknown"));
    assert_eq!((tools.count(), chat.requests().await.len()), (1, 2));
}

#[tokio::test]
async fn a_tool_that_takes_three_lease_periods_runs_once() {
    let (stage, (tools, spec)) = (start(2, LEASE_S).await, office().await);
    let chat = stage.chat_with(spec, model("office__peek", &Gate::new(), None).await).await;
    let run_id = chat.send("Go").await;
    soon("the tool", tools.gate.reached(1)).await;

    let expiry_s = async || chat.run(&run_id).await.lease_expire_time.unwrap().seconds;
    let first_s = expiry_s().await;
    eventually("three periods", async || (expiry_s().await > first_s + 3 * LEASE_S).then_some(())).await;
    tools.gate.open();
    chat.completion_of(&run_id).await;

    assert_eq!((tools.count(), chat.results().await), (1, vec!["count 1".to_owned()]));
}

#[tokio::test]
async fn the_counts_of_a_loop_survive_a_takeover() {
    let (mut stage, (_tools, spec), gate) = (start(1, LEASE_S).await, office().await, Gate::new());
    let held = gate.clone();
    let script = move |request: &Request| {
        let text = ["A", "B", "C"][request.tool_results().len() % 3];
        let reply = call("c", "office__echo", echo(text)).text("Trying again.");
        if request.index == 5 { reply.gate(&held) } else { reply }
    };
    let chat = stage.chat_with(spec, ScriptedModel::with(script).await.unwrap()).await;
    let run_id = chat.send("Go").await;

    soon("the gate", gate.reached(1)).await;
    stage.cluster.restart(Service::AgentRunner, 0).await.unwrap();
    assert_blocked(&chat.end_of(&run_id).await, "loop");

    let warned: Vec<bool> = chat.results().await.iter().map(|text| text.contains("Warning")).collect();
    assert_eq!(warned, [[false; 6], [true; 6]].concat());
}

#[tokio::test]
async fn a_runner_that_shuts_down_finishes_its_tool_and_hands_its_runs_over_at_once() {
    // No test is patient enough for these leases to expire.
    let (mut stage, (tools, spec), gate) = (start(1, 3_600).await, office().await, Gate::new());
    let calling = stage.chat_with(spec, model("office__count", &gate, None).await).await;
    let streaming = stage.chat(json!({}), [say("Hel").stall(), say("Hello")]).await;
    let (calling_id, streaming_id) = (calling.send("Go").await, streaming.send("Hi").await);
    soon("the tool", tools.gate.reached(1)).await;
    streaming.streamed("Hel").await;

    let finish_tool = async {
        eventually("the release", async || {
            streaming.run(&streaming_id).await.lease_holder.is_empty().then_some(())
        })
        .await;
        tools.gate.open();
    };
    let (status, ()) = tokio::join!(stage.cluster.replica(Service::AgentRunner, 0).terminate(), finish_tool);
    assert!(status.success());

    stage.cluster.restart(Service::AgentRunner, 0).await.unwrap();
    calling.completion_of(&calling_id).await;
    streaming.completion_of(&streaming_id).await;
    assert_eq!(
        (calling.results().await, streaming.said().await),
        (vec!["count 1".to_owned()], "Hello".to_owned())
    );
}

#[tokio::test]
async fn a_run_outlasts_the_loss_of_nats_and_the_reducer() {
    let (mut stage, (tools, spec)) = (Stage::start().await, office().await);
    let chat = stage.chat_with(spec, model("office__count", &Gate::new(), None).await).await;
    let run_id = chat.send("Go").await;
    soon("the tool", tools.gate.reached(1)).await;

    stage.cluster.kill_nats().await;
    tools.gate.open();
    stage.cluster.restart_nats().await.unwrap();
    stage.cluster.restart(Service::Reducer, 0).await.unwrap();

    chat.completion_of(&run_id).await;
    assert_eq!(chat.results().await, ["count 1"]);
}
