//! Codex's recordings against the scripts of its model.

use serde_json::{Value, json};
use turnlog_proto::v1::RunStatus::{Canceled, Completed, Failed, Interrupted};

use crate::harness::{Backend, json_lines, recording, recordings, text, truth};
use crate::script::{answered_requests, expected_lines, expected_outcome, scripted_lines};

/// Each request of the script spends 120 tokens, 20 of them cached, and makes 30.
fn assert_usage([input, cached, _, output, reasoning]: [u64; 5], request_count: u64, name: &str) {
    assert_eq!(
        [input, cached, output + reasoning],
        [100, 20, 30].map(|tokens| tokens * request_count),
        "{name}"
    );
}

fn single_turns() -> impl Iterator<Item = (String, Value)> {
    let names = recordings("codex", ".truth.json").into_iter().filter(|name| !name.ends_with("resume-2"));
    names.map(|name| (name.clone(), truth(&format!("{name}.truth.json"))))
}

#[test]
fn each_rollout_gives_its_truth_file() {
    for (name, truth) in single_turns() {
        let backend = Backend::of(&[&recording(&format!("{name}.rollout.jsonl"))]);
        let session = &backend.sessions[text(&truth["session_id"])];

        assert_eq!(scripted_lines(session).0, expected_lines(&truth), "{name}");
        assert_eq!(session.outcomes(), [expected_outcome(&truth)], "{name}");
        assert_usage(
            session.tokens(),
            if truth["outcome"] == "aborted" { 0 } else { answered_requests(&truth) },
            &name,
        );
    }
}

#[test]
fn standard_output_gives_its_truth_file_but_for_the_prompt_and_the_models_own_calls() {
    let is_kept = |line: &String| !line.starts_with("Tool") && !line.starts_with("User");

    for (name, truth) in single_turns().filter(|(_, truth)| truth["outcome"] != "aborted") {
        let backend = Backend::of(&[&recording(&format!("{name}.jsonl"))]);
        let session = &backend.sessions[text(&truth["session_id"])];

        let [lines, expected] = [session.lines(), expected_lines(&truth)]
            .map(|lines| Vec::from_iter(lines.into_iter().filter(is_kept)));
        assert_eq!(lines, expected, "{name}");
        assert_eq!(session.outcomes(), [expected_outcome(&truth)], "{name}");
        assert_usage(session.tokens(), answered_requests(&truth), &name);
    }
}

#[test]
fn a_command_is_a_call_and_a_result_that_can_fail() {
    let failed = |path: &str| {
        let input = recording(path).replace(r#""status":"completed""#, r#""status":"failed""#);
        scripted_lines(Backend::of(&[&input]).session()).0
    };

    assert_eq!(
        failed("codex/command.jsonl")[1..3],
        [
            r#"ToolCall: item_2 command_execution {"command":"/bin/bash -lc 'cat notes.txt'"}"#,
            "ToolResult: item_2 failed: Tide table for Port Fennel\nhigh 06:12\nlow 12:40",
        ]
    );
    assert!(failed("codex/command.rollout.jsonl")[3].starts_with("ToolResult: call_mock003a failed: "));
}

#[test]
fn the_usage_of_a_thread_is_counted_once_however_its_turns_arrive() {
    let [first, second] = [1, 2].map(|turn| recording(&format!("codex/resume-{turn}.jsonl")));
    let both = format!("{first}{second}");

    for inputs in [&[&*first, &second, &first][..], &[&second, &first], &[&both, &second]] {
        let backend = Backend::of(inputs);
        assert_eq!(backend.session().outcomes(), [Completed, Completed]);
        assert_usage(backend.session().tokens(), 2, "two turns");
    }
}

#[test]
fn a_turn_that_is_cut_off_is_interrupted() {
    let input = recording("codex/command.jsonl");
    let prefix = |count| input.split_inclusive('\n').take(count).collect::<String>();

    assert_eq!(Backend::of(&[&prefix(4)]).session().outcomes(), [Interrupted]);

    let aborted = Backend::of(&[&recording("codex/abort.jsonl")]);
    let session = &aborted.sessions[text(&truth("codex/abort.truth.json")["session_id"])];
    assert_eq!((session.outcomes(), session.lines()), (vec![Interrupted], vec![]));
}

#[test]
fn turns_of_one_input_stay_apart_however_alike_they_are() {
    let (failed, whole) = (recording("codex/error-400.jsonl"), recording("codex/resume-1.jsonl"));
    let prefix = |count| whole.split_inclusive('\n').take(count).collect::<String>();
    let (empty, cut) = (prefix(3), prefix(4));

    let cases = [
        (vec![&*failed, &failed, &failed], vec![Failed; 3]),
        (vec![&cut, &whole], vec![Canceled, Completed]),
        (vec![&whole, &cut], vec![Completed, Interrupted]),
        (vec![&empty, &empty, &whole, &empty], vec![Canceled, Canceled, Completed, Interrupted]),
    ];
    for (turns, outcomes) in cases {
        let input = turns.concat();
        assert_eq!(Backend::of(&[&input]).session().outcomes(), outcomes);
        assert_eq!(Backend::of(&[turns[0], &input, &input]).session().outcomes(), outcomes);
    }
}

#[test]
fn a_turn_finds_its_stored_run_whatever_comes_between_and_continues_no_other() {
    let [first, second] = [1, 2].map(|turn| recording(&format!("codex/resume-{turn}.jsonl")));
    let prefix = |count| first.split_inclusive('\n').take(count).collect::<String>();

    let all = [&*first, &prefix(3), &second].concat();
    assert_eq!(Backend::of(&[&first, &second, &all]).session().outcomes(), [Completed, Completed, Canceled]);

    // No item of the one has an id of the other's.
    let renumbered = second.replace("item_1", "item_7");
    assert_eq!(Backend::of(&[&prefix(4), &renumbered]).session().outcomes(), [Interrupted, Completed]);
}

#[test]
fn a_resumed_rollout_counts_each_turn_once_in_older_forms_too() {
    let [first, second] = [1, 2].map(|turn| recording(&format!("codex/resume-{turn}.rollout.jsonl")));
    let without = |words: &[&str]| -> String {
        second.split_inclusive('\n').filter(|line| !words.iter().any(|word| line.contains(word))).collect()
    };
    let cases = [
        (Backend::of(&[&first, &second]), [Completed, Completed]),
        (Backend::of(&[&without(&["token_usage_record"])]), [Completed, Completed]),
        (
            Backend::of(&[&without(&["token_usage_record", "task_started", "task_complete"])]),
            [Completed, Interrupted],
        ),
    ];

    for (backend, outcomes) in cases {
        let turns = [1, 2].map(|turn| expected_lines(&truth(&format!("codex/resume-{turn}.truth.json"))));
        assert_eq!(scripted_lines(backend.session()).0, turns.concat());
        assert_eq!(backend.session().outcomes(), outcomes);
        assert_usage(backend.session().tokens(), 2, "resumed");
    }
}

#[test]
fn reasoning_is_replayed_to_openai_whole() {
    let backend = Backend::of(&[&recording("codex/reasoning.rollout.jsonl")]);
    let export = turnlog_views::format("openai-responses").unwrap().export("session", &backend.session().log);
    let items: Vec<Value> = serde_json::from_str(&export).unwrap();

    let summary = [json!({"type": "summary_text", "text": "Ten threes are 30, seven threes are 21, so 51."})];
    let encrypted = "bW9jay1lbmNyeXB0ZWQ=";
    assert_eq!(
        items[items.len() - 2],
        json!({
            "type": "reasoning", "id": "rs_mock002", "summary": summary, "content": null,
            "encrypted_content": encrypted,
        })
    );
    assert_eq!(items[items.len() - 1]["id"], "msg_mock002");
}

#[test]
fn messages_and_calls_keep_their_native_ids_and_phase() {
    let row = |payload: Value| json!({"type": "response_item", "payload": payload});
    let rows = json_lines([
        row(json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"})),
        row(json!({
            "type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary",
            "content": [{"type": "output_text", "text": "Reading"}],
        })),
        row(
            json!({"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "read", "arguments": "{}"}),
        ),
    ]);
    let recorded = recording("codex/reasoning.rollout.jsonl");
    let start: String =
        recorded.split_inclusive('\n').take_while(|line| !line.contains("rs_mock002")).collect();

    let backend = Backend::of(&[&(start + &rows)]);
    let export = turnlog_views::format("openai-responses").unwrap().export("session", &backend.session().log);
    let items: Vec<Value> = serde_json::from_str(&export).unwrap();

    let [.., reasoning, message, call, _] = &items[..] else { panic!("{export}") };
    assert_eq!([&reasoning["id"], &message["id"], &call["id"]], ["rs_1", "msg_1", "fc_1"]);
    assert_eq!(message["phase"], "commentary");
}

#[test]
fn other_tools_on_standard_output_are_calls_too() {
    let completed = |item: Value| json!({"type": "item.completed", "item": item});
    let input = json_lines([
        json!({"type": "thread.started", "thread_id": "thread"}),
        json!({"type": "turn.started"}),
        completed(json!({"id": "i1", "type": "file_change", "changes": [], "status": "completed"})),
        completed(
            json!({"id": "i2", "type": "mcp_tool_call", "server": "soil", "tool": "probe", "result": {"ph": 6}}),
        ),
    ]);

    assert_eq!(
        Backend::of(&[&input]).session().lines(),
        [
            r#"ToolCall: i1 file_change {"changes":[]}"#,
            "ToolResult: i1 completed",
            "ToolCall: i2 mcp__soil__probe {}",
            r#"ToolResult: i2 {"ph":6}"#,
        ]
    );
}

#[test]
fn a_broken_first_line_that_still_has_the_id_of_its_thread_loses_nothing() {
    for (path, lost_bytes) in [("codex/command.rollout.jsonl", 30), ("codex/command.jsonl", 1)] {
        let input = recording(path);
        let (first, rest) = input.split_once('\n').unwrap();

        let mut backend = Backend::default();
        let reasons = backend.import(&format!("{}\n{rest}", &first[..first.len() - lost_bytes]));
        assert_eq!(reasons, ["line 1: invalid_json"]);
        assert_eq!(backend.summary(), Backend::of(&[&input]).summary());
    }
}
