//! The `ag-ui` format: AG-UI 1.0 events.
//!
//! An AG-UI run ends when it needs a person, so one of the log's runs may be several here, each the parent
//! of the next.

pub(crate) mod messages;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use turnlog_history::error_text;
use turnlog_proto::v1::{Error, InteractionKind, InteractionRequested, Role, ScopeStarted, ToolResult};

use crate::format::{Format, JSON_LINES, Writer};
use crate::front_end::{self, Answer, Block, Call, Kind, Protocol, Run, SURFACE, Shown, Stop, describe};
use crate::value::{self, merged, present, stated};
use crate::view::Bracket;

pub(crate) static FORMAT: Format = Format {
    name: "ag-ui",
    version: 1,
    summary: "AG-UI 1.0 events, with sub-agents and interrupts",
    media_type: JSON_LINES,
    live: true,
    stateless: false,
    inline_artifacts: false,
    promises: &[
        "type",
        "threadId",
        "runId",
        "messageId",
        "role",
        "delta",
        "toolCallId",
        "toolCallName",
        "content",
        "subagentRunId",
        "outcome.type",
        "outcome.interrupts.id",
    ],
    writer: Writer::View(|session_id| {
        front_end::view(AgUi { thread_id: session_id.to_owned(), sub_agents: BTreeSet::new() })
    }),
};

struct AgUi {
    thread_id: String,
    /// Those that have started in this AG-UI run, which alone may be named as a parent.
    sub_agents: BTreeSet<String>,
}

/// Writes events on behalf of one scope.
struct Events<'a> {
    scope_id: &'a str,
    frames: &'a mut Vec<String>,
}

impl Protocol for AgUi {
    fn begin(&mut self, run: &mut Run, frames: &mut Vec<String>) {
        self.sub_agents.clear();
        let started = json!({
            "threadId": self.thread_id,
            "runId": run_id(run, run.activation_count),
            "parentRunId": (run.activation_count > 1).then(|| run_id(run, run.activation_count - 1)),
        });
        Events { scope_id: "", frames }.send("RUN_STARTED", started);
    }

    /// An activity with a message's id takes its place. `MESSAGES_SNAPSHOT` would need the whole session.
    fn retract(&mut self, run: &mut Run, frames: &mut Vec<String>) {
        for index in run.blocks.retracted.drain(..) {
            let Block { id, scope_id, kind, shown, .. } = &run.blocks.all[index];
            let mut events = Events { scope_id, frames };

            events.activity(id, "turnlog.retracted", &json!({}));
            if let (Kind::Call(_), Some(Answer::Result(_))) = (kind, &shown.answer) {
                events.activity(&result_id(id), "turnlog.retracted", &json!({}));
            }
        }
    }

    fn show(&mut self, block: &mut Block, frames: &mut Vec<String>) {
        let is_whole = block.is_whole();
        let Block { id, scope_id, kind, shown, is_closed, .. } = block;
        let mut events = Events { scope_id, frames };

        match kind {
            Kind::Words { role, is_reasoning, text } => events.words(id, *role, *is_reasoning, text, shown),
            Kind::Call(call) => events.call(id, call, is_whole, shown),
            Kind::Result(result) if *is_closed => events.result(id, &result.call_id, result),
            Kind::Data { name, value } => {
                events.activity(id, &activity_type(name), value);
                shown.is_begun = true;
            }
            Kind::SubAgent { start, .. } if self.sub_agents.insert(scope_id.clone()) => {
                events.sub_agent(start, self.sub_agents.contains(&start.parent_scope_id));
                shown.is_open = true;
            }
            Kind::Interaction { request, resolution: Some(resolution) } => {
                events.custom("turnlog.resolved", describe(request, Some(resolution)));
            }
            Kind::NotedError(error) => events.custom("turnlog.error", failure(error)),
            Kind::Result(_) | Kind::SubAgent { .. } | Kind::Interaction { .. } => {}
        }
    }

    fn close(&mut self, block: &Block, frames: &mut Vec<String>) {
        let mut events = Events { scope_id: &block.scope_id, frames };
        let message = json!({ "messageId": block.id });

        match &block.kind {
            Kind::Words { is_reasoning: false, .. } => events.send("TEXT_MESSAGE_END", message),
            Kind::Words { is_reasoning: true, .. } => {
                events.send("REASONING_MESSAGE_END", message.clone());
                events.send("REASONING_END", message);
            }
            Kind::Call(call) => events.end_call(call),
            Kind::SubAgent { error: Some(error), .. } => events.send("SUBAGENT_ERROR", failure(error)),
            Kind::SubAgent { .. } => {
                let outcome = if block.is_closed { "success" } else { "suspended" };
                events.send("SUBAGENT_FINISHED", json!({ "outcome": { "type": outcome } }));
            }
            _ => {}
        }
    }

    fn stop(&mut self, run: &mut Run, stop: &Stop, frames: &mut Vec<String>) {
        let mut events = Events { scope_id: "", frames };
        // Each AG-UI run reports its own share, so that a client can add them up.
        let spent = std::mem::take(&mut run.usage).into_iter();
        let spent =
            spent.map(|(model, usage)| merged(front_end::tokens(&usage), json!({ "model": stated(&model) })));
        let usage =
            json!({ "usage": Some(spent.map(present).collect::<Vec<_>>()).filter(|all| !all.is_empty()) });

        let outcome = match stop {
            Stop::Failed(error) => return events.send("RUN_ERROR", merged(failure(error), usage)),
            Stop::Completed => json!({ "type": "success" }),
            Stop::Canceled(_) => json!({ "type": "cancelled" }),
            Stop::Paused => pause(run),
        };
        let finished = json!({ "threadId": self.thread_id, "runId": run_id(run, run.activation_count), "outcome": outcome });
        events.send("RUN_FINISHED", merged(finished, usage));
    }

    /// The client takes no event outside a run, so between two the notice has one of its own.
    fn rewind(&mut self, seq: u64, notice: Value, is_in_run: bool, frames: &mut Vec<String>) {
        let mut events = Events { scope_id: "", frames };
        if is_in_run {
            return events.custom("turnlog.rewound", notice);
        }

        let run = json!({ "threadId": self.thread_id, "runId": format!("rewind~{seq}") });
        events.send("RUN_STARTED", run.clone());
        events.custom("turnlog.rewound", notice);
        events.send("RUN_FINISHED", merged(run, json!({ "outcome": { "type": "success" } })));
    }

    fn bracket(frame: &Value) -> Bracket {
        let text = |field: &str| frame[field].as_str().unwrap_or_default();
        let (family, verb) = text("type").rsplit_once('_').unwrap_or_default();
        let key = || format!("{family} {}{}", text("messageId"), text("toolCallId"));

        match (family, verb) {
            ("RUN", "STARTED") => Bracket::Begins,
            ("RUN", _) => Bracket::Concludes,
            // One that has finished may still be named as a parent, so all their events are told again.
            ("SUBAGENT", _) | (_, "START" | "ARGS") => Bracket::Opens(key()),
            (_, "END") => Bracket::Closes(key()),
            _ => Bracket::None,
        }
    }
}

impl Events<'_> {
    /// The client refuses `null` for a field that is optional.
    fn send(&mut self, event_type: &str, fields: Value) {
        let event = merged(json!({ "type": event_type }), fields);
        let event = merged(event, json!({ "subagentRunId": stated(self.scope_id) }));
        self.frames.push(present(event).to_string());
    }

    fn words(&mut self, id: &str, role: Role, is_reasoning: bool, text: &str, shown: &mut Shown) {
        let Some(unsent) = shown.advance(text) else { return };
        let (family, role) =
            (if is_reasoning { "REASONING_MESSAGE" } else { "TEXT_MESSAGE" }, speaker(role, is_reasoning));

        if unsent.opens {
            if is_reasoning {
                self.send("REASONING_START", json!({ "messageId": id }));
            }
            self.send(&format!("{family}_START"), json!({ "messageId": id, "role": role }));
        }
        self.send(&format!("{family}_CONTENT"), json!({ "messageId": id, "delta": unsent.text }));
    }

    fn call(&mut self, id: &str, call: &Call, is_whole: bool, shown: &mut Shown) {
        let (was_begun, was_open) = (shown.is_begun, shown.is_open);
        if let Some(unsent) = shown.advance_call(call) {
            if unsent.opens && was_open {
                self.end_call(call);
            }
            if unsent.opens {
                let start =
                    json!({ "toolCallId": call.id, "toolCallName": call.call.name, "parentMessageId": id });
                self.send("TOOL_CALL_START", start);
            }
            if was_begun || !unsent.text.is_empty() {
                self.send("TOOL_CALL_ARGS", json!({ "toolCallId": call.id, "delta": unsent.text }));
            }
        }

        if is_whole && std::mem::take(&mut shown.is_open) {
            self.end_call(call);
        }
        if let Answer::Result(result) = &call.answer
            && shown.answer.as_ref() != Some(&call.answer)
        {
            self.result(&result_id(id), &call.id, result);
            shown.answer = Some(call.answer.clone());
        }
    }

    fn end_call(&mut self, call: &Call) {
        self.send("TOOL_CALL_END", json!({ "toolCallId": call.id }));
    }

    fn result(&mut self, id: &str, call_id: &str, result: &ToolResult) {
        let fields = json!({
            "messageId": id,
            "toolCallId": call_id,
            "role": "tool",
            "content": value::output_text(result),
            "metadata": result.is_error.then(|| json!({ "isError": true })),
        });
        self.send("TOOL_CALL_RESULT", fields);
    }

    fn sub_agent(&mut self, start: &ScopeStarted, has_parent: bool) {
        let fields = json!({
            "name": stated(&start.name).unwrap_or(self.scope_id),
            "parentSubagentRunId": has_parent.then_some(&start.parent_scope_id),
            "parentToolCallId": stated(&start.call_id),
        });
        self.send("SUBAGENT_STARTED", fields);
    }

    fn activity(&mut self, id: &str, activity_type: &str, content: &Value) {
        let fields =
            json!({ "messageId": id, "activityType": activity_type, "content": content, "replace": true });
        self.send("ACTIVITY_SNAPSHOT", fields);
    }

    fn custom(&mut self, name: &str, value: Value) {
        self.send("CUSTOM", json!({ "name": name, "value": value }));
    }
}

fn run_id(run: &Run, activation: u32) -> String {
    if activation == 1 { run.id.clone() } else { format!("{}~{activation}", run.id) }
}

fn speaker(role: Role, is_reasoning: bool) -> &'static str {
    match role {
        _ if is_reasoning => "reasoning",
        Role::User => "user",
        Role::System | Role::Tool => "system",
        Role::Assistant | Role::Unspecified => "assistant",
    }
}

fn activity_type(name: &str) -> String {
    if name == SURFACE { name.to_owned() } else { format!("turnlog.{name}") }
}

fn result_id(block_id: &str) -> String {
    format!("{block_id}-result")
}

fn failure(error: &Error) -> Value {
    let message = stated(error_text(error)).unwrap_or("no cause was given");
    present(json!({ "message": message, "code": stated(&error.code) }))
}

/// A client runs its own tools after a run that succeeds with their calls unanswered. All else interrupts.
fn pause(run: &Run) -> Value {
    let (tools, questions): (Vec<_>, Vec<_>) =
        run.pending().partition(|(_, request)| request.kind() == InteractionKind::ClientTool);

    if questions.is_empty() && !tools.is_empty() {
        let ids = tools.iter().map(|(scope_id, request)| run.blocks.call_id(scope_id, &request.call_id));
        return json!({ "type": "success", "pendingToolCallIds": ids.collect::<Vec<_>>() });
    }

    let mut interrupts: Vec<Value> =
        run.pending().map(|(scope_id, request)| interrupt(run, scope_id, request)).collect();
    if interrupts.is_empty() {
        let reason = if run.interruption.is_some() { "interrupted" } else { "still_running" };
        let message = run.interruption.as_ref().and_then(|interruption| stated(&interruption.reason));
        interrupts.push(present(
            json!({ "id": run_id(run, run.activation_count), "reason": reason, "message": message }),
        ));
    }
    json!({ "type": "interrupt", "interrupts": interrupts })
}

fn interrupt(run: &Run, scope_id: &str, request: &InteractionRequested) -> Value {
    let reason = match request.kind() {
        _ if request.staff_only => "staff_approval",
        InteractionKind::Question => "input_required",
        _ if request.call_id.is_empty() => "confirmation",
        _ => "tool_call",
    };
    present(json!({
        "id": request.interaction_id,
        "reason": reason,
        "message": stated(&request.prompt).or(stated(&request.subject)),
        "toolCallId": stated(run.blocks.call_id(scope_id, &request.call_id)),
        "responseSchema": Some(value::parse(&request.schema)).filter(Value::is_object),
        "subagentRunId": stated(scope_id),
        "metadata": merged(describe(request, None), json!({ "runId": run.id })),
    }))
}
