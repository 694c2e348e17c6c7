//! Reading AG-UI's `RunAgentInput`.

use serde::Deserialize;
use serde_json::Value;
use turnlog_core::chat::Said;
use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::{ClientMessage, ClientTool, Part, RunOptions};

use super::replies::{Reply, ReplyTarget, ReplyValue};
use super::turn::{ChatTurn, Intent, split_off_said};
use super::{Request, content};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunAgentInput {
    thread_id: String,
    #[serde(default)]
    run_id: String,
    messages: Vec<Message>,
    #[serde(default)]
    tools: Vec<Tool>,
    resume: Option<Vec<Resume>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: String,
    role: String,
    #[serde(default)]
    content: Value,
    metadata: Option<Value>,
    tool_call_id: Option<String>,
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum ContentPart {
    Text {
        text: String,
    },
    #[serde(alias = "audio", alias = "video", alias = "document")]
    Image {
        source: Source,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Source {
    Data { value: String, mime_type: String },
    Url { value: String, mime_type: Option<String> },
}

#[derive(Deserialize)]
struct Tool {
    name: String,
    #[serde(default)]
    description: String,
    parameters: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resume {
    interrupt_id: String,
    status: Status,
    #[serde(default)]
    payload: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Resolved,
    Cancelled,
}

impl Request for RunAgentInput {
    const FORMAT: &'static str = "ag-ui";

    fn into_turn(self) -> Result<ChatTurn, Fault> {
        // Apps put instructions of their own anywhere, so only user, assistant and tool messages are kept.
        let mut messages = self.messages;
        messages.retain(|message| ["user", "assistant", "tool"].contains(&message.role.as_str()));

        let said = split_off_said(&mut messages, |message| &message.role);
        let previous_id =
            messages.iter().rfind(|message| message.role == "user").map(|message| message.id.clone());
        let is_resuming = self.resume.as_ref().is_some_and(|answers| !answers.is_empty());
        let results =
            messages.into_iter().rev().take_while(|message| message.role != "user").filter_map(result);
        let client_tools = self.tools.into_iter().map(ClientTool::from).collect();

        Ok(ChatTurn {
            session_id: self.thread_id,
            said: said.into_iter().map(|message| read(message, &self.run_id)).collect::<Result<_, _>>()?,
            intent: if is_resuming { Intent::Send } else { Intent::Mirror { previous_id } },
            replies: self.resume.into_iter().flatten().map(Reply::from).chain(results).collect(),
            options: Some(RunOptions { client_tools, ..RunOptions::default() }),
        })
    }
}

fn read(message: Message, run_id: &str) -> Result<Said, Fault> {
    let parts = match &message.content {
        Value::String(text) => vec![Part::text("", text)],
        other => Vec::<ContentPart>::deserialize(other)
            .map_err(|error| Reason::InvalidRequest.because(format!("message {:?}: {error}", message.id)))?
            .into_iter()
            .map(part)
            .collect::<Result<_, _>>()?,
    };

    // Content that is a plain string has no type.
    let part_type = |index: usize| message.content[index]["type"].as_str().unwrap_or_default().to_owned();
    let client = ClientMessage {
        part_types: (0..parts.len()).map(part_type).collect(),
        metadata: message.metadata.map(|metadata| metadata.to_string()).unwrap_or_default(),
        request_id: run_id.to_owned(),
        id: message.id,
    };
    Ok(Said { client, parts })
}

fn part(part: ContentPart) -> Result<Part, Fault> {
    let (media_type, location) = match part {
        ContentPart::Text { text } => return Ok(Part::text("", text)),
        ContentPart::Image { source: Source::Data { value, mime_type } } => {
            (mime_type, content::in_base64(&value)?)
        }
        ContentPart::Image { source: Source::Url { value, mime_type } } => {
            (mime_type.unwrap_or_default(), content::at_url(&value)?)
        }
    };
    Ok(content::file(String::new(), media_type, location))
}

fn result(message: Message) -> Option<Reply> {
    let verdict = message.error.map_or(ReplyValue::Given(message.content), ReplyValue::Failed);
    Some(Reply { target: ReplyTarget::Call(message.tool_call_id?), verdict })
}

impl From<Resume> for Reply {
    fn from(resume: Resume) -> Reply {
        let verdict = match resume.status {
            Status::Resolved => ReplyValue::Given(resume.payload),
            Status::Cancelled => ReplyValue::Dropped,
        };
        Reply { target: ReplyTarget::Interaction(resume.interrupt_id), verdict }
    }
}

impl From<Tool> for ClientTool {
    fn from(tool: Tool) -> ClientTool {
        let parameters = tool.parameters.map(|schema| schema.to_string()).unwrap_or_default();
        ClientTool {
            name: tool.name,
            description: tool.description,
            parameters,
            read_only: false,
            strict: false,
        }
    }
}
