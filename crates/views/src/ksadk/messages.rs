//! The `ksadk-messages` format: the history as ksadk's chat clients load it.
//!
//! Only words make a message there. Reasoning, tools and surfaces are attached to the agent's next message.

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Value, json};
use turnlog_history::Transcript;
use turnlog_history::pairing::{CallPosition, Waiting, verdict};
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Decision, Event, InteractionKind, ItemKind, Message, MessageKind, MessageStatus, Role, ToolCall,
    ToolResult,
};

use super::{row_id, seconds};
use crate::format::{Format, JSON_LINES, Writer};
use crate::front_end::SURFACE;
use crate::items::{self, Item, Items, calls};
use crate::value::{self, merged, parse, present, stated};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "ksadk-messages",
    version: 1,
    summary: "The history as ksadk's chat clients load it",
    media_type: JSON_LINES,
    live: false,
    stateless: false,
    inline_artifacts: false,
    promises: &["Role", "Content.text", "SeqId", "StartSeqId", "Reasoning", "ToolEvents", "Activities"],
    writer: Writer::View(|session_id| {
        let (items, steps) = Default::default();
        Box::new(Messages { transcript: Transcript::new(session_id), items, steps })
    }),
};

struct Messages {
    transcript: Transcript,
    items: Items,
    /// An entry for each event of a surface and each delta of reasoning, by the seq of its item's start.
    steps: BTreeMap<u64, Vec<Value>>,
}

impl View for Messages {
    fn push(&mut self, event: &Event, _: &mut Vec<String>) {
        self.transcript.apply_at(event, event.happened_at());

        if let Some(item) = self.items.apply(event) {
            step(event, &item)
                .into_iter()
                .for_each(|step| self.steps.entry(item.seq).or_default().push(step));
        }
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        let mut runs: BTreeMap<u64, Vec<&Message>> = BTreeMap::new();
        for message in self.transcript.history.messages() {
            // A sub-agent's words are not the answer, but its approvals are the user's to give.
            if let Some(turn) = self.transcript.runs.get(&message.run_id)
                && (message.scope_id.is_empty() || message.request.is_some())
            {
                runs.entry(turn.first_seq).or_default().push(message);
            }
        }

        let outcomes = outcomes(&self.transcript);
        for (first_seq, messages) in runs {
            let rows = rows(&messages, &outcomes, &mut self.steps).into_iter();
            frames.extend(rows.map(|row| merged(row, json!({ "StartSeqId": first_seq })).to_string()));
        }
    }
}

fn step(event: &Event, item: &Item) -> Option<Value> {
    if item.kind == ItemKind::Reasoning {
        let text = items::text(event.parts());
        return (item.is_open && !text.is_empty()).then(|| json!({ "text": text, "SeqId": event.seq }));
    }

    let surface = item.surface.filter(|_| !item.operations.is_empty())?;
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

/// The reasoning, tool events and surfaces to attach to the agent's next message.
#[derive(Default)]
struct PendingExtras {
    reasoning: Vec<Value>,
    tools: Vec<Value>,
    activities: Vec<Value>,
    /// A message with no reasoning of its own repeats that of the one before, as in ksadk.
    last_reasoning: Vec<Value>,
}

impl PendingExtras {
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

/// What came of a call.
#[derive(Clone, Copy)]
enum Outcome<'a> {
    Running,
    /// It broke off or was refused, or its run ended without a result.
    Abandoned,
    /// Its result, and the seq at which that was whole.
    Answered(&'a ToolResult, u64),
}

/// What came of the agent's own calls, by the seq of their message and their part's id.
type Outcomes<'a> = BTreeMap<(u64, &'a str), Outcome<'a>>;

fn outcomes(transcript: &Transcript) -> Outcomes<'_> {
    let mut calls = Vec::new();
    let mut waiting = Waiting::default();
    // Calls with no result between them are taken for one response.
    let mut response = 0;

    for message in transcript.history.messages().filter(|message| message.scope_id.is_empty()) {
        let run_id = &message.run_id;
        let has_ended = transcript.runs.get(run_id).is_some_and(|turn| turn.status.is_terminal());
        let is_sound = matches!(message.status(), MessageStatus::Open | MessageStatus::Completed);

        for part in &message.parts {
            match &part.content {
                Some(Content::ToolCall(call)) => {
                    let early = waiting.add_call(
                        run_id,
                        &call.call_id,
                        CallPosition { response, position: calls.len() },
                    );
                    let unanswered =
                        if is_sound && !has_ended { Outcome::Running } else { Outcome::Abandoned };
                    calls.push(((message.seq, part.part_id.as_str()), early.unwrap_or(unanswered)));
                }
                Some(Content::ToolResult(result)) => {
                    response += 1;
                    let answer = Outcome::Answered(result, message.last_seq);
                    let place =
                        waiting.find(run_id, &result.call_id, message.status() == MessageStatus::Completed);
                    match place.and_then(|place| calls.get_mut(place.position)) {
                        Some((_, outcome)) => *outcome = answer,
                        None => waiting.add_early_result(run_id, &result.call_id, answer),
                    }
                }
                _ => {}
            }
        }

        if let Some((call_id, decision)) = verdict(message)
            && let Some(place) = waiting.find(run_id, call_id, false)
            && let Some((_, outcome @ (Outcome::Running | Outcome::Abandoned))) =
                calls.get_mut(place.position)
        {
            *outcome = if decision == Decision::Approved && !has_ended {
                Outcome::Running
            } else {
                Outcome::Abandoned
            };
        }
    }
    calls.into_iter().collect()
}

fn rows(messages: &[&Message], outcomes: &Outcomes<'_>, steps: &mut BTreeMap<u64, Vec<Value>>) -> Vec<Value> {
    let (mut rows, mut extras) = (Vec::new(), PendingExtras::default());
    for message in messages {
        let text = items::text(&message.parts);
        for (part_id, call) in calls(&message.parts) {
            let outcome = outcomes.get(&(message.seq, part_id)).copied().unwrap_or(Outcome::Abandoned);
            extras.tools.push(tool_event(message, call, outcome));
        }
        let steps = steps.remove(&message.seq).unwrap_or_default();

        match (message.kind(), message.role()) {
            (MessageKind::Interaction, _) => rows.extend(approval(message)),
            (MessageKind::Data, _) => extras.activities.extend(steps),
            _ if text.is_empty() => {}
            (MessageKind::Reasoning, _) => extras.reasoning.extend(thoughts(message, &text, steps)),
            (MessageKind::Message, Role::User) => rows.push(row(message, message.last_seq, "user", &text)),
            (MessageKind::Message, Role::Assistant) => {
                rows.push(merged(row(message, message.last_seq, "assistant", &text), extras.take()));
            }
            _ => {}
        }
    }

    if let Some(last) = messages.last().filter(|_| !extras.is_empty()) {
        let id = json!({ "MessageId": format!("{}_rest", row_id(last.seq)) });
        rows.push(merged(merged(row(last, last.last_seq, "assistant", ""), id), extras.take()));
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

fn tool_event(message: &Message, call: &ToolCall, outcome: Outcome<'_>) -> Value {
    let status = match outcome {
        Outcome::Answered(result, _) if !result.is_error => "completed",
        Outcome::Running => "running",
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
    let Outcome::Answered(result, seq) = outcome else { return called };
    merged(called, json!({ "Result": value::output(result), "ResultSeqId": seq }))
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
