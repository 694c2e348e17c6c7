//! The ksadk shapes against ksadk's own output for the same traces.

use std::fs;

use serde_json::{Value, json};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{ContinuationCreated, ContinuationKind, Decision};
use turnlog_sources::{Output, Reader};
use turnlog_views::{Obstacle, checkpoints};

use crate::support::{Log, values};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testing/recordings/ksadk");
const TRACES: [&str; 7] = [
    "a2ui_surface",
    "approval",
    "artifact",
    "checkpoint_continuation",
    "reasoning",
    "text",
    "tool_call_result",
];

/// Ids that are ours, raw events that are left out, and what ksadk's test setup supplied.
const NOT_PROMISED: [&str; 13] = [
    "event_id",
    "EventId",
    "MessageId",
    "source",
    "runtimeEvent",
    "runtime_event",
    "conversationItem",
    "Metadata",
    "Blocks",
    "agent_id",
    "user_id",
    "session_id",
    "SessionId",
];

fn import(trace: &str) -> Log {
    let mut log = Log::default();
    let input = fs::read(format!("{RECORDINGS}/{trace}.jsonl")).unwrap();

    for output in Reader::new(Some("ksadk")).unwrap().push(&input).unwrap() {
        let Output::Event { event, .. } = output else { panic!("{output:?}") };
        log.try_append(event).unwrap();
    }
    log
}

/// Every field of ksadk's must be in ours, which may have more.
fn assert_covers(ours: &Value, theirs: &Value, path: &str) {
    match (ours, theirs) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, field) in fields.iter().filter(|(name, _)| !NOT_PROMISED.contains(&name.as_str())) {
                let path = format!("{path}.{name}");
                assert_covers(ours.get(name).unwrap_or_else(|| panic!("no {path} in {ours}")), field, &path);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            assert_eq!(ours.len(), theirs.len(), "{path}: {ours:#?}");
            ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_covers(ours, theirs, path));
        }
        _ => assert_eq!(ours, theirs, "{path}"),
    }
}

/// Compares each trace's export with ksadk's, after `adjust` has had each of ksadk's rows.
fn compare(format: &str, key: &str, adjust: impl Fn(Value) -> Vec<Value>) {
    let mut compared = 0;
    for trace in TRACES {
        let views: Value =
            serde_json::from_slice(&fs::read(format!("{RECORDINGS}/{trace}.views.json")).unwrap()).unwrap();
        let rows = views[key].as_array().unwrap().iter().filter(|row| !row.is_null());
        let theirs: Vec<Value> = rows.cloned().flat_map(&adjust).collect();

        compared += theirs.len();
        assert_covers(&values(&import(trace).export(format)).into(), &theirs.into(), trace);
    }
    assert!(compared > 0);
}

#[test]
fn v1_matches_ksadk() {
    compare("ksadk-v1", "v1_identity_replace", |event| vec![event]);
}

#[test]
fn studio_matches_ksadk() {
    compare("ksadk-studio", "studio", |event| vec![event]);
}

#[test]
fn a2ui_matches_ksadk() {
    compare("a2ui", "a2ui", |call| call["operations"].as_array().unwrap().clone());
}

#[test]
fn actions_match_ksadk_but_for_the_spaces_that_python_puts_in_json() {
    compare("ksadk-actions", "server_action_event", |row| {
        vec![serde_json::from_str(&row.to_string().replace(r#"\": "#, r#"\":"#)).unwrap()]
    });
}

#[test]
fn messages_match_ksadk() {
    compare("ksadk-messages", "session_messages", |row| vec![row]);
}

/// The status and the result of each call in `ksadk-messages`.
fn tool_outcomes(log: &Log) -> Value {
    let rows = values(&log.export("ksadk-messages"));
    let events = rows.iter().filter_map(|row| row["ToolEvents"].as_array()).flatten();
    events
        .filter(|event| event["Type"] == "tool_call")
        .map(|call| json!([call["Status"], call["Result"]]))
        .collect()
}

#[test]
fn each_call_in_the_messages_has_its_own_result_from_whichever_run() {
    let mut log = Log::asking("Go");
    log.call("c", "read", "{}").result("c", "one").call("c", "read", "{}").call("c", "read", "{}");
    log.result("c", "two").complete_run().start_run().result("c", "three");
    log.result("d", "early").call("d", "read", "{}");

    let expected = ["one", "two", "three", "early"].map(|result| json!(["completed", result]));
    assert_eq!(tool_outcomes(&log), json!(expected));
}

#[test]
fn a_call_in_the_messages_stops_running_when_it_is_refused_or_its_run_ends() {
    let mut log = Log::asking("Go");
    log.call("c1", "rm", "{}").call("c2", "read", "{}").request_approval("a1", "c1");
    log.resolve("a1", Decision::Rejected);

    assert_eq!(tool_outcomes(&log), json!([["failed", null], ["running", null]]));
    assert_eq!(tool_outcomes(log.complete_run()), json!([["failed", null], ["failed", null]]));
}

#[test]
fn a_message_with_no_time_of_its_own_has_that_of_its_commit() {
    let mut log = Log::asking("Go");
    log.events.iter_mut().for_each(|event| event.time = None);

    let committed = log.events.last().unwrap().commit_time.unwrap();
    assert_eq!(values(&log.export("ksadk-messages"))[0]["Timestamp"], committed.seconds as f64);
}

#[test]
fn checkpoints_match_ksadk() {
    let promised = turnlog_views::format("checkpoints").unwrap().promises;
    compare("checkpoints", "server_checkpoint", |row| {
        vec![promised.iter().map(|name| (*name, row[name].clone())).collect()]
    });
}

#[test]
fn a_checkpoint_can_be_resumed_unless_it_is_terminal_local_or_refused() {
    let cases = [
        (true, json!({ "capability": { "backend": "postgres" } }), None),
        (true, json!({ "capability": { "is_terminal": true } }), Some(Obstacle::Terminal)),
        (true, json!({ "capability": { "backend": "memory" } }), Some(Obstacle::ProcessLocal)),
        (true, json!({ "scope": "process_local" }), Some(Obstacle::ProcessLocal)),
        (false, json!({}), Some(Obstacle::Refused)),
    ];
    let mut log = Log::asking("Save.");
    let mut save = |kind: ContinuationKind, resumable, metadata: &Value| {
        let (continuation_id, kind) = (format!("k{}", log.head_seq()), kind.into());
        let created = ContinuationCreated { continuation_id, kind, resumable, ..Default::default() };
        let mut event = log.event(Body::ContinuationCreated(created));
        event.source.as_mut().unwrap().metadata = metadata.to_string();
        log.try_append(event).unwrap();
    };
    save(ContinuationKind::ThreadResume, true, &json!({}));
    cases
        .iter()
        .for_each(|(resumable, metadata, _)| save(ContinuationKind::GraphCheckpoint, *resumable, metadata));

    let obstacles: Vec<_> = checkpoints(&log.events).iter().map(|checkpoint| checkpoint.obstacle).collect();
    assert_eq!(obstacles, cases.map(|(.., obstacle)| obstacle));
}
