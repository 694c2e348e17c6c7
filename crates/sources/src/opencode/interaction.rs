//! Permissions and questions.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::{Decision, InteractionKind, InteractionRequested};

use crate::record::{self, parse};
use crate::run::Writer;

#[derive(Deserialize)]
struct Request<'a> {
    id: String,
    #[serde(rename = "sessionID")]
    session_id: Option<String>,
    tool: Option<Call>,
    permission: Option<String>,
    #[serde(default)]
    patterns: Vec<String>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    questions: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Call {
    #[serde(rename = "callID")]
    call_id: String,
    #[serde(rename = "messageID")]
    message_id: Option<String>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(rename = "requestID")]
    request_id: String,
    reply: Option<String>,
    #[serde(borrow)]
    answers: Option<&'a RawValue>,
}

/// The session that a request is from, and the message, if a tool's call made it.
pub fn origin(properties: &str) -> Result<(String, Option<String>), Fault> {
    let native: Request = parse(properties)?;
    Ok((native.session_id.unwrap_or_default(), native.tool.and_then(|call| call.message_id)))
}

pub fn request(properties: &str, writer: &mut Writer) -> Result<(), Fault> {
    let native: Request = parse(properties)?;
    let (kind, lines) = match native.questions {
        Some(questions) => {
            let questions: Vec<Question> = parse(questions.get())?;
            (InteractionKind::Question, questions.into_iter().map(|asked| asked.question).collect())
        }
        None => (InteractionKind::Approval, native.patterns),
    };

    writer.request(InteractionRequested {
        interaction_id: native.id,
        kind: kind.into(),
        call_id: native.tool.map(|call| call.call_id).unwrap_or_default(),
        subject: native.permission.unwrap_or_default(),
        prompt: lines.join("\n"),
        detail: record::json(native.questions.or(native.metadata)),
        ..InteractionRequested::default()
    });
    Ok(())
}

/// A question's rejection has neither a reply nor answers.
pub fn resolve(properties: &str, writer: &mut Writer) -> Result<(), Fault> {
    let native: Reply = parse(properties)?;
    let decision = match (native.reply.as_deref(), native.answers) {
        (Some("once" | "always"), _) => Decision::Approved,
        (None, Some(_)) => Decision::Answered,
        _ => Decision::Rejected,
    };

    if !writer.resolve(&native.request_id, decision, &record::json(native.answers)) {
        writer.sink.skip("reply to no request");
    }
    Ok(())
}
