//! Claude Code's recordings against the scripts of its model.

use serde_json::{Value, json};
use turnlog_proto::v1::RunStatus::{Canceled, Completed, Interrupted};

use crate::harness::{Backend, Session, events, json_lines, list, read, recording, recordings, text, truth};
use crate::script::{answered_requests, expected_lines, expected_outcome, scripted_lines};

fn assert_outcome_and_usage(session: &Session, truth: &Value, name: &str) {
    assert!(session.outcomes().iter().all(|outcome| *outcome == expected_outcome(truth)), "{name}");

    // Each request of the script spends the same, if it is not cut off.
    let expected = [100, 20, 5, 30, 0].map(|tokens| tokens * answered_requests(truth));
    let buckets = if truth["outcome"] == "aborted" { 3 } else { 5 };
    assert_eq!(session.tokens()[..buckets], expected[..buckets], "{name}");
}

fn child_lines(truth: &Value) -> Vec<String> {
    list(&truth["subagents"]).iter().flat_map(expected_lines).collect()
}

#[test]
fn standard_output_gives_its_truth_file_but_for_the_prompt_with_or_without_deltas() {
    for name in recordings("claude-code", ".truth.json") {
        let (input, truth) = (recording(&format!("{name}.jsonl")), truth(&format!("{name}.truth.json")));
        let whole_blocks: String =
            input.split_inclusive('\n').filter(|line| !line.contains("stream_event")).collect();

        for input in [input, whole_blocks] {
            let backend = Backend::of(&[&input]);
            let session = &backend.sessions[text(&truth["session_id"])];

            assert_eq!(
                scripted_lines(session),
                (expected_lines(&truth)[1..].to_vec(), child_lines(&truth)),
                "{name}"
            );
            assert_eq!(session.runs().len(), 1, "{name}");
            assert_outcome_and_usage(session, &truth, &name);
        }
    }
}

#[test]
fn transcripts_give_their_truth_file_whichever_is_imported_first() {
    for name in recordings("claude-code", ".truth.json").iter().filter(|name| !name.ends_with("resume-2")) {
        let truth = truth(&format!("{name}.truth.json"));
        let mut files = vec![recording(&format!("{name}.transcript.jsonl"))];
        files.extend(
            list(&truth["subagents"]).iter().map(|_| recording(&format!("{name}.child.transcript.jsonl"))),
        );

        let in_order: Vec<_> = files.iter().map(String::as_str).collect();
        for order in [in_order.clone(), in_order.into_iter().rev().collect()] {
            let backend = Backend::of(&order);
            let session = &backend.sessions[text(&truth["session_id"])];

            assert_eq!(scripted_lines(session), (expected_lines(&truth), child_lines(&truth)), "{name}");
            assert_outcome_and_usage(session, &truth, name);
        }
    }
}

#[test]
fn a_resumed_session_counts_each_turn_once() {
    for suffix in ["jsonl", "transcript.jsonl"] {
        let [first, second] = [1, 2].map(|turn| recording(&format!("claude-code/resume-{turn}.{suffix}")));
        let backend = Backend::of(&[&first, &second]);

        let mut answers = backend.session().lines();
        answers.retain(|line| line.starts_with("Assistant"));
        assert_eq!(answers, ["Assistant: Noted: Marigold.", "Assistant: Your boat is called Marigold."]);
        assert_eq!(backend.session().outcomes(), [Completed; 2]);
        assert_eq!(backend.session().tokens(), [200, 40, 10, 60, 0]);
    }
}

#[test]
fn an_interrupted_answer_is_kept_and_a_signature_is_kept_for_anthropic() {
    for suffix in ["jsonl", "transcript.jsonl"] {
        let aborted = Backend::of(&[&recording(&format!("claude-code/abort.{suffix}"))]).session().lines();
        let partial = "Once upon a time a small boat left the harbour. Once upon a time a small";
        assert_eq!(aborted.last().unwrap(), &format!("Assistant: {partial} (Interrupted)"));

        let messages =
            Backend::of(&[&recording(&format!("claude-code/thinking.{suffix}"))]).session().messages();
        let data = messages[messages.len() - 2].parts[0].provider_data.clone().unwrap();
        assert_eq!([data.provider, data.json], ["anthropic", r#"{"signature":"bW9jay1zaWduYXR1cmU="}"#]);
    }
}

#[test]
fn deltas_are_passed_on_and_a_sub_agent_is_linked_to_its_call() {
    let input = recording("claude-code/subagent.jsonl");
    let delta_count = events(&read(&input).unwrap()).iter().filter(|event| event.is_delta()).count();

    assert_eq!(delta_count, input.matches("content_block_delta").count());
    assert_eq!(Backend::of(&[&input]).session().lines()[2], "> SubAgent: general-purpose toolu_mock010a");
}

#[test]
fn a_process_that_was_killed_does_not_swallow_the_next() {
    let [first, second] = [1, 2].map(|turn| recording(&format!("claude-code/resume-{turn}.jsonl")));
    let killed = &first[..=first.trim_end().rfind('\n').unwrap()];

    assert_eq!(Backend::of(&[&(killed.to_owned() + &second)]).session().outcomes(), [Interrupted, Completed]);
}

#[test]
fn text_from_an_attempt_that_was_retried_is_not_doubled() {
    let input = recording("claude-code/resume-1.jsonl");
    let attempt: String =
        input.split_inclusive('\n').take_while(|line| !line.starts_with(r#"{"type":"assistant""#)).collect();
    let again = input.split_once('\n').unwrap().1.replace(r#""uuid":""#, r#""uuid":"2-"#);

    let lines = Backend::of(&[&(attempt + &again)]).session().lines();
    assert_eq!(lines, ["Assistant: ", "Assistant: Noted: Marigold."]);
}

fn transcript(rows: impl IntoIterator<Item = Value>) -> Backend {
    let rows = rows.into_iter().enumerate().map(|(index, mut row)| {
        (row["uuid"], row["sessionId"]) = (json!(index.to_string()), json!("session"));
        row
    });
    Backend::of(&[&json_lines(rows)])
}

fn user(content: Value) -> Value {
    json!({"type": "user", "message": {"content": content}})
}

fn assistant(block: Value, output_tokens: u64) -> Value {
    let usage = json!({"input_tokens": 10, "output_tokens": output_tokens});
    json!({"type": "assistant", "message": {"id": "m1", "content": [block], "usage": usage}})
}

#[test]
fn rows_with_no_stop_reason_end_at_the_next_prompt_and_their_usage_grows() {
    let backend = transcript([
        user(json!("One.")),
        assistant(json!({"type": "redacted_thinking", "data": "secret"}), 1),
        assistant(json!({"type": "text", "text": "Yes."}), 9),
        user(json!("Two.")),
        assistant(json!({"type": "tool_use", "id": "c1", "name": "Bash", "input": {}}), 9),
        user(json!("Three.")),
    ]);
    let session = backend.session();

    assert_eq!(session.outcomes(), [Completed, Canceled, Interrupted]);
    assert_eq!(session.tokens(), [10, 0, 0, 9, 0]);
    assert_eq!(
        session.messages()[1].parts[0].provider_data.as_ref().unwrap().json,
        r#"{"redacted":"secret"}"#
    );
}

#[test]
fn images_summaries_and_injected_text_are_told_from_the_users_words() {
    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "UE5H"}});
    let backend = transcript([
        user(
            json!([{"type": "text", "text": "<system-reminder>Hush"}, {"type": "text", "text": "See:"}, image]),
        ),
        user(json!([{"type": "tool_result", "tool_use_id": "c1", "content": [image], "is_error": true}])),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Faster."}}),
        json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"trigger": "auto"}}),
        json!({"type": "user", "isCompactSummary": true, "message": {"content": "So far."}}),
        json!({"type": "custom-title", "customTitle": "Pictures"}),
    ]);

    assert_eq!(
        backend.session().lines(),
        [
            "System: <system-reminder>Hush",
            r#"User: See: + image/png Some(Content(b"PNG"))"#,
            r#"ToolResult: c1 failed:  + image/png Some(Content(b"PNG"))"#,
            "User: Faster.",
            "Summary: So far.",
        ]
    );
    assert_eq!(backend.session().history().session().title, "Pictures");
}

#[test]
fn a_run_waits_for_the_sub_agents_in_its_background_and_not_for_those_that_have_answered() {
    let row = |agent_id: &str, block: Value, stop_reason: Value| {
        let message = json!({"content": [block], "stop_reason": stop_reason});
        json!({"type": "assistant", "isSidechain": !agent_id.is_empty(), "agentId": agent_id, "message": message})
    };
    let says = |agent_id, stop_reason| row(agent_id, json!({"type": "text", "text": "Done."}), stop_reason);
    let calls = |caller, callee: &str, shape: &str| {
        let call = json!({"type": "tool_use", "id": format!("to-{callee}"), "name": "Agent", "input": {}});
        let meta = json!({"type": "subagent-meta", "agentId": callee, "toolUseId": call["id"], "requestShape": shape});
        [row(caller, call, Value::Null), meta]
    };

    let mut rows = [calls("", "outer", "background"), calls("outer", "inner", "foreground")].concat();
    rows.extend([says("inner", Value::Null), says("outer", Value::Null), says("", json!("end_turn"))]);
    assert_eq!(transcript(rows.clone()).session().outcomes(), [Interrupted]);

    rows.push(says("outer", json!("end_turn")));
    let backend = transcript(rows);
    let scopes = backend.session().messages().into_iter().filter_map(|message| message.scope);
    let links: Vec<_> = scopes.map(|scope| format!("{}>{}", scope.parent_scope_id, scope.call_id)).collect();
    assert_eq!(links, [">to-outer", "agent-outer>to-inner"]);
    assert_eq!(backend.session().outcomes(), [Completed]);
}

/// A recording in which each final answer goes on in a second row of the same message.
fn with_second_rows(name: &str) -> String {
    let double = |line: &str| {
        let mut row: Value = serde_json::from_str(line).unwrap();
        if row["type"] != "assistant" || row["message"]["stop_reason"] != "end_turn" {
            return line.to_owned();
        }
        row["uuid"] = json!(format!("{}-2", text(&row["uuid"])));
        row["message"]["content"] = json!([{"type": "text", "text": "And more."}]);
        format!("{line}{row}\n")
    };
    recording(name).split_inclusive('\n').map(double).collect()
}

#[test]
fn an_answer_in_two_rows_is_one_run_wherever_the_transcript_was_cut() {
    let input = with_second_rows("claude-code/resume-2.transcript.jsonl");
    let whole = Backend::of(&[&input]);
    assert_eq!(whole.session().outcomes(), [Completed; 2]);
    assert_eq!(whole.session().tokens(), [200, 40, 10, 60, 0]);
    assert_eq!(whole.session().lines().last().unwrap(), "Assistant: And more.");

    for (end, _) in input.match_indices('\n').skip(2) {
        assert_eq!(Backend::of(&[&input[..=end], &input]).summary(), whole.summary(), "{end} bytes");
    }
}

#[test]
fn a_sub_agents_answer_in_two_rows_stays_in_its_scope_while_its_caller_speaks() {
    let says = |agent_id: &str, words: &str| {
        let message = json!({"id": agent_id, "content": words, "stop_reason": "end_turn"});
        json!({"type": "assistant", "isSidechain": !agent_id.is_empty(), "agentId": agent_id, "message": message})
    };
    let mut launched =
        user(json!([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "Launched."}]));
    launched["toolUseResult"] = json!({"isAsync": true});

    let backend = transcript([
        json!({"type": "last-prompt"}),
        assistant(json!({"type": "tool_use", "id": "toolu_1", "name": "Agent", "input": {}}), 1),
        launched,
        json!({"type": "subagent-meta", "agentId": "helper", "toolUseId": "toolu_1"}),
        says("helper", "One."),
        says("", "Waiting."),
        json!({"type": "last-prompt"}),
        says("helper", "Two."),
        json!({"type": "queue-operation", "content": "<task-notification><tool-use-id>toolu_1"}),
    ]);
    assert_eq!(
        backend.session().lines()[3..],
        ["> Assistant: One.", "Assistant: Waiting.", "> Assistant: Two."]
    );
    assert_eq!(backend.session().outcomes(), [Completed]);
}

#[test]
fn an_unanswered_prompt_is_a_run_of_its_own_and_the_rows_of_one_prompt_are_not() {
    let of_prompt =
        |id: &str, words: &str| json!({"type": "user", "promptId": id, "message": {"content": words}});
    let backend = transcript([
        user(json!("Anyone?")),
        user(json!("<bash-input>ls</bash-input>")),
        user(json!("<bash-stdout>notes</bash-stdout>")),
        of_prompt("p1", "Hello?"),
        of_prompt("p2", "Look at this."),
        of_prompt("p2", "And at this."),
        json!({"type": "assistant", "message": {"content": "Seen.", "stop_reason": "end_turn"}}),
    ]);
    assert_eq!(backend.session().outcomes(), [Canceled, Completed, Canceled, Completed]);
}

#[test]
fn a_title_can_come_back_and_the_users_own_outlasts_the_models() {
    let custom = |title: &str| json!({"type": "custom-title", "customTitle": title});
    let by_model = |title: &str| json!({"type": "ai-title", "aiTitle": title});
    let title_and_count =
        |backend: Backend| (backend.session().history().session().title, backend.event_count());

    assert_eq!(title_and_count(transcript(["A", "B", "A", "A"].map(custom))), ("A".into(), 3));
    let rewritten = [by_model("M"), custom("A"), by_model("M"), custom("A"), by_model("N")];
    assert_eq!(title_and_count(transcript(rewritten)), ("A".into(), 2));
}
