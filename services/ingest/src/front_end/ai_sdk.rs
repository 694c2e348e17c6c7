//! Reading what the AI SDK's `DefaultChatTransport` posts.

use serde::Deserialize;
use serde_json::Value;
use turnlog_core::Fault;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Part, RunOptions};
use uuid::Uuid;

use super::turn::{ChatTurn, Reply, Said, Target, Verdict, split_off_said};
use super::{Request, content};

#[derive(Deserialize)]
pub(super) struct ChatRequest {
    id: String,
    messages: Vec<Message>,
    trigger: Option<String>,
    /// Turnlog's own, which an app adds through the transport's `body`.
    options: Option<RunOptions>,
}

#[derive(Deserialize)]
struct Message {
    id: String,
    role: String,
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
        let mut said = said.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;

        // A log cannot take an answer back, so the question is asked again.
        if self.trigger.as_deref() == Some("regenerate-message") {
            said =
                said.pop().map(|last| Said { key: Uuid::new_v4().to_string(), ..last }).into_iter().collect();
        }

        let answered = messages.pop().map(|answer| answer.parts).unwrap_or_default();
        let replies = answered.into_iter().rev().filter_map(reply).collect();
        Ok(ChatTurn { session_id: self.id, said, replies, options: self.options })
    }
}

fn read(message: Message) -> Result<Said, Fault> {
    let mut parts = Vec::new();

    for part in message.parts {
        match part.r#type.as_str() {
            "text" => parts.push(Part::text("", part.text)),
            "file" => parts.push(content::file(part.filename, part.media_type, content::at_url(&part.url)?)),
            other if other.starts_with("data-") => {
                parts.push(Part::new("", Content::Data(part.data.to_string())))
            }
            _ => {}
        }
    }
    Ok(Said::new(&message.id, parts))
}

fn reply(part: UiPart) -> Option<Reply> {
    let (target, verdict) = match part.state.as_str() {
        "approval-responded" => {
            (Target::Interaction(part.approval["id"].as_str()?.to_owned()), Verdict::Given(part.approval))
        }
        "output-available" => (Target::Call(part.tool_call_id), Verdict::Given(part.output)),
        "output-error" => (Target::Call(part.tool_call_id), Verdict::Failed(part.error_text)),
        _ => return None,
    };
    Some(Reply { target, verdict })
}
