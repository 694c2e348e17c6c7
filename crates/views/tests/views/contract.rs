//! What every registered format must keep to. A new one is covered by its line in the registry.

use serde_json::Value;
use turnlog_core::Reason;
use turnlog_proto::v1::Event;
use turnlog_views::{FORMATS, Format, format};

use crate::support::{INTERNAL, OPAQUE, SESSION_ID, for_generated_logs, sample, values};

const DOCS: &str = include_str!("../../../../docs/reference/views.md");

fn formats() -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().copied()
}

#[test]
fn each_format_matches_the_golden_file_of_its_version() {
    let log = sample();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("golden");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);

    for format in formats() {
        let mut export = log.export(format.name);
        if format.media_type == "application/json" {
            export = format!("{:#}", values(&export)[0]);
        }
        settings.bind(|| insta::assert_snapshot!(format!("{}-v{}", format.name, format.version), export));
    }
}

fn has_field(value: &Value, path: &str) -> bool {
    match (value, path.split_once('.')) {
        (Value::Array(list), _) => list.iter().any(|element| has_field(element, path)),
        (_, Some((name, rest))) => has_field(&value[name], rest),
        (_, None) => value.get(path).is_some(),
    }
}

#[test]
fn each_promised_field_is_in_the_golden_file() {
    let log = sample();

    for format in formats().filter(|format| !format.promises.is_empty()) {
        let export = Value::from(values(&log.export(format.name)));
        for path in format.promises {
            assert!(has_field(&export, path), "{} promises {path}", format.name);
        }
    }
}

#[test]
fn the_docs_have_the_table_of_the_registry() {
    let row = |format: &Format| {
        let Format { name, version, summary, .. } = format;
        let live = if format.live { "yes" } else { "no" };
        let fields: Vec<String> = format.promises.iter().map(|path| format!("`{path}`")).collect();
        format!("| `{name}` | {version} | {summary} | {live} | {} |\n", fields.join(", "))
    };
    let table = format!("|---|---|---|---|---|\n{}\n", formats().map(row).collect::<String>());

    assert!(DOCS.contains(&table), "docs/reference/views.md should have this table:\n{table}");
}

fn leaks(format: &Format, events: &[Event]) -> bool {
    let export = format.export(SESSION_ID, events).replace(&format!("{OPAQUE}-{}", format.name), "");
    export.contains(INTERNAL) || export.contains(OPAQUE)
}

#[test]
fn only_the_log_itself_shows_source_fields_or_the_data_of_another_provider() {
    let assert_no_leak = |events: &[Event]| {
        let leaking: Vec<&str> =
            formats().filter(|format| leaks(format, events)).map(|format| format.name).collect();
        assert_eq!(leaking, ["events"]);
    };

    assert_no_leak(&sample().events);
    for_generated_logs(50, |log| assert_no_leak(&log.events));
}

fn pushed_frames(format: &Format, events: &[Event]) -> Vec<String> {
    let mut view = format.start(SESSION_ID);
    let mut frames = Vec::new();
    events.iter().for_each(|event| view.push(event, &mut frames));
    frames
}

#[test]
fn a_live_format_makes_lines_as_events_come() {
    for_generated_logs(20, |log| {
        for format in formats().filter(|format| format.live) {
            let frames = pushed_frames(format, &log.events);
            assert!(frames.iter().all(|frame| !frame.contains(['\n', '\r'])), "{}", format.name);
        }
    });
    assert!(formats().all(|format| !format.live || !pushed_frames(format, &sample().events).is_empty()));
}

#[test]
fn a_stateless_format_can_start_at_any_cursor() {
    for_generated_logs(20, |log| {
        for format in formats().filter(|format| format.stateless) {
            let one_by_one: Vec<String> =
                log.events.chunks(1).flat_map(|event| pushed_frames(format, event)).collect();
            assert_eq!(one_by_one, pushed_frames(format, &log.events), "{}", format.name);
        }
    });
}

#[test]
fn events_that_break_the_rules_still_give_a_well_formed_export() {
    for_generated_logs(30, |log| {
        let backwards: Vec<Event> = log.events.iter().rev().cloned().collect();
        let with_gaps: Vec<Event> = log.events.iter().filter(|event| event.seq % 3 != 0).cloned().collect();
        let twice: Vec<Event> = log.events.iter().flat_map(|event| [event.clone(), event.clone()]).collect();
        let with_no_seqs = log.events.iter().map(|event| Event { seq: 0, ..event.clone() }).collect();

        for events in [backwards, with_gaps, twice, with_no_seqs, vec![Event::default()], Vec::new()] {
            for format in formats() {
                let export = format.export(SESSION_ID, &events);
                if format.media_type.contains("json") {
                    assert!(values(&export).iter().all(|value| value.is_object() || value.is_array()));
                }
            }
        }
    });
}

#[test]
fn the_events_format_reads_back_as_the_log() {
    for_generated_logs(20, |log| {
        let read: Vec<Event> =
            log.export("events").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(read, log.events);
    });
}

#[test]
fn an_unknown_format_lists_the_known_ones() {
    let fault = format("yaml").unwrap_err();

    assert_eq!(fault.reason, Reason::UnknownFormat);
    assert!(fault.message.contains("yaml") && formats().all(|format| fault.message.contains(format.name)));
}
