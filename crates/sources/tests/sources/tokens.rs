//! Tokens and costs, in invented inputs with the shapes of real ones.

use serde_json::{Value, json};
use turnlog_proto::v1::event::Body;

use crate::harness::{Backend, events, json_lines, read, recording};

fn token_count(total: u64, last: Option<u64>) -> Value {
    let info = json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": last.map(|last| json!({"input_tokens": last}))});
    json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
}

fn meta(id: &str) -> Value {
    json!({"type": "session_meta", "payload": {"id": id}})
}

fn response_ids(input: &str) -> Vec<String> {
    let outputs = read(input).unwrap();
    let reports = events(&outputs).into_iter().filter_map(|event| match &event.body {
        Some(Body::UsageReported(report)) => Some(report.response_id.clone()),
        _ => None,
    });
    reports.collect()
}

#[test]
fn a_running_total_may_repeat_start_over_or_follow_another_first_row() {
    for has_last in [true, false] {
        let count = |total, last| token_count(total, has_last.then_some(last));
        let rows = [
            meta("s"),
            count(10, 10),
            count(10, 10),
            meta("s"),
            count(30, 20),
            count(10, 10),
            count(70, 40),
            count(5, 5),
        ];
        assert_eq!(Backend::of(&[&json_lines(rows)]).session().usage().total_tokens(), 75);
    }
}

#[test]
fn responses_that_only_look_alike_have_ids_of_their_own() {
    let [one, other] = ["a", "b"].map(|id| response_ids(&json_lines([meta(id), token_count(10, Some(10))])));
    assert!(one.len() == 1 && one != other);

    // Both were recorded against a server that numbers its messages from 1.
    let [one, other] = ["text", "tool"]
        .map(|name| response_ids(&recording(&format!("claude-code/{name}.transcript.jsonl"))));
    assert!(!one.is_empty() && one.iter().all(|id| !id.is_empty() && !other.contains(id)));
}

#[test]
fn writes_to_the_hour_long_cache_cost_more() {
    let cents = |hour_tokens: u64| {
        let usage = json!({"cache_creation_input_tokens": 100_000, "cache_creation": {"ephemeral_1h_input_tokens": hour_tokens}});
        let message = json!({"model": "claude-haiku-4-5", "content": "Hi.", "usage": usage});
        let input =
            json_lines([json!({"type": "assistant", "sessionId": "s", "uuid": "u", "message": message})]);

        let usage = Backend::of(&[&input, &input]).session().usage();
        ((usage.cost_usd() * 1_000.0).round() / 10.0, usage.cost_estimated)
    };
    assert_eq!([0, 100_000].map(cents), [(12.5, true), (20.0, true)]);
}
