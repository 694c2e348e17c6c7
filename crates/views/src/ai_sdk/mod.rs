//! The `ai-sdk` format: the UI message stream of Vercel's AI SDK.
//!
//! Each run is one assistant message, up to any answer that the user types. The protocol has no place for what others
//! say, so the user's words and the sub-agents' are data parts.

pub(crate) mod messages;

use serde_json::{Value, json};
use turnlog_history::error_text;
use turnlog_proto::v1::{Error, InteractionKind, Role, ToolResult, Usage};

use crate::format::{Format, JSON_LINES, Writer};
use crate::front_end::{self, Answer, BLOCKED, Block, Call, Kind, Protocol, Run, Shown, Stop, describe};
use crate::value::{self, merged, present, stated};
use crate::view::Bracket;
use crate::watch::Watch;

pub(crate) static FORMAT: Format = Format {
    name: "ai-sdk",
    version: 1,
    summary: "The AI SDK's UI message stream: one assistant message a run",
    media_type: JSON_LINES,
    live: true,
    stateless: false,
    inline_artifacts: false,
    promises: &[
        "type",
        "messageId",
        "id",
        "delta",
        "toolCallId",
        "toolName",
        "input",
        "output",
        "errorText",
        "data",
        "finishReason",
        "messageMetadata.status",
    ],
    writer: Writer::View(|_| front_end::view(AiSdk::default())),
};

pub(crate) const HEADERS: &[(&str, &str)] = &[("x-vercel-ai-ui-message-stream", "v1")];
pub(crate) const TRAILER: &str = "[DONE]";

#[derive(Default)]
struct AiSdk {
    /// The message that the client is building.
    message_id: String,
    knows_reset_step: bool,
    /// `useChat` stops reading at an `error` chunk, and would miss the runs that follow.
    omits_error_chunks: bool,
    /// The client already has the beginning, and can change no message but the one that it is sent next.
    is_resumed: bool,
}

struct Chunks<'a>(&'a mut Vec<String>);

impl Protocol for AiSdk {
    fn go_live(&mut self, watch: &Watch) {
        self.knows_reset_step = watch.knows_reset_step;
        self.omits_error_chunks = watch.run_id.is_none();
        self.is_resumed = watch.cursor.seq > 0;
    }

    fn begin(&mut self, run: &mut Run, frames: &mut Vec<String>) {
        // A client builds a message from nothing when the id changes, even if it has had that id before.
        let (message_id, first_index) = message(run, run.typed_answers.len());
        if self.message_id != message_id {
            self.close_question(run, frames);
            self.message_id = message_id;
            run.blocks.resend(first_index);
        }
        Chunks(frames).start(&self.message_id, &run.id);
    }

    /// No chunk takes back one part, so the client is made to drop the message, and is sent it again.
    fn retract(&mut self, run: &mut Run, frames: &mut Vec<String>) {
        let mut chunks = Chunks(frames);
        if self.knows_reset_step {
            chunks.send(json!({ "type": "reset-step" }));
        } else {
            chunks.send(start(&format!("{}~reset", self.message_id), &run.id, "retracted"));
            chunks.start(&self.message_id, &run.id);
        }
        run.blocks.resend(message(run, run.typed_answers.len()).1);
    }

    fn show(&mut self, block: &mut Block, frames: &mut Vec<String>) {
        let (mut chunks, is_whole) = (Chunks(frames), block.is_whole());
        let Block { id, scope_id, kind, shown, is_closed, .. } = block;

        match kind {
            Kind::Words { role: Role::Assistant, is_reasoning, text } if scope_id.is_empty() => {
                chunks.words(id, *is_reasoning, text, shown);
            }
            Kind::Call(call) => chunks.call(call, scope_id, is_whole, shown),
            Kind::NotedError(error) => {
                chunks.send(json!({ "type": "data-error", "data": failure(error), "transient": true }));
            }
            _ => {
                let Some(part) = data_part(id, scope_id, kind, *is_closed) else { return };
                chunks.send(part);
                shown.is_begun = true;
            }
        }
    }

    fn close(&mut self, block: &Block, frames: &mut Vec<String>) {
        if let Kind::Words { is_reasoning, .. } = block.kind {
            Chunks(frames).send(json!({ "type": format!("{}-end", family(is_reasoning)), "id": block.id }));
        }
    }

    fn stop(&mut self, run: &mut Run, stop: &Stop, frames: &mut Vec<String>) {
        let mut chunks = Chunks(frames);
        for block in run.blocks.all.iter_mut().filter(|block| !block.is_withdrawn) {
            if let (Kind::Call(call), Some(error)) = (&mut block.kind, stop.error())
                && !matches!(call.answer, Answer::Result(_) | Answer::Denied)
            {
                // The client would otherwise show the call as running for ever.
                chunks.input(call, &block.scope_id);
                chunks.output_error(call, error_text(&error));
            }
            block.shown.is_before_pause = true;
        }

        let (status, finish_reason) = outcome(run, stop);
        let metadata = metadata(run, stop, status);
        match stop {
            Stop::Canceled(reason) => {
                chunks.send(json!({ "type": "message-metadata", "messageMetadata": metadata }));
                return chunks.send(present(json!({ "type": "abort", "reason": stated(reason) })));
            }
            Stop::Failed(error) if !self.omits_error_chunks => {
                chunks.send(json!({ "type": "message-metadata", "messageMetadata": metadata }));
                chunks.send(json!({ "type": "error", "errorText": error_text(error) }));
            }
            _ => {}
        }
        chunks.send(json!({ "type": "finish", "finishReason": finish_reason, "messageMetadata": metadata }));
    }

    fn rewind(&mut self, _: u64, notice: Value, _: bool, frames: &mut Vec<String>) {
        Chunks(frames).send(json!({ "type": "data-rewound", "data": notice, "transient": true }));
    }

    fn bracket(frame: &Value) -> Bracket {
        let text = |field: &str| frame[field].as_str().unwrap_or_default();
        let call = || format!("call {}", text("toolCallId"));

        match text("type") {
            "start" => Bracket::Begins,
            "finish" | "abort" => Bracket::Ends,
            "reset-step" => Bracket::ClosesAll,
            "message-metadata" => Bracket::Opens("metadata".into()),
            "text-start" | "reasoning-start" => Bracket::Opens(text("id").to_owned()),
            "text-end" | "reasoning-end" => Bracket::Closes(text("id").to_owned()),
            "tool-output-available" | "tool-output-error" => Bracket::Closes(call()),
            other if other.starts_with("tool-") => Bracket::Opens(call()),
            _ => Bracket::None,
        }
    }
}

impl AiSdk {
    /// Settles a question that typed words have answered, in the message that asked it, and keeps it out of the next.
    fn close_question(&mut self, run: &mut Run, frames: &mut Vec<String>) {
        let Some(earlier_count) = run.typed_answers.len().checked_sub(1) else { return };
        let typed = run.blocks.all.iter().enumerate().rev().find_map(|(index, block)| match &block.kind {
            Kind::Interaction { request, resolution: Some(answer) } if !answer.client_messages.is_empty() => {
                Some((index, request.call_id.clone(), value::parse(&answer.data)))
            }
            _ => None,
        });
        let Some((index, call_id, words)) = typed else { return };

        let mut chunks = Vec::new();
        let (before, question) = run.blocks.all.split_at_mut(index);
        self.show(&mut question[0], &mut chunks);
        question[0].is_withdrawn = true;

        for block in before.iter_mut().rev().filter(|block| block.scope_id == question[0].scope_id) {
            if let Kind::Call(call) = &block.kind
                && call.call.call_id == call_id
            {
                Chunks(&mut chunks)
                    .send(json!({ "type": "tool-output-available", "toolCallId": call.id, "output": words }));
                block.is_withdrawn = true;
                break;
            }
        }

        if !self.is_resumed && self.message_id == message(run, earlier_count).0 {
            frames.append(&mut chunks);
            Chunks(frames)
                .send(json!({ "type": "message-metadata", "messageMetadata": { "status": "completed" } }));
        }
    }
}

impl Chunks<'_> {
    fn send(&mut self, chunk: Value) {
        self.0.push(chunk.to_string());
    }

    fn start(&mut self, message_id: &str, run_id: &str) {
        self.send(start(message_id, run_id, "running"));
    }

    fn words(&mut self, id: &str, is_reasoning: bool, text: &str, shown: &mut Shown) {
        let Some(unsent) = shown.advance(text) else { return };
        let family = family(is_reasoning);

        if unsent.opens {
            self.send(json!({ "type": format!("{family}-start"), "id": id }));
        }
        self.send(json!({ "type": format!("{family}-delta"), "id": id, "delta": unsent.text }));
    }

    fn call(&mut self, call: &Call, scope_id: &str, is_whole: bool, shown: &mut Shown) {
        if let Some(unsent) = shown.advance_call(call) {
            if unsent.opens {
                self.send(tool_chunk("tool-input-start", call, scope_id));
            }
            if !is_whole && !unsent.text.is_empty() {
                let (id, text) = (&call.id, unsent.text);
                self.send(json!({ "type": "tool-input-delta", "toolCallId": id, "inputTextDelta": text }));
            }
        }
        if !is_whole || !shown.is_begun || shown.answer.as_ref() == Some(&call.answer) {
            return;
        }

        let is_known = shown.answer.replace(call.answer.clone()).is_some() && !shown.is_before_pause;
        if !is_known || matches!(call.answer, Answer::None | Answer::AwaitsClient) {
            self.input(call, scope_id);
            shown.is_before_pause = false;
        }
        match &call.answer {
            Answer::AwaitsApproval(id) => {
                self.send(
                    json!({ "type": "tool-approval-request", "toolCallId": call.id, "approvalId": id }),
                );
            }
            Answer::Denied => self.send(json!({ "type": "tool-output-denied", "toolCallId": call.id })),
            Answer::Result(result) if result.is_error => self.output_error(call, value::output_text(result)),
            Answer::Result(result) => {
                let output = readable(value::output(result));
                self.send(
                    json!({ "type": "tool-output-available", "toolCallId": call.id, "output": output }),
                );
            }
            Answer::None | Answer::AwaitsClient => {}
        }
    }

    fn input(&mut self, call: &Call, scope_id: &str) {
        let input = json!({ "input": readable(value::arguments(&call.call.arguments)) });
        self.send(merged(tool_chunk("tool-input-available", call, scope_id), input));
    }

    fn output_error(&mut self, call: &Call, text: &str) {
        self.send(json!({ "type": "tool-output-error", "toolCallId": call.id, "errorText": text }));
    }
}

pub(crate) fn start(message_id: &str, run_id: &str, status: &str) -> Value {
    json!({ "type": "start", "messageId": message_id, "messageMetadata": { "runId": run_id, "status": status } })
}

/// The id and the first block of a run's message after so many typed answers. Each of those is a message of the user's,
/// and the run goes on in a new one.
fn message(run: &Run, answer_count: usize) -> (String, usize) {
    match answer_count.checked_sub(1).and_then(|index| run.typed_answers.get(index)) {
        Some((seq, first_index)) => (format!("{}~{seq}", run.id), *first_index),
        None => (run.id.clone(), 0),
    }
}

/// The client runs a tool itself unless it is told that the provider does.
fn tool_chunk(chunk_type: &str, call: &Call, scope_id: &str) -> Value {
    present(json!({
        "type": chunk_type,
        "toolCallId": call.id,
        "toolName": call.call.name,
        "providerExecuted": call.answer != Answer::AwaitsClient,
        "providerMetadata": stated(scope_id).map(|scope_id| json!({ "turnlog": { "scopeId": scope_id } })),
    }))
}

fn family(is_reasoning: bool) -> &'static str {
    if is_reasoning { "reasoning" } else { "text" }
}

/// The data part that stands for a block, which is also its chunk.
fn data_part(id: &str, scope_id: &str, kind: &Kind, is_closed: bool) -> Option<Value> {
    let (name, data) = as_data(kind, is_closed)?;
    let data = merged(data, present(json!({ "scopeId": stated(scope_id) })));
    Some(json!({ "type": format!("data-{name}"), "id": id, "data": readable(data) }))
}

/// The name and content of the data part that stands for a block, once there is one.
fn as_data(kind: &Kind, is_closed: bool) -> Option<(&str, Value)> {
    Some(match kind {
        Kind::Data { name, value } => (name, value.clone()),
        Kind::Interaction { request, resolution } => ("interaction", describe(request, resolution.as_ref())),
        Kind::Words { role, is_reasoning, text } if is_closed && !text.is_empty() => {
            let role = value::enum_word(role.as_str_name(), "ROLE_");
            (if *is_reasoning { "reasoning" } else { "message" }, json!({ "role": role, "text": text }))
        }
        Kind::Result(result @ ToolResult { call_id, is_error, .. }) if is_closed => (
            "tool-result",
            json!({ "toolCallId": call_id, "output": value::output(result), "isError": is_error }),
        ),
        Kind::SubAgent { start, error } => {
            let status = match error {
                Some(_) => "failed",
                None if is_closed => "completed",
                None => "running",
            };
            let data = json!({
                "name": start.name,
                "parentScopeId": stated(&start.parent_scope_id),
                "toolCallId": stated(&start.call_id),
                "status": status,
                "error": error.as_ref().map(failure),
            });
            ("subagent", present(data))
        }
        _ => return None,
    })
}

fn failure(error: &Error) -> Value {
    json!({ "code": error.code, "message": error_text(error) })
}

/// The run's status, and the nearest of the protocol's reasons to finish.
fn outcome(run: &Run, stop: &Stop) -> (&'static str, &'static str) {
    let kinds: Vec<_> = run.pending().map(|(_, request)| request.kind()).collect();
    match stop {
        Stop::Completed => ("completed", if run.is_truncated { "length" } else { "stop" }),
        Stop::Failed(error) if error.code == BLOCKED => ("blocked", "error"),
        Stop::Failed(_) => ("failed", "error"),
        Stop::Canceled(_) => ("canceled", "other"),
        Stop::Paused if kinds.is_empty() && run.interruption.is_none() => ("running", "other"),
        Stop::Paused if kinds.is_empty() => ("interrupted", "other"),
        Stop::Paused if kinds.contains(&InteractionKind::Question) => ("waiting", "other"),
        Stop::Paused if run.pending().all(|(_, request)| request.staff_only) => ("waiting", "other"),
        Stop::Paused => ("waiting", "tool-calls"),
    }
}

fn metadata(run: &Run, stop: &Stop, status: &str) -> Value {
    let mut usage = Usage::default();
    run.usage.values().for_each(|spent| usage += *spent);

    present(json!({
        "status": status,
        "error": if let Stop::Failed(error) = stop { Some(failure(error)) } else { None },
        "usage": (!run.usage.is_empty()).then(|| front_end::tokens(&usage)),
    }))
}

/// The client refuses a whole stream for one key that could pollute a prototype, so such a value goes as text.
fn readable(value: Value) -> Value {
    fn is_refused(value: &Value) -> bool {
        match value {
            Value::Array(elements) => elements.iter().any(is_refused),
            Value::Object(fields) => {
                fields.contains_key("__proto__")
                    || fields.get("constructor").is_some_and(|inner| inner.get("prototype").is_some())
                    || fields.values().any(is_refused)
            }
            _ => false,
        }
    }
    if is_refused(&value) { value.to_string().into() } else { value }
}
