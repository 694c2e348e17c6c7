//! opencode's recordings against opencode's own final history.

use serde_json::Value;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::RunStatus;
use turnlog_proto::v1::event::Body;

use crate::harness::{Backend, Session, events, list, read, recording, recordings, text, truth};

/// The lines that opencode's stored messages call for. It stores a result with its call, so they go in pairs.
fn expected_lines(messages: &[Value]) -> Vec<String> {
    let mut lines = Vec::new();

    for message in messages {
        let (info, error) = (&message["info"], &message["info"]["error"]);
        let is_aborted = error["name"] == "MessageAbortedError";

        for part in list(&message["parts"]) {
            let words = text(&part["text"]);
            match text(&part["type"]) {
                "text" if info["summary"] == true => lines.push(format!("Summary: {words}")),
                "text" if part["synthetic"] == true => lines.push(format!("System: {words}")),
                "text" if info["role"] == "user" => lines.push(format!("User: {words}")),
                "text" if is_aborted => lines.push(format!("Assistant: {words} (Interrupted)")),
                "text" => lines.push(format!("Assistant: {words}")),
                "reasoning" => lines.push(format!("Reasoning: {words}")),
                "tool" => lines.extend(call_and_result(part)),
                _ => {}
            }
        }
        if !error.is_null() && !is_aborted {
            lines.push(format!("Error: {}", text(&error["data"]["message"])));
        }
    }
    lines
}

fn call_and_result(part: &Value) -> [String; 2] {
    let (call_id, state) = (text(&part["callID"]), &part["state"]);
    let output =
        state["error"].as_str().map_or(text(&state["output"]).into(), |error| format!("failed: {error}"));
    [
        format!("ToolCall: {call_id} {} {}", text(&part["tool"]), state["input"]),
        format!("ToolResult: {call_id} {output}"),
    ]
}

fn expected_outcomes(messages: &[Value]) -> Vec<RunStatus> {
    let prompts = messages.iter().filter(|message| message["info"]["role"] == "user");
    let outcome = |prompt: &Value| {
        let last = messages.iter().rfind(|message| message["info"]["parentID"] == prompt["info"]["id"]);
        match last.map(|message| message["info"]["error"]["name"].as_str()) {
            Some(None) => RunStatus::Completed,
            Some(Some("MessageAbortedError")) => RunStatus::Canceled,
            _ => RunStatus::Failed,
        }
    };
    prompts.map(outcome).collect()
}

/// Compares a session with the messages of its root and of its sub-agent.
fn assert_matches(session: &Session, root: &[Value], child: &[Value], name: &str) {
    let is_stored =
        |line: &String| !["Approval:", "Question:", "> SubAgent:"].iter().any(|kind| line.starts_with(kind));
    let (child_lines, root_lines): (Vec<_>, Vec<_>) =
        session.lines().into_iter().filter(is_stored).partition(|line| line.starts_with("> "));

    assert_eq!(root_lines, expected_lines(root), "{name}");
    assert_eq!(
        child_lines.iter().map(|line| &line[2..]).collect::<Vec<_>>(),
        expected_lines(child),
        "{name}"
    );
    assert_eq!(session.outcomes(), expected_outcomes(root), "{name}");
    assert_usage(session, &[root, child].concat(), name);
}

fn assert_usage(session: &Session, messages: &[Value], name: &str) {
    let sum = |pointer: &str| -> f64 {
        messages.iter().filter_map(|message| message["info"].pointer(pointer)?.as_f64()).sum()
    };
    let buckets = ["input", "cache/read", "cache/write", "output", "reasoning"];

    assert_eq!(session.tokens(), buckets.map(|bucket| sum(&format!("/tokens/{bucket}")) as u64), "{name}");
    assert!((session.usage().cost_usd() - sum("/cost")).abs() < 1e-12, "{name}");
}

fn session_id(messages: &Value) -> &str {
    text(&messages[0]["info"]["sessionID"])
}

#[test]
fn each_bus_recording_gives_its_truth_file() {
    // These two have no history of opencode's to match, and have tests of their own.
    let is_special =
        |name: &String| name.ends_with("late-join.late") || name.ends_with("error-unknown-model");

    for name in recordings("opencode", ".sse").into_iter().filter(|name| !is_special(name)) {
        let backend = Backend::of(&[&recording(&format!("{name}.sse"))]);
        let child =
            if name.ends_with("subagent") { truth(&format!("{name}.child.truth.json")) } else { Value::Null };
        let mut roots = vec![truth(&format!("{name}.truth.json"))];
        if name.ends_with("interleaved") {
            roots.push(truth(&format!("{name}.second.truth.json")));
        }

        assert_eq!(backend.sessions.len(), roots.len(), "{name}");
        for root in &roots {
            assert_matches(&backend.sessions[session_id(root)], list(root), list(&child), &name);
        }
    }
}

#[test]
fn each_stored_history_reads_as_an_export_of_itself() {
    for name in recordings("opencode", ".truth.json").iter().filter(|name| !name.ends_with("unknown-model")) {
        let path = format!("{name}.truth.json");
        assert_matches(Backend::of(&[&recording(&path)]).session(), list(&truth(&path)), &[], name);
    }
}

#[test]
fn an_export_gives_its_truth_file_and_its_title() {
    let backend = Backend::of(&[&recording("opencode/tool.export.json")]);

    assert_matches(backend.session(), list(&truth("opencode/tool.truth.json")), &[], "export");
    assert_eq!(backend.session().history().session().title, "Demo session title");
}

#[test]
fn the_run_command_gives_its_truth_file_but_for_the_prompt() {
    let (backend, messages) =
        (Backend::of(&[&recording("opencode/run-json.jsonl")]), truth("opencode/run-json.truth.json"));
    let session = &backend.sessions[session_id(&messages)];

    assert_eq!(session.lines(), expected_lines(&list(&messages)[1..]));
    assert_eq!(session.outcomes(), [RunStatus::Completed]);
    assert_usage(session, list(&messages), "run");
}

#[test]
fn an_error_with_no_assistant_message_fails_its_turn_and_no_other() {
    let failed = recording("opencode/error-unknown-model.sse");
    let next = recording("opencode/late-join.sse");
    let [failed_id, next_id] = [&failed, &next].map(|input| &input[input.find("ses_").unwrap()..][..30]);
    // The next turn must be the later one.
    let next = next.replace(next_id, failed_id).replace("17981988", "17981998");

    let backend = Backend::of(&[&(failed.clone() + &next)]);
    assert_eq!(backend.session().outcomes(), [RunStatus::Failed, RunStatus::Completed]);
    assert_eq!(
        backend.session().lines()[1..3],
        ["Error: Model not found: mock/absent.", "User: Recite the days."]
    );
    assert!(!format!("{:?}", backend.session().log).contains("ProviderModelNotFoundError"));
}

#[test]
fn an_error_that_comes_before_its_prompt_is_noted_in_that_prompts_run() {
    let input = recording("opencode/error-nonterminal.sse");
    let from_the_error = &input[input[..input.find("session.error").unwrap()].rfind("data:").unwrap()..];

    for input in [&input, from_the_error] {
        let backend = Backend::of(&[input]);
        let Some(Body::ErrorNoted(noted)) = &backend.session().log[1].body else {
            panic!("no error was noted")
        };
        assert_eq!(noted.error.as_ref().unwrap().message, "File not found: /srv/demo-project/missing.txt");
    }
}

#[test]
fn a_late_join_gets_the_whole_text_from_the_closing_part() {
    let backend = Backend::of(&[&recording("opencode/late-join.late.sse")]);

    assert_eq!(
        backend.session().lines(),
        ["Assistant: Monday Tuesday Wednesday Thursday Friday Saturday Sunday"]
    );
    assert_eq!(backend.session().outcomes(), [RunStatus::Completed]);
}

#[test]
fn an_export_taken_in_mid_turn_is_completed_by_a_later_one() {
    let (early, later) =
        (recording("opencode/late-join.midstream.json"), recording("opencode/late-join.truth.json"));

    assert_eq!(Backend::of(&[&early]).session().outcomes(), [RunStatus::Interrupted]);
    assert_eq!(Backend::of(&[&early, &later]).summary(), Backend::of(&[&later]).summary());
}

#[test]
fn permissions_questions_and_sub_agents_name_their_calls() {
    let cases = [
        ("permission", "Approval: call_mock015a wc -l notes.txt Approved"),
        ("abort-permission", "Approval: call_mock020a wc -l notes.txt (Interrupted)"),
        ("question", r#"Question: call_mock022a Which colour should the boat be? Answered[["Blue"]]"#),
        ("subagent", "> SubAgent: general call_mock027a"),
    ];
    for (name, line) in cases {
        let lines = Backend::of(&[&recording(&format!("opencode/{name}.sse"))]).session().lines();
        assert!(lines.iter().any(|found| found == line), "{lines:#?}");
    }
}

#[test]
fn a_providers_headers_and_address_are_not_stored() {
    let log = format!("{:?}", Backend::of(&[&recording("opencode/error-400.sse")]).session().log);
    assert!(log.contains("status_code") && !log.contains("keep-alive") && !log.contains("127.0.0.1"));
}

#[test]
fn deltas_take_their_times_from_their_ids() {
    let outputs = read(recording("opencode/subagent.sse")).unwrap();
    let deltas = events(&outputs).into_iter().filter(|event| event.is_delta());
    let times_ms: Vec<_> =
        deltas.map(|delta| to_micros(delta.time.unwrap()) / 1_000 - 1_798_198_630_000).collect();

    assert_eq!(times_ms, [978, 2_027, 2_029, 2_725, 2_726, 2_726]);
}

#[test]
fn a_bus_and_an_export_of_one_session_are_not_mixed() {
    let mut backend = Backend::of(&[&recording("opencode/tool.sse")]);
    let count = backend.event_count();

    assert_eq!(backend.import(&recording("opencode/tool.export.json"))[0], "source_mismatch");
    assert_eq!(backend.event_count(), count);
}
