//! An entry of a session's history as a label and one line.

use turnlog_client::v1::part::Content;
use turnlog_client::v1::{Error, Feedback, Message, MessageKind, MessageStatus, Part, Role};

use super::text::{LINE_COLUMNS, clip, joined, word};

/// Who speaks, or else what the entry is.
pub fn label(message: &Message) -> String {
    let label = match (message.kind(), message.role()) {
        (MessageKind::Message, Role::Unspecified) => "assistant",
        (MessageKind::Message, role) => return word(role.as_str_name()),
        (MessageKind::Reasoning, _) => "thinking",
        (MessageKind::ToolCall, _) => "call",
        (MessageKind::ToolResult, _) => "result",
        (MessageKind::Interaction, _) => "asks",
        (MessageKind::Compaction | MessageKind::ContextCleared, _) => "context",
        (MessageKind::SubAgent, _) => "sub-agent",
        (kind, _) => return word(kind.as_str_name()),
    };
    label.to_owned()
}

/// The beginning of what the entry says, and how it ended if that is worth a remark.
pub fn summary(message: &Message) -> String {
    joined(" ", [clip(&content(message), LINE_COLUMNS), remark(message)])
}

/// What is to be said of an entry that did not simply complete, in brackets.
pub fn remark(message: &Message) -> String {
    let error = message.error.as_ref().map(describe_error).unwrap_or_default();
    let remark = match (message.status(), &message.resolution) {
        _ if message.kind() == MessageKind::Error => return String::new(),
        (_, Some(resolution)) => word(resolution.decision().as_str_name()),
        (MessageStatus::Failed, _) => joined(": ", ["failed", &error]),
        (MessageStatus::Interrupted, _) => "interrupted".to_owned(),
        (MessageStatus::Open, _) => "open".to_owned(),
        _ if message.truncated => "cut off by the output limit".to_owned(),
        _ => return String::new(),
    };
    format!("({})", clip(&remark, LINE_COLUMNS))
}

/// A score or a comment, with who gave it.
pub fn describe_feedback(feedback: &Feedback) -> String {
    let score = match feedback.value {
        _ if feedback.is_removal() => format!("{} removed", feedback.name),
        Some(value) => format!("{} {value}", feedback.name),
        None => feedback.name.clone(),
    };
    let giver =
        feedback.actor.as_ref().map(|actor| if actor.person.is_empty() { &actor.id } else { &actor.person });
    let by = giver.filter(|name| !name.is_empty()).map(|name| format!("by {name}"));
    joined(": ", [joined(" ", [score, by.unwrap_or_default()]), feedback.comment.clone()])
}

/// An error's code and message.
pub fn describe_error(error: &Error) -> String {
    joined(": ", [&error.code, &error.message])
}

/// What a part holds, at any length.
pub fn describe_part(part: &Part) -> String {
    let payload = part.payload();
    match &part.content {
        Some(Content::ToolCall(call)) => joined(" ", [&call.name, payload]),
        Some(Content::ToolResult(result)) if result.is_error => joined(": ", ["error", payload]),
        Some(Content::ToolResult(_)) if payload.trim().is_empty() => "(no output)".to_owned(),
        Some(Content::Artifact(artifact)) => {
            let name = if artifact.name.is_empty() { &artifact.artifact_id } else { &artifact.name };
            format!("[{}]", joined(" ", ["file", name, &artifact.media_type]))
        }
        _ => payload.to_owned(),
    }
}

fn content(message: &Message) -> String {
    if let Some(request) = &message.request {
        let name = format!("{} {}", word(request.kind().as_str_name()), request.interaction_id);
        let question = if request.prompt.is_empty() { &request.detail } else { &request.prompt };
        return joined(": ", [&name, &request.subject, question]);
    }

    match message.kind() {
        MessageKind::Error => message.error.as_ref().map(describe_error).unwrap_or_default(),
        MessageKind::SubAgent => message.scope.as_ref().map(|scope| scope.name.clone()).unwrap_or_default(),
        MessageKind::ContextCleared => "cleared".to_owned(),
        MessageKind::Compaction => {
            joined(": ", ["compacted", message.compaction.as_ref().map_or("", |done| &done.summary)])
        }
        _ => joined(" ", message.parts.iter().map(describe_part)),
    }
}
