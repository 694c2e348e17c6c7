//! All views of one log agree on its text, its calls and how its runs ended.

use std::collections::BTreeMap;

use serde_json::Value;
use turnlog_proto::v1::{Event, Part};
use turnlog_views::FORMATS;

use crate::clients::{FRONT_ENDS, Shown, live, read, text};
use crate::live::ended;
use crate::support::{Log, export, for_generated_logs, parts, sample, values};

fn ending(event_type: &str) -> Option<&'static str> {
    match event_type {
        "run.completed" => Some("completed"),
        "run.failed" => Some("failed"),
        "run.canceled" | "run.cancelled" => Some("canceled"),
        _ => None,
    }
}

/// Folds text as ksadk's clients do, by run, item and part.
fn apply(texts: &mut BTreeMap<String, String>, key: String, payload: &Value) {
    let held = texts.entry(key).or_default();
    if payload["operation"] != "append" {
        held.clear();
    }
    held.push_str(text(payload, "text"));
}

fn read_v1(frames: &[Value]) -> Shown {
    let (mut shown, mut texts) = (Shown::default(), BTreeMap::new());
    for frame in frames {
        let (run_id, payload) = (text(frame, "invocation_id"), &frame["payload"]);
        match text(frame, "event_type") {
            "text.delta" | "text.completed" if payload["scope_id"] == "root" => {
                apply(&mut texts, format!("{run_id} {} {}", payload["item_id"], payload["part_id"]), payload);
            }
            "tool.call.begin" => shown.add_call(text(payload, "name"), &payload["args"]),
            other => shown.endings.extend(ending(other).map(|ending| (run_id.into(), ending))),
        }
    }
    Shown { texts: texts.into_values().collect(), ..shown }.sorted()
}

fn read_studio(frames: &[Value]) -> Shown {
    let (mut shown, mut texts) = (Shown::default(), BTreeMap::new());
    for frame in frames {
        let (run_id, payload) = (text(&frame["payload"], "runId"), &frame["payload"]);
        match text(frame, "type") {
            "message.delta" | "message.completed" if payload["scopeId"] == "root" => {
                apply(&mut texts, format!("{run_id} {}", payload["itemId"]), payload);
            }
            "tool.completed" => shown.add_call(text(payload, "tool"), &payload["args"]),
            other => shown.endings.extend(ending(other).map(|ending| (run_id.into(), ending))),
        }
    }
    Shown { texts: texts.into_values().collect(), ..shown }.sorted()
}

fn read_ksadk_messages(rows: &[Value]) -> Shown {
    let mut shown = Shown::default();
    for row in rows.iter().filter(|row| row["Role"] == "assistant") {
        shown.texts.push(text(&row["Content"], "text").into());
        for tool in
            row["ToolEvents"].as_array().into_iter().flatten().filter(|tool| tool["Type"] == "tool_call")
        {
            shown.add_call(text(tool, "Name"), &tool["Args"]);
        }
    }
    shown.sorted()
}

fn action_endings(rows: &[Value]) -> BTreeMap<String, &'static str> {
    let of_row = |row: &Value| Some((text(row, "InvocationId").into(), ending(text(row, "EventType"))?));
    rows.iter().filter_map(of_row).collect()
}

/// Compares text and endings in every view that has them, and gives each view's calls.
fn calls_once_the_rest_agrees(events: &[Event]) -> Vec<Vec<String>> {
    let expected = Shown::of_history(events);
    let exported = |name| values(&export(name, events));
    assert_eq!(action_endings(&exported("ksadk-actions")), expected.endings);

    let messages = read_ksadk_messages(&exported("ksadk-messages"));
    assert_eq!(messages.texts, expected.texts);

    let mut calls = vec![messages.calls];
    for name in FRONT_ENDS {
        assert_eq!(read(name, &exported(name)), expected, "{name}");
    }
    for shown in [read_v1(&exported("ksadk-v1")), read_studio(&exported("ksadk-studio"))] {
        assert_eq!((&shown.texts, &shown.endings), (&expected.texts, &expected.endings));
        calls.push(shown.calls);
    }
    calls
}

#[test]
fn the_views_of_any_log_agree_on_its_text_and_endings() {
    for_generated_logs(50, |log| drop(calls_once_the_rest_agrees(&ended(log))));
}

#[test]
fn the_views_of_the_sample_agree_on_its_calls_too() {
    let events = sample().events;
    let expected = Shown::of_history(&events);

    assert_eq!(expected.calls.len(), 2);
    assert_eq!(calls_once_the_rest_agrees(&events), vec![expected.calls; 3]);
}

#[test]
fn every_export_has_the_final_text_and_the_call_and_none_has_what_was_discarded() {
    let mut log = Log::asking("Which file?");
    log.call("c1", "find_file", r#"{"name":"needle"}"#).result("c1", "found");
    log.stream("Gue").snapshot(vec![parts::text("In the haystack.")]).close().complete_run();
    log.ask("And then?").say("Withdrawn once").stream("Withdrawn twice").discard();

    // These show only checkpoints, surfaces and recorded actions.
    for format in FORMATS.iter().filter(|format| !["checkpoints", "a2ui", "recording"].contains(&format.name))
    {
        let export = log.export(format.name);
        assert!(export.contains("In the haystack.") && export.contains("find_file"), "{}", format.name);
        assert_eq!(export.contains("Withdrawn"), format.name == "events", "{}", format.name);
    }
}

#[test]
fn a_live_snapshot_leaves_a_ksadk_client_with_only_its_parts() {
    let mut log = Log::asking("Hello?");
    log.stream("Goodbye").snapshot(vec![Part::text("other", "Hello")]).close();
    log.complete_run();

    let expected = Shown::of_history(&log.events);
    assert_eq!(read_v1(&live("ksadk-v1", &log.events)), expected);
    assert_eq!(read_studio(&live("ksadk-studio", &log.events)), expected);
}
