//! What the model does with one request, in no protocol's terms.

use std::time::Duration;

use bytes::Bytes;
use turnlog_proto::v1::Usage;

use crate::Gate;

/// The answer to one request: steps in order, and then the protocol's proper ending.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) steps: Vec<Step>,
    pub(crate) usage: Option<Usage>,
    pub(crate) hits_length: bool,
    /// The steps are the whole body, with no opening or ending.
    pub(crate) is_verbatim: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Content(Content, String),
    Raw(Bytes),
    Gate(Gate),
    Pause(Duration),
    Error(String),
    Cut,
}

/// What a delta belongs to. Neighbouring deltas of equal content make one block.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Text,
    Reasoning,
    Call { id: String, name: String },
}

impl Default for Reply {
    fn default() -> Self {
        Self {
            status: 200,
            headers: Vec::new(),
            steps: Vec::new(),
            usage: None,
            hits_length: false,
            is_verbatim: false,
        }
    }
}

impl Reply {
    /// What signs each reasoning block: Anthropic's signature, or OpenAI's encrypted content.
    pub const SIGNATURE: &str = "c2lnbmVk";

    /// A streamed answer with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A response whose body is only what [`Reply::raw`] adds.
    pub fn verbatim(status: u16) -> Self {
        Self { status, is_verbatim: true, ..Self::default() }
    }

    /// An HTTP error with a JSON body.
    pub fn http_error(status: u16, message: &str) -> Self {
        let body = serde_json::json!({"error": {"message": message}});
        Self::verbatim(status).header("content-type", "application/json").raw(body.to_string())
    }

    /// Sets a response header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sends one delta of text.
    pub fn text(self, delta: impl Into<String>) -> Self {
        self.step(Step::Content(Content::Text, delta.into()))
    }

    /// Sends one delta of reasoning.
    pub fn reasoning(self, delta: impl Into<String>) -> Self {
        self.step(Step::Content(Content::Reasoning, delta.into()))
    }

    /// Sends a call, with arguments as text or as a JSON value. The same id and name again add to its arguments.
    pub fn call(self, id: &str, name: &str, arguments: impl ToString) -> Self {
        let call = Content::Call { id: id.to_owned(), name: name.to_owned() };
        self.step(Step::Content(call, arguments.to_string()))
    }

    /// Reports this usage, added up as the protocol does it. Without it, none is reported.
    pub fn usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Ends the answer as one that ran into its token limit.
    pub fn length(self) -> Self {
        Self { hits_length: true, ..self }
    }

    /// Sends these bytes as one chunk.
    pub fn raw(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.step(Step::Raw(bytes.into().into()))
    }

    /// Waits for the gate to open.
    pub fn gate(self, gate: &Gate) -> Self {
        self.step(Step::Gate(gate.clone()))
    }

    /// Waits, to pace a benchmark. A test should use a gate.
    pub fn pause(self, duration: Duration) -> Self {
        self.step(Step::Pause(duration))
    }

    /// Keeps the connection open, and sends nothing more.
    pub fn stall(self) -> Self {
        self.gate(&Gate::new())
    }

    /// Sends an error inside the stream, and ends it.
    pub fn stream_error(self, message: &str) -> Self {
        self.step(Step::Error(message.to_owned()))
    }

    /// Breaks the connection.
    pub fn cut(self) -> Self {
        self.step(Step::Cut)
    }

    fn step(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}
