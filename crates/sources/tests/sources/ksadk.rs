//! ksadk's traces against their expected files.

use serde_json::{Value, json};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Message, MessageStatus, Phase, RunStatus};

use crate::harness::{Backend, Session, json_lines, list, recording, recordings, truth};

fn item(message: &Message) -> Value {
    let name = |name: &str, prefix: &str| name.strip_prefix(prefix).unwrap().to_lowercase();
    let texts = message.parts.iter().filter(|part| part.content.as_ref().unwrap().name() == "text");

    json!({
        "scope_id": if message.scope_id.is_empty() { "root" } else { &message.scope_id },
        "item_id": message.item_id,
        "item_kind": name(message.kind().as_str_name(), "MESSAGE_KIND_"),
        "phase": (message.phase() != Phase::Unspecified).then(|| name(message.phase().as_str_name(), "PHASE_")),
        "status": match message.status() {
            MessageStatus::Interrupted => "open".to_owned(),
            status => name(status.as_str_name(), "MESSAGE_STATUS_"),
        },
        "text": texts.map(|part| part.payload()).collect::<String>(),
    })
}

fn result(session: &Session) -> Value {
    let run = &session.runs()[0];
    let own_events = session.log.iter().filter(|event| event.source.is_none());
    let recovery = own_events.filter_map(|event| match event.body {
        Some(Body::ItemFailed(_)) => Some("item.failed"),
        Some(Body::RunFailed(_)) => Some("run.failed"),
        _ => None,
    });

    json!({
        "run_status": match run.status() {
            RunStatus::Completed => "completed",
            RunStatus::Failed => "failed",
            RunStatus::Canceled => "canceled",
            _ => "not_ended",
        },
        "error_code": run.error.as_ref().map(|error| &error.code),
        "recovery_event_types": recovery.collect::<Vec<_>>(),
        "items": session.messages().iter().filter(|message| !message.item_id.is_empty()).map(item).collect::<Vec<_>>(),
    })
}

#[test]
fn each_trace_gives_its_expected_file() {
    for name in recordings("ksadk", ".expected.json") {
        let mut backend = Backend::default();
        let reasons = backend.import(&recording(&format!("{name}.jsonl")));

        let mut expected = truth(&format!("{name}.expected.json"));
        let refusal = expected.as_object_mut().unwrap().remove("refused");
        let violation =
            list(&expected["recovery_event_types"]).first().map(|_| expected["error_code"].clone());

        assert_eq!(result(backend.session()), expected, "{name}");
        assert_eq!(json!(reasons), json!(Vec::from_iter(refusal.or(violation))), "{name}");
    }
}

#[test]
fn a_managed_scope_is_named_and_linked_to_its_call() {
    let backend = Backend::of(&[&recording("ksadk/subagent_managed_scope.jsonl")]);
    assert_eq!(backend.session().lines()[1], "> SubAgent: botanist c1");
}

#[test]
fn running_totals_become_disjoint_increments_even_when_delivered_twice() {
    let report = |event_id: &str, input: u64, cached: u64| {
        json!({
            "schema_version": 2, "event_id": event_id, "run_id": "r", "scope_id": "top", "mode": "cumulative",
            "source": {"framework": "adk"}, "event_type": "usage.reported",
            "input_tokens": input, "cached_tokens": cached, "output_tokens": 7, "reasoning_tokens": 2,
        })
    };
    let input = json_lines([report("a", 100, 80), report("b", 150, 90), report("a", 100, 80)]);

    assert_eq!(Backend::of(&[&input]).session().tokens(), [60, 90, 0, 5, 2]);
}

#[test]
fn a_surface_keeps_its_protocol_and_metadata() {
    let backend = Backend::of(&[&recording("ksadk/a2ui_operation_batch.jsonl")]);
    let source = backend.session().log[1].source.as_ref().unwrap();

    assert_eq!(source.protocol, "a2ui");
    assert_eq!(source.metadata, r#"{"surface_id":"card","operation_batch":true}"#);
}
