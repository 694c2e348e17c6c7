//! The spans of a run.

use std::sync::Mutex;

use opentelemetry_proto::tonic::trace::v1::Span;
use serde_json::{Value, json};
use turnlog_client::v1::Usage;
use turnlog_scripted_model::{Reply, ScriptedModel};
use turnlog_testbed::{Builder, Service};

use super::stage::{KEY, Stage, call, cluster, echo, merged, office, say};
use crate::traces::{TRACE_ID, attribute, traced_cluster};

/// Sends `text` to an agent that calls a tool and then answers. Gives the runner's spans, and the others.
async fn spans_of_turn(builder: Builder, text: &str, replies: [Reply; 2]) -> (Vec<Span>, Vec<Span>) {
    let (cluster, client, spans) = traced_cluster(builder).await;
    let (stage, (_tools, spec)) = (Stage::set(cluster, client).await, office().await);
    let spec = merged(spec, json!({"systemPrompt": text, "tools": ["shell"]}));
    stage.chat(spec, replies).await.good_turn(text).await;
    collect(&stage, &spans).await
}

async fn collect(stage: &Stage, spans: &Mutex<Vec<(String, Span)>>) -> (Vec<Span>, Vec<Span>) {
    // A service sends its last spans as it stops.
    for service in [Service::AgentRunner, Service::Reducer, Service::Ingest] {
        assert!(stage.cluster.replica(service, 0).terminate().await.success());
    }
    let mut spans = spans.lock().unwrap().clone();
    spans.sort_by_key(|(_, span)| span.start_time_unix_nano);

    let of_runner = |is_wanted| {
        let spans = spans.iter().filter(|(resource, _)| resource.contains("agent-runner") == is_wanted);
        spans.map(|(_, span)| span.clone()).collect()
    };
    (of_runner(true), of_runner(false))
}

#[tokio::test]
async fn a_run_its_requests_and_its_tools_are_spans_of_the_senders_trace_with_no_content() {
    let usage = Usage { input_tokens: 20, cache_read_tokens: 80, output_tokens: 7, ..Usage::default() };
    let slowly = |reply: Reply, _| reply.text("private ").pause(std::time::Duration::from_millis(10));
    let replies =
        [call("c1", "office__echo", echo("private")), (0..100).fold(Reply::new(), slowly).usage(usage)];
    let (spans, others) = spans_of_turn(cluster(), "private", replies).await;

    let session = attribute(&spans[0], "session");
    let names: Vec<&str> = spans.iter().map(|span| span.name.as_str()).collect();
    assert_eq!(names, [&*format!("invoke_agent {session}"), "chat m", "execute_tool office__echo", "chat m"]);
    assert_eq!(spans[0].trace_id, u128::from_str_radix(TRACE_ID, 16).unwrap().to_be_bytes());
    assert!(spans[1..].iter().all(|span| span.parent_span_id == spans[0].span_id));
    assert!(!format!("{spans:?}{others:?}").contains("private"));

    for span in &spans {
        assert_eq!(attribute(span, "gen_ai.conversation.id"), session);
        assert!(["tenant", "session", "run"].iter().all(|id| !attribute(span, id).is_empty()), "{span:?}");
    }
    for (place, key, value) in [
        (0, "gen_ai.provider.name", "openai"),
        (1, "gen_ai.response.finish_reasons", "tool_call"),
        (2, "gen_ai.tool.call.id", "c1"),
        (3, "gen_ai.usage.input_tokens", "100"),
        (3, "gen_ai.usage.cache_read.input_tokens", "80"),
        (3, "gen_ai.usage.output_tokens", "7"),
        (3, "server.address", "127.0.0.1"),
    ] {
        assert_eq!(attribute(&spans[place], key), value, "{key}");
    }

    // The request, the start of the answer and its end are commits that are traced. The hundred deltas are not.
    let commit_count = others.iter().filter(|span| span.parent_span_id == spans[3].span_id).count();
    assert!((3..=4).contains(&commit_count), "{commit_count}");
    assert!(others.iter().any(|span| span.name == "wait tool" && attribute(span, "subject") == "c1"));
}

#[tokio::test]
async fn content_is_shown_when_the_operator_asks_and_secrets_are_not() {
    let text = format!("Use {KEY}.");
    // A call cannot carry the key, so the command puts it together.
    let arguments = json!({"command": format!("printf 'Use %s%s.' {} {}", &KEY[..12], &KEY[12..])});
    let replies = [call("c1", "shell", arguments.clone()), say(&text)];
    let (spans, _) = spans_of_turn(cluster().env("TURNLOG_TRACE_CONTENT", "true"), &text, replies).await;

    let shown = |place: usize, key| serde_json::from_str::<Value>(&attribute(&spans[place], key)).unwrap();
    let masked = "Use [redacted].";
    let parts = json!([{"type": "text", "content": masked}]);
    let call = json!({"type": "tool_call", "id": "c1", "name": "shell", "arguments": arguments});

    assert_eq!(shown(1, "gen_ai.system_instructions"), parts);
    assert_eq!(shown(1, "gen_ai.input.messages"), json!([{"role": "user", "parts": parts}]));
    assert_eq!(shown(3, "gen_ai.input.messages")[1], json!({"role": "assistant", "parts": [call]}));
    assert_eq!(shown(3, "gen_ai.input.messages")[2]["parts"][0]["type"], "tool_call_response");
    assert_eq!(
        shown(3, "gen_ai.output.messages"),
        json!([{"role": "assistant", "parts": parts, "finish_reason": "stop"}])
    );
    assert_eq!(shown(2, "gen_ai.tool.call.arguments"), arguments);
    assert_eq!(attribute(&spans[2], "gen_ai.tool.call.result"), masked);
    assert!(!format!("{spans:?}").contains(KEY));
}

#[tokio::test]
async fn a_sub_agents_spans_are_under_its_call() {
    let (cluster, client, spans) = traced_cluster(cluster()).await;
    let stage = Stage::set(cluster, client).await;
    let _helper =
        stage.named("helper", json!({}), ScriptedModel::replying([say("Two.")]).await.unwrap()).await;
    let replies = [call("c1", "helper", json!({"prompt": "Count."})), say("Done.")];
    stage.chat(json!({"agents": ["helper"]}), replies).await.good_turn("Go").await;

    let (spans, _) = collect(&stage, &spans).await;
    let names: Vec<&str> = spans.iter().map(|span| span.name.as_str()).collect();
    assert_eq!(names[1..], ["chat m", "execute_tool helper", "invoke_agent helper", "chat m", "chat m"]);
    let parent = |span: &Span| spans.iter().position(|parent| parent.span_id == span.parent_span_id);
    assert_eq!(Vec::from_iter(spans[1..].iter().filter_map(parent)), [0, 0, 2, 3, 0]);
}
