//! What opencode does that no recording shows, built from the shapes in its OpenAPI document.

use serde_json::{Value, json};
use turnlog_proto::v1::RunStatus::{Canceled, Completed, Failed};

use crate::harness::{Backend, json_lines, recording, truth};

/// A bus, built event by event.
#[derive(Default)]
struct Bus {
    session_id: &'static str,
    events: Vec<Value>,
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

impl Bus {
    fn new() -> Bus {
        Bus::default().within("ses_1").prompt("u1", json!({"type": "text", "text": "Go."})).step(
            "a1",
            "u1",
            json!({}),
        )
    }

    fn within(self, session_id: &'static str) -> Bus {
        Bus { session_id, ..self }
    }

    fn event(mut self, kind: &str, properties: Value) -> Bus {
        let properties = merged(json!({"sessionID": self.session_id}), properties);
        self.events
            .push(json!({"id": format!("e{}", self.events.len()), "type": kind, "properties": properties}));
        self
    }

    fn message(self, info: Value) -> Bus {
        let info = merged(json!({"sessionID": self.session_id, "time": {"created": 1}}), info);
        self.event("message.updated", json!({"info": info}))
    }

    fn part(self, message_id: &str, part: Value) -> Bus {
        let id = format!("p{}", self.events.len());
        let base = json!({"id": id, "sessionID": self.session_id, "messageID": message_id});
        self.event("message.part.updated", json!({"part": merged(base, part)}))
    }

    fn prompt(self, id: &str, part: Value) -> Bus {
        self.message(json!({"id": id, "role": "user"})).part(id, part)
    }

    fn step(self, id: &str, parent_id: &str, more: Value) -> Bus {
        self.message(merged(json!({"id": id, "role": "assistant", "parentID": parent_id}), more))
    }

    fn finish(self, id: &str, parent_id: &str, more: Value) -> Bus {
        self.step(
            id,
            parent_id,
            merged(json!({"time": {"created": 1, "completed": 2}, "finish": "stop"}), more),
        )
    }

    fn answer(self, id: &str, parent_id: &str, text: &str) -> Bus {
        let part = json!({"type": "text", "text": text, "time": {"start": 1, "end": 2}});
        self.step(id, parent_id, json!({})).part(id, part).finish(id, parent_id, json!({}))
    }

    fn tool(self, call_id: &str, tool: &str, state: Value) -> Bus {
        self.part(
            "a1",
            json!({"id": call_id, "type": "tool", "tool": tool, "callID": call_id, "state": state}),
        )
    }

    fn task(self, call_id: &str) -> Bus {
        let (input, metadata) = (json!({"subagent_type": "general"}), json!({"sessionId": "ses_child"}));
        self.tool(call_id, "task", json!({"status": "running", "input": input, "metadata": metadata}))
    }

    fn idle(self) -> Bus {
        self.event("session.idle", json!({}))
    }

    fn import(self) -> Backend {
        Backend::of(&[&json_lines(self.events)])
    }
}

#[test]
fn parallel_tools_finish_in_any_order() {
    let done = |output| json!({"status": "completed", "input": {}, "output": output});
    let bus = Bus::new()
        .tool("c1", "bash", json!({"status": "pending"}))
        .tool("c2", "bash", json!({"status": "pending"}))
        .tool("c2", "bash", done("two"))
        .tool("c1", "bash", done("one"));

    assert_eq!(
        bus.import().session().lines()[1..],
        ["ToolCall: c1 bash {}", "ToolCall: c2 bash {}", "ToolResult: c2 two", "ToolResult: c1 one"]
    );
}

#[test]
fn a_rejected_permission_ends_the_turn_with_no_answer() {
    let backend = Bus::new()
        .event("permission.asked", json!({"id": "per", "patterns": ["rm *"], "tool": {"callID": "c1"}}))
        .event("permission.replied", json!({"requestID": "per", "reply": "reject"}))
        .event(
            "question.asked",
            json!({"id": "que", "questions": [{"question": "Why?"}], "tool": {"callID": "c2"}}),
        )
        .event("question.rejected", json!({"requestID": "que"}))
        .finish("a1", "u1", json!({"finish": "tool-calls"}))
        .idle()
        .import();

    assert_eq!(backend.session().lines()[1..], ["Approval: c1 rm * Rejected", "Question: c2 Why? Rejected"]);
    assert_eq!(backend.session().outcomes(), [Completed]);
}

#[test]
fn an_automatic_compaction_shares_one_idle_with_the_turns_around_it() {
    let backend = Bus::new()
        .finish("a1", "u1", json!({"finish": "tool-calls"}))
        .prompt("u2", json!({"type": "compaction", "auto": true}))
        .step("a2", "u2", json!({"summary": true}))
        .answer("a2", "u2", "So far.")
        .prompt("u3", json!({"type": "text", "text": "Continue.", "synthetic": true}))
        .answer("a3", "u3", "Done.")
        .idle()
        .import();

    assert_eq!(
        backend.session().lines(),
        ["User: Go.", "Summary: So far.", "System: Continue.", "Assistant: Done."]
    );
    assert_eq!(backend.session().outcomes(), [Completed; 3]);

    let sent = turnlog_views::format("openai-chat").unwrap().export("session", &backend.session().log);
    assert_eq!(["Go.", "So far.", "Continue."].map(|words| sent.contains(words)), [false, true, true]);
}

#[test]
fn an_abort_between_steps_cancels_the_turn() {
    let backend = Bus::new()
        .finish("a1", "u1", json!({"finish": "tool-calls"}))
        .event("session.error", json!({"error": {"name": "MessageAbortedError"}}))
        .idle()
        .import();

    assert_eq!(backend.session().outcomes(), [Canceled]);
}

#[test]
fn an_error_with_no_message_fails_the_turn_under_its_name() {
    let error = json!({"error": {"name": "MessageOutputLengthError", "data": {}}});
    let runs = Bus::new().finish("a1", "u1", error).idle().import().session().runs();

    assert_eq!(
        (runs[0].status(), runs[0].error.as_ref().unwrap().code.as_str()),
        (Failed, "MessageOutputLengthError")
    );
}

#[test]
fn files_patches_and_plans_are_kept() {
    let backend = Bus::new()
        .part("u1", json!({"type": "file", "mime": "image/png", "url": "data:image/png;base64,UE5H"}))
        .part("u1", json!({"type": "agent", "name": "plan"}))
        .part("a1", json!({"type": "patch", "hash": "ab", "files": ["a.txt"]}))
        .event("todo.updated", json!({"todos": [{"content": "Weed"}]}))
        .import();

    assert_eq!(
        backend.session().lines()[1..],
        [
            r#"User: image/png Some(Content(b"PNG"))"#,
            r#"Data: {"type":"patch","hash":"ab","files":["a.txt"]}"#,
            r#"Status: [{"content":"Weed"}]"#,
        ]
    );
}

#[test]
fn a_session_that_is_deleted_in_mid_turn_is_canceled() {
    assert_eq!(Bus::new().event("session.deleted", json!({})).import().session().outcomes(), [Canceled]);
}

#[test]
fn a_child_that_is_called_on_twice_gets_two_scopes() {
    let child_turn = |bus: Bus, prompt_id: &str, step_id: &str| {
        let bus = bus.within("ses_child").prompt(prompt_id, json!({"type": "text", "text": prompt_id}));
        bus.answer(step_id, prompt_id, step_id).idle().within("ses_1")
    };
    let bus = child_turn(child_turn(Bus::new().task("c1"), "u2", "a2").task("c2"), "u3", "a3");

    let mut lines = bus.import().session().lines();
    lines.retain(|line| line.starts_with("> "));
    assert_eq!(
        lines,
        [
            "> SubAgent: general c1",
            "> User: u2",
            "> Assistant: a2",
            "> SubAgent: general c2",
            "> User: u3",
            "> Assistant: a3"
        ]
    );
}

#[test]
fn a_child_that_fails_does_not_fail_its_parent() {
    let backend = Bus::new()
        .task("c1")
        .within("ses_child")
        .prompt("u2", json!({"type": "text", "text": "Look."}))
        .step("a2", "u2", json!({}))
        .part("a2", json!({"type": "text", "text": "", "time": {"start": 1}}))
        .finish("a2", "u2", json!({"error": {"name": "ProviderAuthError"}}))
        .idle()
        .within("ses_1")
        .finish("a1", "u1", json!({}))
        .idle()
        .import();

    assert_eq!(backend.session().lines()[2], "> SubAgent: general c1 (Failed)");
    assert_eq!(backend.session().outcomes(), [Completed]);
}

#[test]
fn huge_details_and_ids_are_fitted_to_the_limits() {
    let huge = "x".repeat(2 << 20);
    let backend = Bus::new()
        .tool(&huge[..300], "bash", json!({"status": "completed", "input": {}, "output": "ok"}))
        .event("permission.asked", json!({"id": "per", "metadata": {"diff": huge}}))
        .finish("a1", "u1", json!({"error": {"name": "APIError", "data": {"message": huge}}}))
        .idle()
        .import();

    assert_eq!(backend.session().outcomes(), [Failed]);
    assert_eq!(backend.session().messages().len(), 5);
}

#[test]
fn an_abort_cancels_the_prompt_that_was_waiting_and_the_next_turn_has_its_own_outcome() {
    let session_id = |bus: &str| bus[bus.find("ses_").unwrap()..].split('"').next().unwrap().to_owned();
    let aborted = recording("opencode/abort.sse");
    let in_that_session = |name: &str| -> Vec<String> {
        let bus = recording(&format!("opencode/{name}.sse"));
        bus.replace(&session_id(&bus), &session_id(&aborted))
            .split_inclusive("\n\n")
            .map(String::from)
            .collect()
    };

    let [first, queued, next] = ["abort", "queued-prompt", "error-unknown-model"].map(in_that_session);
    let bus = [&first[..18], &queued[16..18], &first[18..], &next[3..]].concat().concat();

    assert_eq!(Backend::of(&[&bus]).session().outcomes(), [Canceled, Canceled, Failed]);
}

#[test]
fn an_export_from_just_before_an_abort_and_one_from_after_it_agree() {
    let after = truth("opencode/abort.truth.json");
    let mut before = after.clone();
    let last = &mut before.as_array_mut().unwrap().last_mut().unwrap()["info"];
    last.as_object_mut().unwrap().remove("error").unwrap();
    last["time"].as_object_mut().unwrap().remove("completed").unwrap();

    let [before, after] = [before, after].map(|export| export.to_string());
    assert_eq!(Backend::of(&[&before, &after]).summary(), Backend::of(&[&after]).summary());
}
