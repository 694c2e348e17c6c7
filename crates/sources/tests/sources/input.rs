//! Input as people really hand it over: other encodings, damage, and the wrong file.

use serde_json::{Value, json};
use turnlog_core::{Fault, Reason, limits};
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;
use turnlog_sources::{Output, Reader, names};

use crate::harness::{Backend, events, json_lines, read, read_pieces, recording};

fn events_of(input: impl AsRef<[u8]>) -> Vec<Event> {
    let (_, outputs) = read_pieces(input.as_ref().chunks(7)).unwrap();
    assert_eq!(problems(&outputs), []);
    events(&outputs).into_iter().cloned().collect()
}

fn problems(outputs: &[Output]) -> Vec<(u64, Reason)> {
    let problem = |output: &Output| match output {
        Output::Problem { line, fault } => Some((*line, fault.reason)),
        Output::Event { .. } | Output::Answer { .. } => None,
    };
    outputs.iter().filter_map(problem).collect()
}

fn failure(source: Option<&str>, input: &str) -> Fault {
    let attempt = || {
        let mut reader = Reader::new(source)?;
        reader.push(input.as_bytes())?;
        reader.finish()
    };
    attempt().unwrap_err()
}

#[test]
fn marks_line_endings_blank_lines_and_utf_16_change_nothing() {
    for path in ["opencode/text.sse", "opencode/tool.export.json", "ksadk/reasoning.jsonl"] {
        let input = recording(path);
        let windows = format!("\u{feff}\r\n{}", input.replace('\n', "\r\n\r\n"));
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();

        let returns = input.replace('\n', "\r");

        for variant in [windows.as_bytes(), returns.as_bytes(), input.trim_end().as_bytes(), &little, &big] {
            assert_eq!(events_of(variant), events_of(&input), "{path}");
        }
    }
}

#[test]
fn records_may_be_indented_or_listed() {
    let input = recording("ksadk/approval.jsonl");
    let records: Vec<Value> = input.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let indented: String = records.iter().map(|record| format!("{record:#}\n")).collect();

    let data_lines = |record: &Value| format!("data: {}\n\n", record.to_string().replace(',', ",\ndata: "));
    let server_sent: String = records.iter().map(data_lines).collect();

    for variant in [indented, server_sent, json!(records).to_string(), format!("{:#}", json!(records))] {
        assert_eq!(events_of(variant), events_of(&input));
    }
}

#[test]
fn an_export_gives_its_turns_before_the_document_ends() {
    let export: Value = serde_json::from_str(&recording("opencode/tool.export.json")).unwrap();
    let one_line = export.to_string();
    let mut reader = Reader::new(None).unwrap();

    let outputs = reader.push(one_line.strip_suffix("]}").unwrap().as_bytes()).unwrap();
    assert!(events(&outputs).last().unwrap().ends_run());
    assert_eq!(problems(&reader.finish().unwrap()), [(1, Reason::InvalidJson)]);
}

#[test]
fn half_a_pair_and_bytes_that_are_not_utf_8_become_the_replacement_character() {
    let input = recording("ksadk/text.jsonl");
    let (before, after) = input.rsplit_once(r#""text":""#).unwrap();
    let damaged = [before.as_bytes(), br#""text":"\ud83d\u0000"#, b"\xff", after.as_bytes()].concat();

    let events = events_of(damaged);
    assert!(events[events.len() - 2].parts()[0].payload().starts_with("\u{fffd}\0\u{fffd}"));
    assert!(events[events.len() - 1].ends_run());
}

#[test]
fn a_last_event_whose_text_ends_in_half_a_pair_is_kept_and_ends_its_run() {
    let start = r#"{"type":"RUN_STARTED","threadId":"thread","runId":"run"}"#;
    let end = r#"{"type":"RUN_ERROR","message":"cut \ud83d"}"#;

    for ending in ["", "\n"] {
        let events = events_of(format!("{start}\n{end}{ending}"));
        let Some(Body::RunFailed(failed)) = &events.last().unwrap().body else { panic!("{events:?}") };
        assert_eq!(failed.error.as_ref().unwrap().message, "cut \u{fffd}");
    }
}

#[test]
fn json_payloads_keep_their_bytes() {
    let arguments = r#"{"zz":1, "a":2.0,"big":1e400}"#;
    let input = recording("ksadk/approval.jsonl")
        .replace(r#"{"bed":3}"#, arguments)
        .replace(r#"{"litres":2}"#, "null");
    let lines = Backend::of(&[&input]).session().lines();

    assert_eq!(lines[0], format!("ToolCall: c1 water {arguments}"));
    assert_eq!(lines[2], "ToolResult: c1 null");
}

#[test]
fn broken_lines_are_named_and_the_rest_is_read() {
    let input = recording("ksadk/text.jsonl");
    let (first, rest) = input.split_once('\n').unwrap();
    let damaged = format!("Starting up\n{first}\n{{\n{{\"schema_version\":2}}\n{rest}{}", &first[..40]);
    let outputs = read(&damaged).unwrap();

    let last = damaged.lines().count() as u64;
    let expected = [
        (1, Reason::InvalidJson),
        (3, Reason::InvalidJson),
        (4, Reason::InvalidEvent),
        (last, Reason::InvalidJson),
    ];
    assert_eq!(problems(&outputs), expected);
    assert_eq!(events(&outputs), events(&read(&input).unwrap()));
}

#[test]
fn a_server_sent_event_that_is_cut_short_spoils_no_other() {
    let input = recording("ag-ui/tool.sse").replace("\n\n", "\r\n");
    let damaged = input.replacen("\r\n", "\r\ndata: {\"type\":\r\n", 1) + "data: {";
    let (_, outputs) = read_pieces(damaged.as_bytes().chunks(1)).unwrap();

    let last = damaged.lines().count() as u64;
    assert_eq!(problems(&outputs), [(2, Reason::InvalidJson), (last, Reason::InvalidJson)]);
    assert_eq!(events(&outputs), events(&read(&input).unwrap()));
}

#[test]
fn a_value_of_the_wrong_type_is_named_by_its_field() {
    let input = recording("ksadk/text.jsonl").replace(r#""framework":"ksadk""#, r#""framework":7"#);
    let fault =
        Reason::InvalidEvent.because("source.framework: invalid type: integer `7`, expected a string");

    assert_eq!(read(input).unwrap()[0], Output::Problem { line: 1, fault });
}

#[test]
fn a_line_past_the_limit_is_a_problem_and_the_next_is_read() {
    let input = recording("ksadk/text.jsonl");
    let (first, rest) = input.split_at(input.find('\n').unwrap() + 1);
    let mebibyte = vec![b'x'; 1 << 20];
    let long_line = vec![mebibyte.as_slice(); (limits::REQUEST_BYTES.max >> 20) + 1];

    let (_, outputs) =
        read_pieces([&[first.as_bytes()][..], &long_line, &[b"\n", rest.as_bytes()]].concat()).unwrap();
    assert_eq!(problems(&outputs), [(2, Reason::LimitExceeded)]);
    assert_eq!(events(&outputs).len(), input.lines().count());
}

#[test]
fn input_that_cannot_be_read_at_all_says_why() {
    let listed = names().collect::<Vec<_>>().join(", ");
    let ksadk = recording("ksadk/text.jsonl");
    let cases = [
        (Some("cursor"), "", Reason::UnknownSource, listed.as_str()),
        (None, " \n", Reason::InvalidRequest, "the input is empty"),
        (None, "a,b\n1,2\n", Reason::UnknownSource, &listed),
        (None, "\n{\"eventId\": 1,,}\n", Reason::InvalidJson, "line 2: "),
        (Some("opencode"), &ksadk, Reason::UnknownSource, "line 1 is from the source ksadk, not opencode"),
        (Some("ksadk"), "{}\n", Reason::UnknownSource, "line 1 is not from the source ksadk"),
    ];

    for (source, input, reason, words) in cases {
        let fault = failure(source, input);
        assert!(fault.reason == reason && fault.message.contains(words), "{input:?}: {fault}");
    }
}

#[test]
fn an_endless_stream_of_something_else_is_given_up_on() {
    let fault = Reader::new(None).unwrap().push("y\n".repeat(1_000).as_bytes()).unwrap_err();
    assert_eq!(fault.reason, Reason::UnknownSource);
}

#[test]
fn unknown_kinds_are_counted_under_a_bounded_number_of_names() {
    let input = json_lines((0..500).map(|number| json!({"type": format!("new.{number}"), "properties": {}})));
    let (reader, outputs) = read_pieces([input.as_bytes()]).unwrap();

    assert_eq!((outputs, reader.skipped()["new.0"]), (vec![], 1));
    assert_eq!((reader.skipped().len(), reader.skipped().values().sum::<u64>()), (65, 500));
}

#[test]
fn an_exported_log_is_read_back_as_the_same_log() {
    let original = Backend::of(&[&recording("opencode/subagent.sse")]);
    let export = turnlog_views::format("events").unwrap().export("session", &original.session().log);

    assert_eq!(Backend::of(&[&export, &export]).session().log, original.session().log);
}
