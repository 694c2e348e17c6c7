//! The rows that steer `claude`. Those that tell of its work are read by the `claude-code` source.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Decision, Event, InteractionKind, InteractionRequested, InteractionResolved};
use turnlog_core::json::mend_surrogates;
use turnlog_core::limits;

use crate::prompt::Piece;

/// A larger input is left out of the request. The call's own item has it whole.
const DETAIL_BYTES: usize = limits::EVENT_BYTES.max / 2;

pub enum Row {
    /// This session has begun or been resumed.
    Began(String),
    Asked(PermissionRequest),
    Other,
}

/// A tool waits to be allowed.
pub struct PermissionRequest {
    pub request_id: String,
    request: Value,
}

impl Row {
    pub fn of(line: &[u8]) -> Row {
        let mut row: Value =
            serde_json::from_str(&mend_surrogates(&String::from_utf8_lossy(line))).unwrap_or_default();

        if row["type"] == "system" && row["subtype"] == "init" {
            Row::Began(text(&row["session_id"]))
        } else if row["type"] == "control_request" && row["request"]["subtype"] == "can_use_tool" {
            Row::Asked(PermissionRequest {
                request_id: text(&row["request_id"]),
                request: row["request"].take(),
            })
        } else {
            Row::Other
        }
    }
}

impl PermissionRequest {
    pub fn to_event(&self, run_id: &str) -> Event {
        let (tool, input) = (text(&self.request["tool_name"]), &self.request["input"]);
        let target = ["command", "file_path", "url"].iter().find_map(|field| input[field].as_str());
        let fitting = |text: String| Some(text).filter(|text| text.len() < DETAIL_BYTES).unwrap_or_default();

        let request = InteractionRequested {
            interaction_id: self.request_id.clone(),
            kind: InteractionKind::Approval.into(),
            call_id: text(&self.request["tool_use_id"]),
            subject: tool,
            prompt: fitting(target.unwrap_or_default().to_owned()),
            detail: fitting(input.to_string()),
            ..InteractionRequested::default()
        };
        Event::new(format!("{}:request", self.request_id), run_id, Body::InteractionRequested(request))
    }

    pub fn reply(&self, answer: &InteractionResolved) -> Value {
        let verdict = if answer.decision() == Decision::Approved {
            json!({ "behavior": "allow", "updatedInput": self.request["input"] })
        } else {
            let reason =
                serde_json::from_str(&answer.data).unwrap_or_else(|_| "The user denied it.".to_owned());
            json!({ "behavior": "deny", "message": reason })
        };
        let response = json!({ "subtype": "success", "request_id": self.request_id, "response": verdict });
        json!({ "type": "control_response", "response": response })
    }
}

/// The id of a transcript's row.
pub fn row_id(line: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        uuid: String,
    }
    serde_json::from_str::<Named>(&mend_surrogates(&String::from_utf8_lossy(line))).ok().map(|row| row.uuid)
}

/// A user's message, which the transcript keeps under this id.
pub fn prompt(message_id: &str, pieces: Vec<Piece>) -> Value {
    let content: Vec<Value> = pieces.into_iter().map(block).collect();
    json!({ "type": "user", "uuid": message_id, "message": { "role": "user", "content": content } })
}

fn block(piece: Piece) -> Value {
    let (name, media_type, base64) = match piece {
        Piece::Text(text) => return json!({ "type": "text", "text": text }),
        Piece::File { name, media_type, base64 } => (name, media_type, base64),
    };
    let kind = match media_type.as_str() {
        "image/png" | "image/jpeg" | "image/gif" | "image/webp" => "image",
        "application/pdf" => "document",
        _ => {
            let text = BASE64_STANDARD.decode(base64).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            let text = text.unwrap_or_else(|| format!("({media_type}, which cannot be shown)"));
            return block(Piece::Text(format!("{name}:\n{text}")));
        }
    };
    json!({ "type": kind, "source": { "type": "base64", "media_type": media_type, "data": base64 } })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
