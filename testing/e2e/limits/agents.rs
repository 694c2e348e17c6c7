//! The limits on what a hosted agent has and does.

use serde_json::{Value, json};
use tonic::Status;
use turnlog_client::v1::ApplyAgentRequest;
use turnlog_scripted_model::{Reply, ScriptedModel};

use super::{Edge, filler};
use crate::harness::events::Producer;
use crate::harness::parse;
use crate::runner::stage::{Stage, merged, say};

async fn apply(edge: &Edge<'_>, name: &str, spec: Value) -> Result<(), Status> {
    let spec = merged(json!({"provider": "openai-chat", "model": "m"}), spec);
    let request: ApplyAgentRequest = parse(json!({"name": name, "spec": spec}));
    edge.client.admin().apply_agent(request).await.map(drop)
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("a{number}")).collect()
}

pub async fn sub_agents(edge: &Edge<'_>) {
    for name in names(edge.limit.max + 1) {
        apply(edge, &name, json!({})).await.unwrap();
    }
    edge.try_both(async |count| apply(edge, "lead", json!({"agents": names(count)})).await).await;
}

pub async fn depth(edge: &Edge<'_>) {
    let above = |depth: usize| json!({"agents": Vec::from_iter(names(depth).pop())});
    for (depth, name) in names(edge.limit.max + 1).iter().enumerate() {
        apply(edge, name, above(depth)).await.unwrap();
    }
    edge.try_both(async |depth| apply(edge, "lead", above(depth)).await).await;
}

/// Here it is the model that is refused.
pub async fn calls(edge: &Edge<'_>) {
    let stage = Stage::start().await;
    let helper = stage.named("helper", json!({}), ScriptedModel::with(|_| say("Yes.")).await.unwrap()).await;
    let add = |reply: Reply, name: &String| reply.call(name, "helper", json!({"prompt": name}));
    let replies = [names(edge.limit.max + 1).iter().fold(Reply::new(), add), say("Done.")];
    let lead = stage.chat(json!({"agents": ["helper"]}), replies).await;
    lead.good_turn("Go").await;

    let last = lead.model.requests()[1].tool_results().pop().unwrap().1;
    assert!(last.contains(&format!("{} is {}", edge.limit.name, edge.limit.max)), "{last}");
    assert_eq!(helper.model.requests().len(), edge.limit.max);
}

pub async fn parallel_calls(edge: &Edge<'_>) {
    edge.try_both(async |count| apply(edge, "a", json!({"limits": {"maxParallelCalls": count}})).await).await;
}

pub async fn answer(edge: &Edge<'_>) {
    edge.client.append("s", [Producer::new("r").start()]).await.unwrap();
    let ending = |size: usize| {
        let output = json!(filler(size - 2)).to_string();
        parse(json!({"eventId": "end", "runId": "r", "runCompleted": {"output": output}}))
    };
    edge.try_both(async |size| edge.client.append("s", [ending(size)]).await).await;
}
