//! Reading what the AI SDK's `DefaultChatTransport` posts.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_core::chat::Said;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{ClientMessage, Part, RunOptions};

use super::replies::{Reply, ReplyTarget, ReplyValue};
use super::turn::{ChatTurn, Intent, split_off_said};
use super::{Request, content};

#[derive(Deserialize)]
pub(super) struct ChatRequest {
    id: String,
    messages: Vec<Message>,
    trigger: Option<String>,
    /// The message that was edited, or whose answer is to be replaced.
    #[serde(rename = "messageId")]
    message_id: Option<String>,
    /// Turnlog's own, which an app adds through the transport's `body`.
    options: Option<RunOptions>,
}

#[derive(Deserialize)]
struct Message {
    id: String,
    role: String,
    metadata: Option<Box<RawValue>>,
    parts: Vec<UiPart>,
}

/// The fields of every kind of part, since a tool's part has its tool's name for a type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UiPart {
    r#type: String,
    text: String,
    url: String,
    media_type: String,
    filename: String,
    data: Value,
    state: String,
    tool_call_id: String,
    output: Value,
    error_text: String,
    approval: Value,
}

impl Request for ChatRequest {
    const FORMAT: &'static str = "ai-sdk";

    fn into_turn(self) -> Result<ChatTurn, Fault> {
        let mut messages = self.messages;
        messages.retain(|message| message.role != "system");

        let said = split_off_said(&mut messages, |message| &message.role);
        let said = said.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;

        let intent = match (self.trigger.as_deref(), &self.message_id, said.last()) {
            (Some("regenerate-message"), ..) => Intent::Regenerate,
            (_, Some(id), Some(last)) if *id == last.client.id => Intent::Edit,
            _ => Intent::Send,
        };

        let answered = messages.pop().map(|answer| answer.parts).unwrap_or_default();
        // A message that was queued stands between a waiting run's message and the end.
        let earlier = messages.into_iter().flat_map(earlier_approvals);
        let replies = answered.into_iter().rev().filter_map(reply).chain(earlier).collect();
        Ok(ChatTurn { session_id: self.id, said, intent, replies, options: self.options })
    }
}

fn read(message: Message) -> Result<Said, Fault> {
    let (mut parts, mut part_types) = (Vec::new(), Vec::new());

    for part in message.parts {
        match part.r#type.as_str() {
            "text" => parts.push(Part::text("", part.text)),
            "file" => parts.push(content::file(part.filename, part.media_type, content::at_url(&part.url)?)),
            other if other.starts_with("data-") => {
                parts.push(Part::new("", Content::Data(part.data.to_string())))
            }
            _ => continue,
        }
        part_types.push(part.r#type);
    }

    let metadata = message.metadata.map(|json| json.get().to_owned()).unwrap_or_default();
    Ok(Said {
        client: ClientMessage { id: message.id, metadata, part_types, request_id: String::new() },
        parts,
    })
}

fn earlier_approvals(Message { id: message_id, parts, .. }: Message) -> impl Iterator<Item = Reply> {
    parts.into_iter().filter_map(reply).filter_map(move |Reply { target, verdict }| {
        let ReplyTarget::Interaction(id) = target else { return None };
        Some(Reply { target: ReplyTarget::EarlierApproval { message_id: message_id.clone(), id }, verdict })
    })
}

fn reply(part: UiPart) -> Option<Reply> {
    let (target, verdict) = match part.state.as_str() {
        "approval-responded" => (
            ReplyTarget::Interaction(part.approval["id"].as_str()?.to_owned()),
            ReplyValue::Given(part.approval),
        ),
        "output-available" => (ReplyTarget::Call(part.tool_call_id), ReplyValue::Given(part.output)),
        "output-error" => (ReplyTarget::Call(part.tool_call_id), ReplyValue::Failed(part.error_text)),
        _ => return None,
    };
    Some(Reply { target, verdict })
}
