//! Scripted AG-UI streams against the messages that `@ag-ui/client` 1.0.0 assembled from them.

use serde_json::{Value, json};
use turnlog_proto::v1::RunStatus::{Canceled, Completed, Failed, Interrupted};

use crate::harness::{Backend, events, json_lines, list, read, recording, recordings, text, truth};

fn expected_lines(message: &Value) -> Vec<String> {
    let indent = if message["subagentRunId"].is_null() { "" } else { "> " };
    let words = message["content"].as_str().map(|content| match text(&message["role"]) {
        "user" => format!("User: {content}"),
        "reasoning" => format!("Reasoning: {content}"),
        "tool" => format!("ToolResult: {} {content}", text(&message["toolCallId"])),
        _ => format!("Assistant: {content}"),
    });
    let calls = list(&message["toolCalls"]).iter().map(|call| {
        let function = &call["function"];
        format!(
            "ToolCall: {} {} {}",
            text(&call["id"]),
            text(&function["name"]),
            text(&function["arguments"])
        )
    });
    words.into_iter().chain(calls).map(|line| format!("{indent}{line}")).collect()
}

fn import(name: &str) -> Backend {
    Backend::of(&[&recording(&format!("ag-ui/{name}.sse"))])
}

fn run_of(events: impl IntoIterator<Item = Value>) -> Backend {
    let start = json!({"type": "RUN_STARTED", "threadId": "thread", "runId": "run"});
    Backend::of(&[&json_lines([start].into_iter().chain(events))])
}

#[test]
fn each_stream_gives_the_messages_that_the_stock_client_has() {
    let is_message = |line: &String| {
        !["Data:", "Error:", "Approval:", "> SubAgent:"].iter().any(|kind| line.starts_with(kind))
    };

    for name in recordings("ag-ui", ".sse") {
        let lines = Backend::of(&[&recording(&format!("{name}.sse"))]).session().lines();
        let mut lines: Vec<_> =
            lines.into_iter().filter(is_message).map(|line| line.replace(" (Failed)", "")).collect();
        let mut expected: Vec<_> =
            list(&truth(&format!("{name}.truth.json"))).iter().flat_map(expected_lines).collect();

        // The client moves a result up to its call, past a sub-agent's messages.
        for lines in [&mut lines, &mut expected] {
            lines.sort_by_key(|line| line.starts_with("> "));
        }
        assert_eq!(lines, expected, "{name}");
    }
}

#[test]
fn json_lines_give_the_same_as_server_sent_events() {
    let sse = recording("ag-ui/tool.sse");
    let named = sse.replace("data: ", ": ping\nevent: message\nid: 1\ndata:");

    for variant in [sse.replace("data: ", ""), named] {
        assert_eq!(events(&read(variant).unwrap()), events(&read(&sse).unwrap()));
    }
}

#[test]
fn usage_state_sub_agents_and_errors_are_kept() {
    assert_eq!(import("tool").session().tokens(), [95, 20, 5, 20, 10]);
    assert_eq!(
        import("tool").session().lines()[5],
        r#"Data: {"reads":0} + [{"op":"replace","path":"/reads","value":1}]"#
    );
    assert_eq!(import("subagent").session().lines()[2], "> SubAgent: counter c1");
    assert_eq!(
        import("error").session().lines()[1..],
        ["Assistant: Once upon (Failed)", "Error: The model is down."]
    );
}

#[test]
fn an_interrupt_waits_until_the_next_run_answers_it() {
    let input = recording("ag-ui/interrupt.sse");
    let first_run = &input[..input.rfind(r#"data: {"type":"RUN_STARTED""#).unwrap()];
    assert_eq!(Backend::of(&[first_run]).session().outcomes(), [Interrupted]);

    for (input, outcomes) in
        [(input.clone(), &[Completed; 2][..]), (input.replace("run-2", "run-1"), &[Completed])]
    {
        let backend = Backend::of(&[&input]);
        assert_eq!(backend.session().lines()[2], r#"Approval: c1 Water it? Approved{"approved":true}"#);
        assert_eq!(backend.session().outcomes(), outcomes);
    }
}

#[test]
fn a_reopened_id_is_another_message_and_a_snapshot_repeats_none() {
    let chunk = |delta| json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": delta});
    let backend = run_of([
        chunk("One."),
        json!({"type": "CUSTOM", "name": "tick", "value": 1}),
        chunk("Two."),
        json!({"type": "MESSAGES_SNAPSHOT", "messages": [{"id": "other", "role": "assistant", "content": "One.Two."}]}),
        json!({"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}),
    ]);

    assert_eq!(
        backend.session().lines(),
        ["Assistant: One.", r#"Data: {"name":"tick","value":1}"#, "Assistant: Two."]
    );
    assert_eq!(backend.session().outcomes(), [Canceled]);
}

#[test]
fn an_error_before_any_run_is_a_failed_run() {
    let backend = Backend::of(&[r#"{"type":"RUN_ERROR","message":"No key."}"#]);
    assert_eq!(
        (backend.session().lines(), backend.session().outcomes()),
        (vec!["Error: No key.".into()], vec![Failed])
    );
}

#[test]
fn the_events_after_a_broken_or_lost_start_are_a_run_of_their_own() {
    let input = recording("ag-ui/interrupt.sse");
    let start = input.lines().rfind(|line| line.contains("RUN_STARTED")).unwrap();

    for (kept_bytes, problem_count) in [(start.len() - 4, 1), (40, 1), (12, 1), (0, 0)] {
        let (input, mut backend) = (input.replace(start, &start[..kept_bytes]), Backend::default());
        assert_eq!(backend.import(&input).len(), problem_count);
        assert_eq!(backend.import(&input).len(), problem_count);

        assert_eq!(backend.session().lines()[3..], ["ToolResult: c1 2 litres", "Assistant: Watered."]);
        assert_eq!(backend.session().outcomes(), [Completed; 2]);
    }
}

#[test]
fn a_broken_start_still_names_its_thread_and_a_trailing_snapshot_starts_nothing() {
    let input = ["tool", "chunks"].map(|name| recording(&format!("ag-ui/{name}.sse"))).concat();
    let cut = |line: &str| {
        format!("{}\n", if line.contains("RUN_STARTED") { &line[..line.len() - 4] } else { line })
    };
    let broken = input.lines().map(cut).collect::<String>() + r#"{"type":"STATE_SNAPSHOT","snapshot":{}}"#;

    let mut backend = Backend::default();
    assert_eq!(backend.import(&broken).len(), 3);
    assert!(backend.sessions.keys().eq(Backend::of(&[&input]).sessions.keys()));
    let outcomes: Vec<_> = backend.sessions.values().map(|session| session.outcomes()).collect();
    assert_eq!(outcomes, [vec![Completed], vec![Completed; 2]]);
}
