//! The `ai-sdk-messages` format: the history as `useChat` holds it.

use serde_json::{Value, json};
use turnlog_core::chat::Said;
use turnlog_history::error_text;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Decision, Error, Part, Role};

use super::{data_part, failure, family, message, metadata, outcome, readable};
use crate::chat_history::{self, ChatHistory, ChatTurn, Dialect};
use crate::format::{Format, JSON, Writer};
use crate::front_end::{Answer, Block, Call, Kind, Run, Stop};
use crate::value::{self, merged, present, stated};

pub(crate) static FORMAT: Format = Format {
    name: "ai-sdk-messages",
    version: 1,
    summary: "The history as `useChat` holds it: a JSON array of `UIMessage`",
    media_type: JSON,
    live: false,
    stateless: false,
    inline_artifacts: false,
    promises: &[
        "id",
        "role",
        "metadata.status",
        "parts.type",
        "parts.text",
        "parts.toolCallId",
        "parts.state",
    ],
    writer: Writer::Chat(ChatHistory::<AiSdk>::boxed),
};

struct AiSdk;

impl Dialect for AiSdk {
    fn user(Said { client, parts }: &Said) -> Value {
        let parts: Vec<Value> = client.part_types.iter().zip(parts).map(user_part).collect();
        present(
            json!({ "id": client.id, "role": "user", "metadata": value::parse(&client.metadata), "parts": parts }),
        )
    }

    /// Words that steered a run come before its message, which a resumed stream sends again as one.
    fn turn(turn: &ChatTurn) -> Vec<Value> {
        let (run, mut messages) = (&turn.run, Vec::new());
        let mut said = turn.said().peekable();

        for answer_count in 0..=run.typed_answers.len() {
            let ((id, first_index), next) = (message(run, answer_count), run.typed_answers.get(answer_count));
            let (end_seq, end_index) = next.copied().unwrap_or((u64::MAX, run.blocks.all.len()));
            while let Some((.., said)) = said.next_if(|(seq, ..)| *seq < end_seq) {
                messages.push(AiSdk::user(&said));
            }

            let stop = run.ending.clone().unwrap_or(Stop::Paused);
            let metadata = match next {
                Some(_) => json!({ "status": "completed" }),
                None => metadata(run, &stop, outcome(run, &stop).0),
            };
            let metadata = merged(json!({ "runId": run.id }), metadata);
            let shown = run.blocks.all[first_index..end_index]
                .iter()
                .filter(|block| !block.is_withdrawn && !block.is_prompt);
            let parts: Vec<Value> = shown.filter_map(|block| part(run, block)).collect();
            messages.push(json!({ "id": id, "role": "assistant", "metadata": metadata, "parts": parts }));
        }
        messages
    }

    fn queued(run_id: &str) -> Option<Value> {
        let metadata = json!({ "runId": stated(run_id)?, "status": "queued" });
        Some(json!({ "id": run_id, "role": "assistant", "metadata": metadata, "parts": [] }))
    }

    fn taken_back(id: &str, error: &Error) -> Value {
        json!({ "id": id, "role": "assistant", "metadata": { "status": "failed", "error": failure(error) }, "parts": [] })
    }
}

fn user_part((part_type, part): (&String, &Part)) -> Value {
    match &part.content {
        Some(Content::Artifact(file)) => {
            let media_type = stated(&file.media_type).unwrap_or("application/octet-stream");
            let inline =
                chat_history::content(file).map(|content| format!("data:{media_type};base64,{content}"));
            let url = inline.or_else(|| value::address(file)).unwrap_or_default();
            present(
                json!({ "type": "file", "mediaType": media_type, "filename": stated(&file.name), "url": url }),
            )
        }
        Some(Content::Text(text)) => json!({ "type": "text", "text": text }),
        _ => {
            let part_type =
                Some(part_type.as_str()).filter(|name| name.starts_with("data-")).unwrap_or("data-data");
            json!({ "type": part_type, "data": value::parse(part.payload()) })
        }
    }
}

fn part(run: &Run, block: &Block) -> Option<Value> {
    match &block.kind {
        Kind::Words { role: Role::Assistant, is_reasoning, text } if block.scope_id.is_empty() => {
            let state = if block.is_closed || run.is_waiting() { "done" } else { "streaming" };
            let id = is_reasoning.then_some(&block.id);
            Some(present(
                json!({ "type": family(*is_reasoning), "id": id, "text": stated(text)?, "state": state }),
            ))
        }
        Kind::Call(call) => (!call.id.is_empty()).then(|| tool_part(run, block, call)),
        kind => data_part(&block.id, &block.scope_id, kind, block.is_closed),
    }
}

fn tool_part(run: &Run, block: &Block, call: &Call) -> Value {
    let cut_short = run.ending.as_ref().and_then(Stop::error);
    let outcome = match (&call.answer, cut_short) {
        (Answer::Result(result), _) if result.is_error => {
            json!({ "state": "output-error", "errorText": value::output_text(result) })
        }
        (Answer::Result(result), _) => {
            json!({ "state": "output-available", "output": readable(value::output(result)) })
        }
        (Answer::Denied, _) => json!({ "state": "output-denied" }),
        (_, Some(error)) => json!({ "state": "output-error", "errorText": error_text(&error) }),
        (Answer::AwaitsApproval(_), _) => json!({ "state": "approval-requested" }),
        _ => json!({ "state": if block.is_whole() { "input-available" } else { "input-streaming" } }),
    };

    // The SDK's schema has an approval only in these states, and with the verdict that each implies.
    let approval = match (outcome["state"].as_str(), approval(run, block, call)) {
        (Some("approval-requested"), Some((id, _))) => Some(json!({ "id": id })),
        (Some("output-denied"), Some((id, _))) => Some(json!({ "id": id, "approved": false })),
        (Some("output-available" | "output-error"), Some((id, true))) => {
            Some(json!({ "id": id, "approved": true }))
        }
        _ => None,
    };
    let part = present(json!({
        "type": format!("tool-{}", call.call.name),
        "toolCallId": call.id,
        "input": readable(value::arguments(&call.call.arguments)),
        "providerExecuted": call.answer != Answer::AwaitsClient,
        "callProviderMetadata": stated(&block.scope_id).map(|scope_id| json!({ "turnlog": { "scopeId": scope_id } })),
        "approval": approval,
    }));
    merged(part, outcome)
}

/// The id of the approval that the page was asked for a call, and whether it was given.
fn approval<'a>(run: &'a Run, block: &Block, call: &Call) -> Option<(&'a str, bool)> {
    let index = run.approvals.get(&(block.scope_id.clone(), call.call.call_id.clone()))?;
    let Kind::Interaction { request, resolution } = &run.blocks.all[*index].kind else { return None };

    let is_given = resolution.as_ref().is_some_and(|resolution| resolution.decision() == Decision::Approved);
    Some((&request.interaction_id, is_given))
}
