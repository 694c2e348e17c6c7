//! The spans of a run.

use turnlog_scripted_model::Reply;
use turnlog_testbed::Service;

use super::stage::{Stage, call, cluster, echo, office};
use crate::traces::{TRACE_ID, traced_cluster};

#[tokio::test]
async fn a_run_its_requests_and_its_tools_are_spans_of_the_senders_trace_with_no_content() {
    let (cluster, client, spans) = traced_cluster(cluster()).await;
    let (stage, (_tools, spec)) = (Stage::set(cluster, client).await, office().await);
    let words = (0..200).fold(Reply::new(), |reply, _| reply.text("private "));
    let chat = stage.chat(spec, [call("c1", "office__echo", echo("private")), words]).await;
    chat.good_turn("private").await;

    // A service sends its last spans as it stops.
    assert!(stage.cluster.replica(Service::AgentRunner, 0).terminate().await.success());
    let spans = spans.lock().unwrap().clone();
    let mut spans: Vec<_> = spans
        .into_iter()
        .filter(|(resource, _)| resource.contains("turnlog-agent-runner"))
        .map(|(_, span)| span)
        .collect();
    spans.sort_by_key(|span| span.start_time_unix_nano);

    let names: Vec<&str> = spans.iter().map(|span| span.name.as_str()).collect();
    assert_eq!(
        names,
        [&*format!("invoke_agent {}", chat.id), "chat m", "execute_tool office__echo", "chat m"]
    );
    assert_eq!(spans[0].trace_id, u128::from_str_radix(TRACE_ID, 16).unwrap().to_be_bytes());
    assert!(spans[1..].iter().all(|span| span.parent_span_id == spans[0].span_id));
    assert!(!format!("{spans:?}").contains("private"));
}
