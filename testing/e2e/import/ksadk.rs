//! Each ksadk trace beside its expected file.

use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{Event, ImportSummary, Message, MessageStatus, Phase};

use super::{read_json, recordings};
use crate::cli::user::User;
use crate::harness::{cluster, history, log};

#[tokio::test]
async fn each_ksadk_trace_gives_its_expected_result() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;

    for path in recordings("ksadk", &[".jsonl"]) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let expected = read_json(&path.with_extension("expected.json"));

        // A second import must find the same, a violation included, and add nothing.
        for _ in 0..2 {
            let outcome = user.run(&["import", path.to_str().unwrap(), "--session", name, "--json"]).await;
            let summary: ImportSummary = serde_json::from_str(&outcome.stdout).unwrap();
            assert_eq!(result(&user, name, &summary).await, expected, "{name}");

            let violated = expected["recovery_event_types"] != json!([]);
            match expected["refused"].as_str().or(expected["error_code"].as_str().filter(|_| violated)) {
                Some(reason) => {
                    let last_line = std::fs::read_to_string(&path).unwrap().lines().count();
                    outcome.fails_with(&[&format!("{name}.jsonl:{last_line}: {reason}: ")]);
                }
                None => assert_eq!(outcome.code, Some(0), "{outcome:?}"),
            }
        }
    }
}

/// What is stored, in the terms of the expected files.
async fn result(user: &User, session_id: &str, summary: &ImportSummary) -> Value {
    let [run] = &user.runs(session_id).await[..] else { panic!("{session_id} has not one run") };
    let messages = history(&user.client, session_id).await;
    let items: Vec<Value> = messages.iter().filter(|message| !message.item_id.is_empty()).map(item).collect();
    let error_code = run.error.as_ref().map(|error| &error.code);

    let mut result = json!({
        "run_status": match run.status().is_terminal() {
            true => plain(run.status().as_str_name(), "RUN_STATUS_"),
            false => "not_ended".into(),
        },
        "error_code": error_code,
        "recovery_event_types": recovery(&log(&user.client, session_id).await),
        "items": items,
    });
    if let Some(refusal) = summary.problems.iter().find(|problem| Some(&problem.reason) != error_code) {
        result["refused"] = json!(refusal.reason);
    }
    result
}

fn item(message: &Message) -> Value {
    let texts = message.parts.iter().filter(|part| matches!(part.content, Some(Content::Text(_))));
    json!({
        "scope_id": if message.scope_id.is_empty() { "root" } else { &message.scope_id },
        "item_id": message.item_id,
        "item_kind": plain(message.kind().as_str_name(), "MESSAGE_KIND_"),
        "phase": (message.phase() != Phase::Unspecified).then(|| plain(message.phase().as_str_name(), "PHASE_")),
        "status": match message.status() {
            MessageStatus::Interrupted => "open".into(),
            status => plain(status.as_str_name(), "MESSAGE_STATUS_"),
        },
        "text": texts.map(|part| part.payload()).collect::<String>(),
    })
}

/// The events with which the reducer answered a violation.
fn recovery(log: &[Event]) -> Vec<&'static str> {
    let Some(Body::RunFailed(failure)) = &log.last().unwrap().body else { return Vec::new() };
    if failure.offending_event.is_none() {
        return Vec::new();
    }

    let failed_items = log.iter().filter(|event| matches!(event.body, Some(Body::ItemFailed(_))));
    failed_items.map(|_| "item.failed").chain(["run.failed"]).collect()
}

fn plain(value_name: &str, prefix: &str) -> String {
    value_name.strip_prefix(prefix).unwrap().to_lowercase()
}
