//! The `ksadk-messages` format: the history as ksadk's chat clients load it.
//!
//! Only words make a message there. Reasoning, tools and surfaces ride on the agent's next message.

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Value, json};
use turnlog_proto::v1::{
    Decision, Event, InteractionKind, ItemKind, Message, MessageKind, MessageStatus, Role, ToolCall,
    ToolResult,
};

use super::{row_id, seconds};
use crate::front_end::SURFACE;
use crate::items::{self, Item, OpenItems, calls, results};
use crate::registry::{Format, JSON_LINES, View};
use crate::transcript::Transcript;
use crate::value::{self, merged, parse, present, stated};

pub(crate) static FORMAT: Format = Format {
    name: "ksadk-messages",
    version: 1,
    summary: "The history as ksadk's chat clients load it",
    media_type: JSON_LINES,
    live: false,
    stateless: false,
    inline_artifacts: false,
    promises: &["Role", "Content.text", "SeqId", "StartSeqId", "Reasoning", "ToolEvents", "Activities"],
    new_view: |session_id| {
        let (items, steps) = Default::default();
        Box::new(Messages { transcript: Transcript::new(session_id), items, steps })
    },
};

struct Messages {
    transcript: Transcript,
    items: OpenItems,
    /// An entry for each event of a surface and each delta of reasoning, by the seq of its item's start.
    steps: BTreeMap<u64, Vec<Value>>,
}

impl View for Messages {
    fn push(&mut self, event: &Event, _: &mut Vec<String>) {
        self.transcript.apply(event);

        if let Some(item) = self.items.apply(event) {
            step(event, item).into_iter().for_each(|step| self.steps.entry(item.seq).or_default().push(step));
        }
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        let mut runs: BTreeMap<u64, Vec<&Message>> = BTreeMap::new();
        for message in self.transcript.history.messages() {
            // A sub-agent's words are not the answer, but its approvals are the user's to give.
            if let Some(turn) = self.transcript.turns.get(&message.run_id)
                && (message.scope_id.is_empty() || message.request.is_some())
            {
                runs.entry(turn.first_seq).or_default().push(message);
            }
        }

        for (first_seq, messages) in runs {
            let rows = rows(&messages, &mut self.steps).into_iter();
            frames.extend(rows.map(|row| merged(row, json!({ "StartSeqId": first_seq })).to_string()));
        }
    }
}

fn step(event: &Event, item: &Item) -> Option<Value> {
    if item.kind == ItemKind::Reasoning {
        let text = items::text(event.parts());
        return (item.is_open && !text.is_empty()).then(|| json!({ "text": text, "SeqId": event.seq }));
    }

    let surface = item.surface.as_ref().filter(|_| !item.operations.is_empty())?;
    Some(json!({
        "SeqId": event.seq,
        "Type": SURFACE,
        "MessageId": format!("{}:a2ui:{}", event.run_id, surface.id),
        "SurfaceId": surface.id,
        "Content": { "surfaceId": surface.id, "a2ui_operations": item.operations },
    }))
}

/// Reasoning as it streamed, unless a snapshot has overruled that.
fn thoughts(message: &Message, text: &str, deltas: Vec<Value>) -> Vec<Value> {
    let streamed: String = deltas.iter().filter_map(|delta| delta["text"].as_str()).collect();
    if streamed == text { deltas } else { vec![json!({ "text": text, "SeqId": message.seq })] }
}

/// What waits for a message to ride on.
#[derive(Default)]
struct Riders {
    reasoning: Vec<Value>,
    tools: Vec<Value>,
    activities: Vec<Value>,
    /// A message with no reasoning of its own repeats that of the one before, as in ksadk.
    last_reasoning: Vec<Value>,
}

impl Riders {
    fn is_empty(&self) -> bool {
        self.reasoning.is_empty() && self.tools.is_empty() && self.activities.is_empty()
    }

    fn take(&mut self) -> Value {
        if !self.reasoning.is_empty() {
            self.last_reasoning = mem::take(&mut self.reasoning);
        }
        let filled = |list: Vec<Value>| Some(list).filter(|list| !list.is_empty());

        present(json!({
            "Reasoning": filled(self.last_reasoning.clone()),
            "ToolEvents": filled(mem::take(&mut self.tools)),
            "Activities": filled(mem::take(&mut self.activities)),
        }))
    }
}

fn rows(messages: &[&Message], steps: &mut BTreeMap<u64, Vec<Value>>) -> Vec<Value> {
    let mut answers = BTreeMap::new();
    for message in messages {
        answers
            .extend(results(&message.parts).map(|(_, result)| (&result.call_id, (result, message.last_seq))));
    }

    let (mut rows, mut riders) = (Vec::new(), Riders::default());
    for message in messages {
        let text = items::text(&message.parts);
        let tool = |(_, call): (_, &ToolCall)| tool_event(message, call, answers.get(&call.call_id).copied());
        riders.tools.extend(calls(&message.parts).map(tool));
        let steps = steps.remove(&message.seq).unwrap_or_default();

        match (message.kind(), message.role()) {
            (MessageKind::Interaction, _) => rows.extend(approval(message)),
            (MessageKind::Data, _) => riders.activities.extend(steps),
            _ if text.is_empty() => {}
            (MessageKind::Reasoning, _) => riders.reasoning.extend(thoughts(message, &text, steps)),
            (MessageKind::Message, Role::User) => rows.push(row(message, message.last_seq, "user", &text)),
            (MessageKind::Message, Role::Assistant) => {
                rows.push(merged(row(message, message.last_seq, "assistant", &text), riders.take()));
            }
            _ => {}
        }
    }

    if let Some(last) = messages.last().filter(|_| !riders.is_empty()) {
        let id = json!({ "MessageId": format!("{}_rest", row_id(last.seq)) });
        rows.push(merged(merged(row(last, last.last_seq, "assistant", ""), id), riders.take()));
    }
    rows
}

fn row(message: &Message, seq: u64, role: &str, text: &str) -> Value {
    json!({
        "MessageId": row_id(message.seq),
        "Role": role,
        "Content": { "text": text },
        "Timestamp": seconds(message.end_time.filter(|_| seq != message.seq).or(message.start_time)),
        "SeqId": seq,
        "InvocationId": message.run_id,
    })
}

fn tool_event(message: &Message, call: &ToolCall, answer: Option<(&ToolResult, u64)>) -> Value {
    let status = match answer {
        Some((result, _)) if !result.is_error => "completed",
        None if matches!(message.status(), MessageStatus::Open | MessageStatus::Completed) => "running",
        _ => "failed",
    };
    let called = json!({
        "SeqId": message.seq,
        "Type": "tool_call",
        "Name": call.name,
        "Args": value::arguments(&call.arguments),
        "Status": status,
        "ToolCallId": call.call_id,
    });
    let result = answer.map(|(result, seq)| json!({ "Result": value::output(result), "ResultSeqId": seq }));
    merged(called, result.unwrap_or_default())
}

fn approval(message: &Message) -> Option<Value> {
    let request = message.request.as_ref().filter(|request| request.kind() == InteractionKind::Approval)?;
    let detail = parse(&request.detail);
    let status = match message.resolution.as_ref().map(|resolution| resolution.decision()) {
        None => "paused",
        Some(Decision::Approved) => "approved",
        Some(_) => "denied",
    };

    let event = json!({
        "SeqId": message.seq,
        "Type": "approval",
        "Name": detail["tool_name"].as_str().or(stated(&request.subject)).unwrap_or("approval"),
        "Status": status,
        "ApprovalRequestId": request.interaction_id,
        "Args": detail.get("arguments").unwrap_or(&detail),
    });
    Some(merged(row(message, message.seq, "assistant", ""), json!({ "ToolEvents": [event] })))
}
