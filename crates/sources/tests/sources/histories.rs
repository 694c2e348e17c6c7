//! What a user said, and what the agent's own model still has, in invented inputs with the shapes of real ones.

use serde_json::{Value, json};

use crate::harness::{Backend, json_lines, list, text};

/// The texts of the model's history, one after another.
fn remembered(rows: impl IntoIterator<Item = Value>) -> Vec<String> {
    let input = json_lines(rows);
    let backend = Backend::of(&[&input, &input]);
    let export = turnlog_views::format("openai-chat").unwrap().export("s", &backend.session().log);

    let messages: Value = serde_json::from_str(&export).unwrap();
    let words = |message: &Value| match &message["content"] {
        Value::Array(blocks) => blocks.iter().map(|block| text(&block["text"]).to_owned()).collect(),
        content => vec![text(content).to_owned()],
    };
    let texts = list(&messages).iter().flat_map(words).filter(|words| !words.is_empty());
    texts.map(|words| if words.contains("SUMMARY") { "SUMMARY".to_owned() } else { words }).collect()
}

fn lines(rows: impl IntoIterator<Item = Value>) -> Vec<String> {
    Backend::of(&[&json_lines(rows)]).session().lines()
}

/// A row of Claude Code's, whose id is its words. Those in capitals are the user's.
fn row(words: &str, parent: impl Into<Value>) -> Value {
    let kind = if words.starts_with(char::is_uppercase) { "user" } else { "assistant" };
    let message = json!({"content": words, "stop_reason": "end_turn"});
    json!({"type": kind, "sessionId": "s", "uuid": words, "parentUuid": parent.into(), "message": message})
}

fn with(mut row: Value, fields: Value) -> Value {
    row.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    row
}

fn claude(kind: &str, fields: Value) -> Value {
    with(json!({"type": kind, "sessionId": "s"}), fields)
}

#[test]
fn claude_code_rewinds_only_when_a_prompt_does_not_follow_from_the_last() {
    let start = || [row("A", Value::Null), row("a", "A"), row("B", "a"), row("b", "B")];
    let then = |rows: Vec<Value>| remembered(start().into_iter().chain(rows));

    assert_eq!(then(vec![row("C", "a"), row("D", "a"), row("d", "D")]), ["A", "a", "D", "d"]);
    assert_eq!(then(vec![row("C", Value::Null), row("c", "C")]), ["C", "c"]);
    assert_eq!(then(vec![row("C", "not in this file")]), ["A", "a", "B", "b", "C"]);

    let hook = claude("system", json!({"subtype": "stop_hook_summary", "uuid": "hook", "parentUuid": "a"}));
    assert_eq!(then(vec![hook, row("C", "hook")]), ["A", "a", "B", "b", "C"]);
}

#[test]
fn a_compaction_keeps_its_segment_and_outlasts_the_rewind_of_the_prompt_after_it() {
    let segment = json!({"preservedSegment": {"headUuid": "B", "tailUuid": "b"}});
    let boundary =
        json!({"subtype": "compact_boundary", "uuid": "cut", "parentUuid": null, "compactMetadata": segment});
    let rows = [
        row("A", Value::Null),
        row("a", "A"),
        row("B", "a"),
        row("b", "B"),
        claude("system", boundary),
        with(row("SUMMARY", "cut"), json!({"isCompactSummary": true})),
        row("C", "SUMMARY"),
        row("c", "C"),
        row("D", "SUMMARY"),
    ];
    assert_eq!(remembered(rows), ["SUMMARY", "B", "b", "D"]);
}

#[test]
fn a_queued_prompt_is_there_once_if_it_was_sent_and_never_if_it_was_not() {
    let queue = |operation: &str, content: Option<&str>| {
        claude("queue-operation", json!({"operation": operation, "content": content}))
    };
    let attached =
        claude("attachment", json!({"uuid": "x", "attachment": {"type": "queued_command", "prompt": "Q"}}));
    let said =
        |rows: Vec<Value>| lines([row("A", Value::Null)].into_iter().chain(rows).chain([row("a", "A")]));
    let enqueue = |words| queue("enqueue", Some(words));

    for rows in [
        vec![enqueue("Q"), queue("remove", None)],
        vec![enqueue("Q"), attached.clone(), queue("remove", None)],
        vec![enqueue("Q"), queue("remove", None), attached],
        vec![
            enqueue("<task-notification>"),
            enqueue("/model"),
            enqueue("Q"),
            queue("remove", None),
            queue("remove", None),
            queue("remove", None),
        ],
        vec![enqueue("Waits"), enqueue("Q"), queue("remove", Some("Q"))],
        vec![enqueue("Withdrawn"), queue("popAll", Some("Withdrawn")), enqueue("Q"), queue("remove", None)],
    ] {
        assert_eq!(said(rows.clone()), ["User: A", "User: Q", "Assistant: a"], "{rows:?}");
    }
}

#[test]
fn a_queued_prompt_follows_the_older_rows_that_were_written_after_its_removal() {
    let at = |second: u8, row: Value| with(row, json!({"timestamp": format!("2026-05-01T09:00:0{second}Z")}));
    let attached = json!({"uuid": "x", "attachment": {"type": "queued_command", "prompt": "Q"}});

    for attachment in [None, Some(at(3, claude("attachment", attached)))] {
        let rows = [
            at(0, row("A", Value::Null)),
            at(1, claude("queue-operation", json!({"operation": "enqueue", "content": "Q"}))),
            at(3, claude("queue-operation", json!({"operation": "remove"}))),
            at(2, claude("assistant", json!({"uuid": "w", "message": {"content": "Working."}}))),
        ];
        let said = lines(rows.into_iter().chain(attachment).chain([at(4, row("a", "w"))]));
        assert_eq!(said, ["User: A", "Assistant: Working.", "User: Q", "Assistant: a"]);
    }
}

#[test]
fn a_transcript_keeps_each_call_that_reuses_an_id() {
    let step = |id: &str, output: &str| {
        let call =
            json!({"id": id, "content": [{"type": "tool_use", "id": "call_0", "name": "poll", "input": {}}]});
        let result =
            json!({"content": [{"type": "tool_result", "tool_use_id": "call_0", "content": output}]});
        [
            claude("assistant", json!({"uuid": id, "message": call})),
            claude("user", json!({"uuid": format!("{id}!"), "message": result})),
        ]
    };
    let rows = [
        vec![row("A", Value::Null)],
        step("1", "busy").into(),
        step("2", "busy").into(),
        step("3", "done").into(),
    ];
    assert_eq!(remembered(rows.concat()), ["A", "busy", "busy", "done"]);
}

fn codex(kind: &str, payload: Value) -> Value {
    json!({"type": kind, "payload": payload})
}

fn message(words: &str) -> Value {
    let role = if words.starts_with(char::is_lowercase) { "assistant" } else { "user" };
    json!({"type": "message", "role": role, "content": [{"text": words}]})
}

/// A rollout with a turn for each list of messages, and then these rows.
fn rollout(turns: &[&[&str]], rest: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut rows = Vec::new();
    for turn in turns {
        rows.push(codex("event_msg", json!({"type": "task_started", "turn_id": turn[0]})));
        rows.push(codex("session_meta", json!({"id": "s"})));
        rows.extend(turn.iter().map(|words| codex("response_item", message(words))));
        rows.push(codex("event_msg", json!({"type": "task_complete"})));
    }
    [codex("session_meta", json!({"id": "s"}))].into_iter().chain(rows).chain(rest).collect()
}

#[test]
fn codex_rolls_back_by_the_users_messages_those_in_mid_turn_too() {
    let turns: &[&[&str]] = &[&["A", "a"], &["B", "b", "C", "<skill></skill>", "c"]];
    let after = |counts: &[u32]| {
        let rollback = |count| codex("event_msg", json!({"type": "thread_rolled_back", "num_turns": count}));
        remembered(rollout(turns, counts.iter().map(rollback)))
    };

    assert_eq!(after(&[1]), ["A", "a", "B", "b"]);
    assert_eq!(after(&[2]), ["A", "a"]);
    assert_eq!(after(&[9]), [""; 0]);
}

#[test]
fn a_replacement_history_is_the_history_and_nothing_shows_twice() {
    let encrypted = json!({"type": "compaction", "encrypted_content": "x"});
    let compacted =
        |history: Value| [codex("compacted", json!({"message": "", "replacement_history": history}))];
    let turns: &[&[&str]] = &[&["A", "a"], &["B", "b"]];

    let rows = rollout(turns, compacted(json!([message("A"), message("B"), encrypted])));
    assert_eq!(remembered(rows.clone()), ["A", "B"]);
    assert_eq!(lines(rows), ["User: A", "Assistant: a", "User: B", "Assistant: b", "Summary: "]);
    assert_eq!(
        remembered(rollout(turns, compacted(json!([message("B"), message("SUMMARY")])))),
        ["SUMMARY", "B"]
    );
}

#[test]
fn a_rollout_has_its_searches_as_calls_and_outlives_an_empty_id() {
    let items = [
        json!({"type": "reasoning", "id": "", "summary": []}),
        json!({"type": "web_search_call", "action": {"query": "tides"}}),
        json!({"type": "tool_search_call", "call_id": "c", "arguments": {"query": "mail"}}),
        json!({"type": "tool_search_output", "call_id": "c", "tools": ["send"]}),
    ];
    let rows = rollout(&[&["A"]], items.map(|item| codex("response_item", item)));
    let expected = ["A", "The provider ran this search. Its results were not recorded.", r#"["send"]"#];
    assert_eq!(remembered(rows), expected);
}

fn flat(id: &str, kind: &str, fields: Value) -> Value {
    with(json!({"id": id, "type": kind, "time": {"created": 1, "completed": 2}}), fields)
}

fn flat_turn(question: &str, answer: &str) -> [Value; 2] {
    let response = json!({"content": [{"type": "text", "text": answer}], "finish": "stop"});
    [flat(question, "user", json!({"text": question})), flat(answer, "assistant", response)]
}

#[test]
fn an_opencode_2_export_has_its_tools_its_compactions_and_its_revert() {
    let state = json!({"status": "completed", "input": {}, "content": [{"type": "text", "text": "output"}]});
    let step = json!({"content": [{"type": "tool", "id": "c", "name": "read", "state": state}], "finish": "tool-calls"});
    let [question, answer] = flat_turn("B", "b");
    let compaction = flat("k", "compaction", json!({"summary": "SUMMARY", "metadata": {"keepID": "B"}}));

    let messages = [
        &flat_turn("A", "a")[..],
        &[question, flat("t", "assistant", step), answer, compaction],
        &flat_turn("C", "c"),
    ];
    let export = |revert: Value| {
        [json!({"info": {"id": "s", "projectID": "p", "revert": revert}, "messages": messages.concat()})]
    };

    assert_eq!(remembered(export(Value::Null)), ["SUMMARY", "B", "output", "b", "C", "c"]);
    assert_eq!(remembered(export(json!({"messageID": "B"}))), ["A", "a"]);
}

#[test]
fn an_opencode_revert_goes_back_to_its_message_or_its_part() {
    let entry = |id: &str, info: Value, words: &[&str]| {
        let part = |text: &&str| json!({"id": text, "sessionID": "s", "messageID": id, "type": "text", "text": text});
        let known = json!({"id": id, "sessionID": "s", "time": {"created": 1, "completed": 2}});
        json!({"info": with(known, info), "parts": words.iter().map(part).collect::<Vec<_>>()})
    };
    let turn = |id: &str, question, answers: &[&str]| {
        let response = json!({"role": "assistant", "parentID": id, "finish": "stop"});
        [entry(id, json!({"role": "user"}), &[question]), entry(&format!("{id}!"), response, answers)]
    };
    let messages = [turn("1", "A", &["a", "more"]), turn("2", "B", &["b"])].concat();
    let export =
        |revert| json!({"info": {"id": "s", "projectID": "p", "revert": revert}, "messages": messages});

    assert_eq!(remembered([export(json!({"messageID": "2"}))]), ["A", "a\n\nmore"]);
    assert_eq!(remembered([export(json!({"messageID": "1!", "partID": "more"}))]), ["A", "a"]);
    Backend::of(&[&format!("Exporting session: s\n{:#}", export(Value::Null))]);
}

#[test]
fn a_finished_turn_that_the_opencode_bus_removes_is_taken_back() {
    let event = |kind: &str, properties: Value| json!({"type": kind, "properties": properties});
    let turn = |id: &str| {
        let part =
            json!({"id": format!("{id}."), "sessionID": "s", "messageID": id, "type": "text", "text": id});
        let answer = json!({
            "id": format!("{id}!"), "sessionID": "s", "role": "assistant", "parentID": id,
            "finish": "stop", "time": {"completed": 2},
        });
        [
            event("message.updated", json!({"info": {"id": id, "sessionID": "s", "role": "user"}})),
            event("message.part.updated", json!({"part": part})),
            event("message.updated", json!({"info": answer})),
            event("session.idle", json!({"sessionID": "s"})),
        ]
    };
    let after = |revert: Value| {
        let updated = event("session.updated", json!({"info": {"id": "s", "revert": revert}}));
        let removed = event("message.removed", json!({"sessionID": "s", "messageID": "B"}));
        lines(["A", "B", "C"].map(turn).concat().into_iter().chain([updated, removed]))
    };

    assert_eq!(after(json!({"messageID": "B"})), ["User: A"]);
    assert_eq!(after(Value::Null), ["User: A", "User: C"]);
}

fn ag_ui_run(run_id: &str, events: &[Value]) -> Vec<Value> {
    let bracket = |kind| [json!({"type": kind, "threadId": "s", "runId": run_id})];
    [&bracket("RUN_STARTED"), events, &bracket("RUN_FINISHED")].concat()
}

#[test]
fn a_prompt_that_is_only_in_a_snapshot_comes_before_its_answer_and_only_once() {
    let chunk = |words: &str| json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": words, "delta": words});
    let snapshot = |all: &[&str]| {
        let whole = |words: &&str| json!({"id": words, "role": message(words)["role"], "content": words});
        json!({"type": "MESSAGES_SNAPSHOT", "messages": all.iter().map(whole).collect::<Vec<_>>()})
    };
    let runs = [
        ag_ui_run("1", &[chunk("a"), snapshot(&["A", "a"])]),
        ag_ui_run("resumed", &[chunk("more"), snapshot(&["A", "a", "more"])]),
        ag_ui_run("2", &[chunk("b"), snapshot(&["A", "a", "more", "B", "b"])]),
        ag_ui_run("no snapshot", &[chunk("c")]),
    ];
    let expected = ["User: A", "Assistant: a", "Assistant: more", "User: B", "Assistant: b", "Assistant: c"];
    assert_eq!(lines(runs.concat()), expected);
}

#[test]
fn a_snapshot_adds_only_what_is_new_wherever_it_stands_in_its_run() {
    let said = |id: &str| json!({"id": id, "role": if id.starts_with('Q') { "user" } else { "assistant" }, "content": id});
    let snapshot = |messages: &[Value]| json!({"type": "MESSAGES_SNAPSHOT", "messages": messages});
    let says = |id: &str| json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": id, "delta": id});
    let thread = ["Q1", "a1", "Q2", "a2"].map(said);
    let upto = |count: usize| snapshot(&thread[..count]);

    for runs in [
        [ag_ui_run("1", &[says("a1"), upto(2)]), ag_ui_run("2", &[upto(2), says("a2"), upto(4)])].concat(),
        [ag_ui_run("1", &[upto(2)]), ag_ui_run("2", &[upto(2), upto(3), upto(4)])].concat(),
        ag_ui_run("1", &[upto(1), says("a1"), upto(3), says("a2"), upto(4)]),
    ] {
        assert_eq!(remembered(runs.clone()), ["Q1", "a1", "Q2", "a2"], "{runs:?}");
    }

    let call = json!({"type": "TOOL_CALL_CHUNK", "toolCallId": "c", "toolCallName": "f", "delta": "{}"});
    let calls = json!([{"id": "c", "function": {"name": "f", "arguments": "{}"}}]);
    let result = json!({"id": "t", "role": "tool", "toolCallId": "c", "content": "output"});
    let thread =
        [said("Q1"), json!({"id": "m", "role": "assistant", "toolCalls": calls}), result, said("a2")];
    let upto = |count: usize| snapshot(&thread[..count]);

    for second in [vec![says("a2"), upto(4)], vec![upto(3), says("a2"), upto(4)]] {
        let runs = [ag_ui_run("1", &[call.clone(), upto(2)]), ag_ui_run("2", &second)].concat();
        assert_eq!(remembered(runs), ["Q1", "output", "a2"]);
    }
}

#[test]
fn a_command_or_a_compaction_just_after_a_rewind_outlasts_it() {
    let turns = [row("A", Value::Null), row("a", "A"), row("B", "a"), row("b", "B")];
    let command =
        json!({"uuid": "x", "parentUuid": "a", "message": {"content": "<bash-input>ls</bash-input>"}});
    let boundary = json!({"subtype": "compact_boundary", "uuid": "x", "parentUuid": null, "logicalParentUuid": "a",
                          "compactMetadata": {"trigger": "manual"}});

    for (first, is_command) in [(claude("user", command), true), (claude("system", boundary), false)] {
        let said = lines(turns.iter().cloned().chain([first, row("C", "x"), row("c", "C")])).join("\n");
        assert_eq!(
            (said.contains("User: B"), said.contains("ls"), said.contains("User: C")),
            (false, is_command, true),
            "{said}"
        );
    }
}

#[test]
fn a_chunked_message_goes_on_after_an_activity() {
    let events = [
        json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "one "}),
        json!({"type": "ACTIVITY_SNAPSHOT", "messageId": "plan", "activityType": "plan", "content": {}}),
        json!({"type": "TEXT_MESSAGE_CHUNK", "delta": "two"}),
    ];
    assert_eq!(lines(ag_ui_run("1", &events))[0], "Assistant: one two");
}
