//! Calls that run side by side.

use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_scripted_model::Reply;

use super::stage::{Chat, Stage, echo, merged, office, say};
use crate::harness::soon;

fn calls<const N: usize>(calls: [(&str, Value); N]) -> [Reply; 2] {
    let add = |reply: Reply, (number, (tool, arguments)): (u32, (&str, Value))| {
        reply.call(&format!("c{number}"), &format!("office__{tool}"), arguments)
    };
    [(1..).zip(calls).fold(Reply::new(), add), say("Done.")]
}

/// For each call as it started, how many had no result yet, itself included.
async fn widths(chat: &Chat) -> Vec<usize> {
    let (mut running, mut widths) = (0, Vec::new());
    for event in chat.log().await {
        match event.body {
            Some(Body::ToolStarting(_)) => {
                running += 1;
                widths.push(running);
            }
            Some(Body::ItemCompleted(item)) if item.item_id.ends_with(".result") => running -= 1,
            _ => {}
        }
    }
    widths
}

#[tokio::test]
async fn neighbouring_reads_run_at_once_and_their_results_keep_the_order_of_the_calls() {
    let (stage, (tools, spec)) = tokio::join!(Stage::start(), office());
    let replies = calls([
        ("peek", json!({"n": 1})),
        ("peek", json!({"n": 2})),
        ("echo", echo("quick")),
        ("count", json!({})),
        ("echo", echo("after")),
        ("echo", echo("last")),
    ]);
    let chat = stage.chat(spec, replies).await;
    let run_id = chat.send("Go").await;

    soon("both reads", tools.gate.reached(2)).await;
    assert_eq!(tools.count(), 2);
    tools.gate.open();
    chat.completion_of(&run_id).await;

    assert_eq!(chat.results().await[2..], ["quick", "count 3", "after", "last"]);
    assert_eq!(widths(&chat).await, [1, 2, 3, 1, 1, 2]);
}

#[tokio::test]
async fn no_more_run_at_once_than_the_agent_allows() {
    let (stage, (_tools, spec)) = tokio::join!(Stage::start(), office());
    let spec = merged(spec, json!({"limits": {"maxParallelCalls": 2}}));
    let chat = stage.chat(spec, calls(["a", "b", "c", "d", "e"].map(|text| ("echo", echo(text))))).await;
    chat.good_turn("Go").await;

    assert_eq!(chat.results().await, ["a", "b", "c", "d", "e"]);
    assert_eq!(widths(&chat).await.into_iter().max(), Some(2));
}
