//! What a newer release may write. It is counted or kept, whatever its fields hold, and is never a problem.

use serde_json::{Value, json};
use turnlog_sources::Output;

use crate::harness::{Backend, events, json_lines, read, read_pieces, recording};

/// The fields that the records of some source have in common.
#[rustfmt::skip]
const COMMON_FIELDS: &[&str] = &[
    "id", "uuid", "subtype", "timestamp", "session_id", "sessionId", "sessionID", "isSidechain", "agentId", "payload",
    "properties", "part", "item", "message", "usage", "error", "run_id", "schema_version", "source", "number", "text",
    "status", "index", "name", "time",
];

/// An object of an unknown type, in which each of those fields is `oddity`.
fn unknown(oddity: &Value) -> Value {
    let fields = COMMON_FIELDS.iter().map(|field| (field.to_string(), oddity.clone()));
    Value::Object(fields.chain(["type", "event_type"].map(|tag| (tag.to_owned(), json!("novel")))).collect())
}

fn oddities() -> [Value; 3] {
    [json!(-1.5), json!([1]), json!({"a": true})]
}

fn assert_counted(input: &str, record: &Value, kind: &str) {
    let (first, rest) = input.split_once('\n').unwrap();
    let (reader, outputs) = read_pieces([format!("{first}\n{record}\n{rest}").as_bytes()]).unwrap();

    assert_eq!(outputs.iter().find(|output| matches!(output, Output::Problem { .. })), None, "{first}");
    assert_eq!(events(&outputs), events(&read(input).unwrap()), "{first}");
    assert_eq!(reader.skipped().get(kind), Some(&1), "{first}: {:?}", reader.skipped());
}

#[test]
fn a_line_of_an_unknown_kind_is_counted_by_every_source() {
    let paths = [
        "claude-code/tool.jsonl",
        "claude-code/tool.transcript.jsonl",
        "codex/command.jsonl",
        "codex/command.rollout.jsonl",
        "opencode/tool.sse",
        "opencode/run-json.jsonl",
        "ag-ui/tool.sse",
        "ksadk/text.jsonl",
    ];
    let export: Value = serde_json::from_str(&recording("opencode/tool.export.json")).unwrap();
    let messages = export["messages"].as_array().unwrap().iter();
    let entries = json_lines(messages.map(|entry| json!({"parts": entry["parts"], "info": entry["info"]})));
    let actions = json_lines([1, 2].map(|ts| json!({"ts": ts, "cmd": "tap"})));

    for input in paths.map(recording).into_iter().chain([entries, actions]) {
        for oddity in oddities() {
            assert_counted(&input, &unknown(&oddity), "novel");
        }
    }
}

#[test]
fn an_event_with_an_unknown_body_is_counted_and_a_mistake_in_a_known_one_is_not() {
    let start = json!({"eventId": "1", "runId": "r", "runStarted": {}});
    assert_counted(&format!("{start}\n"), &json!({"eventId": 7, "runId": [], "novel": {}}), "novel");

    let misspelled = json!({"eventId": "2", "runID": "r", "runProgress": {}});
    assert_eq!(Backend::default().import(&json_lines([start, misspelled])), ["line 2: invalid_event"]);
}

#[test]
fn an_unknown_kind_within_a_known_line_is_counted_too() {
    for novel in oddities().iter().map(unknown) {
        let input = recording("claude-code/tool.jsonl");
        let init: Value = serde_json::from_str(input.lines().next().unwrap()).unwrap();
        let streamed = json!({"type": "stream_event", "session_id": init["session_id"], "event": novel});
        assert_counted(&input, &streamed, "stream_event/novel");
        assert_counted(&input, &json!({"type": "system", "subtype": "novel", "uuid": 7}), "system/novel");

        let part = json!({"type": "message.part.updated", "properties": {"part": novel}});
        assert_counted(&recording("opencode/tool.sse"), &part, "novel part");
    }
}

#[test]
fn an_unknown_block_or_item_is_kept_as_data() {
    for novel in oddities().iter().map(unknown) {
        let row = |role: &str| json!({"type": role, "sessionId": "s", "uuid": role, "message": {"content": [novel]}});
        let lines = Backend::of(&[&json_lines(["user", "assistant"].map(row))]).session().lines();
        assert_eq!(lines, [format!("User: {novel}"), format!("Data: {novel}")]);

        let thread = json!({"type": "thread.started", "thread_id": "s"});
        let input = json_lines([thread, json!({"type": "item.completed", "item": novel})]);
        assert_eq!(Backend::of(&[&input]).session().lines(), [format!("Data: {novel}")]);
    }
}
