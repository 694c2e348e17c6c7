//! What AG-UI and the AI SDK are sent in each case that needs care.

use serde_json::{Value, json};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::*;
use turnlog_views::live::Watch;

use crate::clients::{FRONT_ENDS, follow, live, parsed, read, text};
use crate::support::{Log, parts, values};

fn started() -> Log {
    let mut log = Log::default();
    log.start_run();
    log
}

/// The types of a live stream's frames, which the model of its client must accept.
fn types(name: &str, log: &Log) -> String {
    let frames = live(name, &log.events);
    read(name, &frames);
    frames.iter().map(|frame| text(frame, "type")).collect::<Vec<_>>().join(" ")
}

fn of_type(name: &str, log: &Log, frame_type: &str) -> Vec<Value> {
    live(name, &log.events).into_iter().filter(|frame| frame["type"] == frame_type).collect()
}

fn request(log: &mut Log, kind: InteractionKind, call_id: &str) {
    let request = InteractionRequested {
        interaction_id: "i1".into(),
        kind: kind.into(),
        call_id: call_id.into(),
        prompt: "Which bed?".into(),
        schema: r#"{"type":"string"}"#.into(),
        ..Default::default()
    };
    log.add(Body::InteractionRequested(request));
}

#[test]
fn each_delta_is_sent_as_it_comes_and_a_snapshot_adds_only_what_they_lack() {
    let mut log = started();
    log.stream("He").append(parts::text("l")).snapshot(vec![Part::text("renamed", "Hello")]);

    for (name, delta) in [("ag-ui", "TEXT_MESSAGE_CONTENT"), ("ai-sdk", "text-delta")] {
        let deltas: Vec<Value> =
            of_type(name, &log, delta).iter().map(|frame| frame["delta"].clone()).collect();
        assert_eq!(deltas, ["He", "l", "lo"]);
    }
}

#[test]
fn replaced_text_is_taken_back_live_and_never_appears_in_an_export() {
    let mut log = started();
    log.say("First.").stream("Wrong").snapshot(vec![parts::text("Right")]).close().complete_run();

    for name in FRONT_ENDS {
        assert_eq!(read(name, &live(name, &log.events)).texts, ["First.", "Right"]);
        assert!(!log.export(name).contains("Wrong"));
    }
}

#[test]
fn a_failed_run_closes_its_parts_before_its_one_ending() {
    let mut log = started();
    log.stream("Let me").open(
        ItemKind::ToolCall,
        Role::Unspecified,
        vec![parts::call("c1", "read", r#"{"pa"#)],
    );
    log.fail_run("overloaded");

    assert!(types("ag-ui", &log).ends_with("TOOL_CALL_ARGS TEXT_MESSAGE_END TOOL_CALL_END RUN_ERROR"));
    assert!(types("ai-sdk", &log).ends_with("tool-output-error finish"));
    assert_eq!(of_type("ai-sdk", &log, "finish")[0]["messageMetadata"]["error"]["message"], "overloaded");
}

#[test]
fn the_ai_sdk_gets_an_error_chunk_only_where_no_later_run_would_be_lost_to_it() {
    let mut log = started();
    log.fail_run("overloaded");
    let error = json!({ "type": "error", "errorText": "overloaded" });
    let watch = Watch { run_id: Some(log.run_id.clone()), ..Watch::default() };

    assert!(parsed(&follow("ai-sdk", &log.events, watch)).contains(&error));
    assert!(values(&log.export("ai-sdk")).contains(&error));
    assert!(!live("ai-sdk", &log.events).contains(&error));
}

#[test]
fn an_approval_interrupts_once_and_the_run_goes_on_as_its_child() {
    let mut log = started();
    log.call("c1", "shell", "{}").request_approval("a1", "c1");
    log.add(Body::RunInterrupted(RunInterrupted::default())).approve("a1");
    log.add(Body::RunProgress(RunProgress::default())).result("c1", "done").complete_run();

    let finished = of_type("ag-ui", &log, "RUN_FINISHED");
    let interrupt = &finished[0]["outcome"]["interrupts"][0];
    assert_eq!([&interrupt["id"], &interrupt["reason"], &interrupt["toolCallId"]], ["a1", "tool_call", "c1"]);
    assert_eq!(finished[1]["outcome"], json!({ "type": "success" }));
    assert_eq!(of_type("ag-ui", &log, "RUN_STARTED")[1]["parentRunId"], finished[0]["runId"]);

    assert_eq!(
        types("ai-sdk", &log),
        "start tool-input-start tool-input-delta tool-input-available tool-approval-request data-interaction \
         finish start tool-input-available data-interaction tool-output-available finish"
    );
}

#[test]
fn a_question_suspends_the_sub_agent_that_asks_it() {
    let mut log = started();
    log.call("c1", "task", "{}").enter("gardener", "c1").stream("Hm");
    request(&mut log, InteractionKind::Question, "");

    assert!(types("ag-ui", &log).ends_with("TEXT_MESSAGE_END SUBAGENT_FINISHED RUN_FINISHED"));
    assert_eq!(of_type("ag-ui", &log, "SUBAGENT_STARTED")[0]["parentToolCallId"], "c1");
    assert_eq!(of_type("ag-ui", &log, "SUBAGENT_FINISHED")[0]["outcome"]["type"], "suspended");

    let interrupt = &of_type("ag-ui", &log, "RUN_FINISHED")[0]["outcome"]["interrupts"][0];
    assert_eq!([&interrupt["message"], &interrupt["subagentRunId"]], ["Which bed?", "gardener"]);
    assert_eq!(interrupt["responseSchema"], json!({ "type": "string" }));
}

#[test]
fn a_question_is_not_asked_again_once_its_sub_agent_has_ended() {
    let mut log = started();
    request(log.enter("gardener", ""), InteractionKind::Question, "");
    log.add(Body::ScopeEnded(ScopeEnded::default())).scope("").say("One.").say("Two.").complete_run();

    let finished = of_type("ag-ui", &log, "RUN_FINISHED");
    let outcomes: Vec<_> = finished.iter().map(|frame| text(&frame["outcome"], "type")).collect();
    assert_eq!(outcomes, ["interrupt", "success"]);
    assert_eq!(of_type("ai-sdk", &log, "finish").len(), 2);
}

#[test]
fn only_a_tool_that_the_client_is_asked_for_is_left_for_it_to_run() {
    let mut log = started();
    log.call("c1", "shell", "{}").call("c2", "locate", "{}");
    request(&mut log, InteractionKind::ClientTool, "c2");

    let outcome = &of_type("ag-ui", &log, "RUN_FINISHED")[0]["outcome"];
    assert_eq!(*outcome, json!({ "type": "success", "pendingToolCallIds": ["c2"] }));

    let mut left = of_type("ai-sdk", &log, "tool-input-available");
    left.retain(|chunk| chunk["providerExecuted"] == false);
    assert_eq!(left.iter().map(|chunk| text(chunk, "toolCallId")).collect::<Vec<_>>(), ["c2"]);
}

#[test]
fn a_denial_and_an_error_result_are_told_as_such() {
    let mut log = started();
    log.call("c1", "shell", "{}").request_approval("a1", "c1");
    let (interaction_id, decision) = ("a1".into(), Decision::Rejected.into());
    log.add(Body::InteractionResolved(InteractionResolved {
        interaction_id,
        decision,
        ..Default::default()
    }));
    let failure = parts::outcome("c2", Some(Output::Text("no such file".into())), true);
    log.call("c2", "read", "{}").open(ItemKind::ToolResult, Role::Tool, vec![failure]).close();

    assert_eq!(of_type("ai-sdk", &log, "tool-output-denied")[0]["toolCallId"], "c1");
    assert_eq!(of_type("ai-sdk", &log, "tool-output-error")[0]["errorText"], "no such file");
    assert_eq!(of_type("ag-ui", &log, "CUSTOM")[0]["value"]["decision"], "rejected");
    assert_eq!(of_type("ag-ui", &log, "TOOL_CALL_RESULT")[0]["metadata"], json!({ "isError": true }));
}

#[test]
fn an_interrupted_run_gives_up_the_stage_and_its_message_goes_on_when_it_resumes() {
    let mut log = started();
    log.stream("Hel").end_input();
    let (first, item_id) = (log.run_id.clone(), log.item_id.clone());
    log.start_run().say("Meanwhile.").complete_run();

    for name in FRONT_ENDS {
        assert_eq!(read(name, &live(name, &log.events)).texts, ["Hel", "Meanwhile."]);
    }
    (log.run_id, log.item_id) = (first, item_id);
    log.append(parts::text("lo")).close().complete_run();
    for name in FRONT_ENDS {
        assert_eq!(read(name, &live(name, &log.events)).texts, ["Hello", "Meanwhile."]);
    }
}

#[test]
fn an_item_that_fails_after_the_input_ended_does_not_hold_the_stage() {
    let mut log = started();
    log.stream("Hel").end_input().fail_item("cut");

    assert!(types("ag-ui", &log).ends_with("RUN_FINISHED"), "{}", types("ag-ui", &log));
}

#[test]
fn a_call_id_that_comes_again_names_a_new_call() {
    let mut log = started();
    log.call("c1", "read", "[1]").complete_run().start_run().call("c1", "read", "[2]").result("c1", "two");

    let starts = of_type("ag-ui", &log, "TOOL_CALL_START");
    assert_eq!(starts[0]["toolCallId"], "c1");
    assert_eq!(of_type("ag-ui", &log, "TOOL_CALL_RESULT")[0]["toolCallId"], starts[1]["toolCallId"]);
    assert_eq!(read("ag-ui", &live("ag-ui", &log.events)).calls, ["read [1]", "read [2]"]);
}

#[test]
fn a_value_that_the_ai_sdk_would_refuse_to_parse_goes_as_text() {
    let mut log = started();
    log.call("c1", "edit", r#"{"a":[{"__proto__":1}]}"#);

    assert_eq!(of_type("ai-sdk", &log, "tool-input-available")[0]["input"], r#"{"a":[{"__proto__":1}]}"#);
}
