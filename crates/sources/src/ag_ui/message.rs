//! Whole messages, as a run's input and `MESSAGES_SNAPSHOT` hold them. Both repeat the thread so far.

use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{ItemKind, ItemStarted, Part, Role};

use super::wire::{ContentPart, Message, PartSource};
use crate::content;
use crate::record::{parse, required};

pub fn role(native: Option<&str>) -> Role {
    match native {
        Some("user") => Role::User,
        Some("system" | "developer") => Role::System,
        _ => Role::Assistant,
    }
}

/// What the client has added to the thread since the agent last spoke.
pub fn new_input<'a, 'b>(messages: &'a [Message<'b>]) -> &'a [Message<'b>] {
    messages
        .rsplit(|message| matches!(message.role.as_str(), "assistant" | "reasoning" | "activity"))
        .next()
        .unwrap_or_default()
}

/// The user's last message, and all that follows it.
pub fn last_turn<'a, 'b>(messages: &'a [Message<'b>]) -> &'a [Message<'b>] {
    &messages[messages.iter().rposition(|message| message.role == "user").unwrap_or(0)..]
}

/// What the user has said at the end of these messages, since the agent last spoke.
pub fn prompt(messages: &[Message]) -> Result<Vec<Part>, Fault> {
    let unanswered = new_input(messages).iter().filter(|message| message.role == "user");
    let parts: Vec<Vec<Part>> = unanswered.map(|message| parts(message.content)).collect::<Result<_, _>>()?;
    Ok(content::numbered(parts.concat()))
}

pub fn items(message: &Message) -> Result<Vec<ItemStarted>, Fault> {
    let parts = || parts(message.content).map(content::numbered);

    let item = match message.role.as_str() {
        "tool" => {
            let call_id = required(message.tool_call_id.as_deref(), "toolCallId")?;
            Some(result(call_id, message.content, message.error.as_deref()))
        }
        "reasoning" => {
            Some(content::item(&format!("{}:reasoning", message.id), ItemKind::Reasoning, parts()?))
        }
        "activity" => {
            message.content.map(|json| content::data_item(&message.id, ItemKind::Status, json.get()))
        }
        native => Some(content::message(&message.id, role(Some(native)), parts()?))
            .filter(|item| item.parts.iter().any(|part| *part != content::text(""))),
    };

    let calls = message.tool_calls.iter().flatten();
    let calls = calls.map(|call| content::call_item(&call.id, &call.function.name, &call.function.arguments));
    Ok(item.into_iter().chain(calls).collect())
}

/// Content that is neither text nor a list of parts is not AG-UI's, but is what some servers send.
pub fn result(call_id: &str, json: Option<&RawValue>, error: Option<&str>) -> ItemStarted {
    let output = match (parts(json), json) {
        (Ok(parts), _) if error.is_none() || !content::joined(&parts).is_empty() => {
            return content::result_of_parts(call_id, parts, error.is_some());
        }
        (Err(_), Some(json)) => Output::Json(json.get().to_owned()),
        _ => Output::Text(error.unwrap_or_default().to_owned()),
    };
    content::result(call_id, content::output(call_id, output, error.is_some()), Vec::new())
}

fn parts(json: Option<&RawValue>) -> Result<Vec<Part>, Fault> {
    content::parts(json, |json| {
        Ok(match parse(json.get())? {
            ContentPart { text: Some(text), .. } => content::text(text),
            ContentPart { source: Some(PartSource { kind, value, mime_type }), .. } => {
                let file = if kind == "data" { content::encoded_file } else { content::file };
                file("", &mime_type.unwrap_or_default(), &value)
            }
            _ => content::data("", json.get()),
        })
    })
}
