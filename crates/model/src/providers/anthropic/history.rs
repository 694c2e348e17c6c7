//! The `system` and `messages` of Anthropic's Messages API.

use serde::Serialize;
use serde_json::value::RawValue;
use turnlog_core::tool_name::is_plain;
use turnlog_proto::v1::ProviderData;

use super::PROVIDER;
use crate::conversation::calls::RequestCallIds;
use crate::conversation::files::{Image, Input, PDF_TYPE};
use crate::conversation::{Conversation, Output, Speech, is_space};
use crate::providers::data::{fields_for, text_field};

const MAX_CALL_ID_LENGTH: usize = 64;
/// Stands where the API needs a user's message and the log has none.
const NO_MESSAGE: &str = "<system-note>\nContinue.\n</system-note>";

/// The fields of a request that hold its history.
///
/// Write it straight to text: a `serde_json::Value` on the way would respell the arguments of calls.
#[derive(Clone, Debug, Serialize)]
pub struct History {
    /// The system prompt, which may be empty.
    pub system: String,
    /// The messages. They begin with the user's, and alternate.
    pub messages: Vec<Message>,
}

/// One side's turn.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    /// `user` or `assistant`.
    pub role: &'static str,
    /// What it holds, which is never nothing.
    pub content: Vec<Block>,
}

/// A content block.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names and their meanings are the API's")]
pub enum Block {
    Text {
        text: String,
    },
    Image {
        source: Source,
    },
    Document {
        source: Source,
        title: String,
    },
    Thinking {
        thinking: String,
        signature: String,
    },
    RedactedThinking {
        data: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Box<RawValue>,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        content: Vec<Block>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
}

/// Where an image or a document is.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names and their meanings are the API's")]
pub enum Source {
    Base64 { media_type: &'static str, data: String },
    Url { url: String },
}

/// The conversation as the `system` and `messages` of a request.
pub fn history(conversation: &Conversation) -> History {
    let mut history = History { system: conversation.system(), messages: Vec::new() };
    let mut ids = RequestCallIds::new(|id| id.len() <= MAX_CALL_ID_LENGTH && id.chars().all(is_plain));

    for speech in conversation.speeches() {
        match speech {
            Speech::User(inputs) => history.add("user", blocks(inputs)),
            Speech::Assistant(outputs) => history.add_response(outputs, &mut ids),
        }
    }
    history.trim_prefill();
    history
}

impl History {
    fn add(&mut self, role: &'static str, mut content: Vec<Block>) {
        match self.messages.last_mut() {
            _ if content.is_empty() => {}
            Some(last) if last.role == role => last.content.append(&mut content),
            _ => self.messages.push(Message { role, content }),
        }
    }

    fn add_response(&mut self, outputs: &[Output], ids: &mut RequestCallIds) {
        let mut content = Vec::new();
        let mut results = Vec::new();

        for output in outputs {
            match output {
                Output::Reasoning { text, provider_data } => content.extend(thinking(text, provider_data)),
                Output::Text { text, .. } => content.extend(blocks(vec![Input::Text(text.into())])),
                Output::Call(call) => {
                    let id = ids.assign(call);
                    let (text, images) = call.result.shown();
                    results.push(Block::ToolResult {
                        tool_use_id: id.clone(),
                        content: blocks(Input::list(text, images)),
                        is_error: call.result.is_error,
                    });
                    content.push(Block::ToolUse {
                        id,
                        name: call.valid_name(),
                        input: call.valid_arguments(),
                    });
                }
            }
        }

        // A response with thinking must go back as it came, so it cannot be joined to the one before.
        if self.messages.last().is_none_or(|last| last.role == "assistant" && content.iter().any(is_thinking))
        {
            self.add("user", vec![Block::Text { text: NO_MESSAGE.to_owned() }]);
        }
        self.add("assistant", content);
        self.add("user", results);
    }

    /// The API reads a last message of the assistant's as the start of its answer, and refuses a final space.
    fn trim_prefill(&mut self) {
        let last = self.messages.last_mut().filter(|last| last.role == "assistant");
        if let Some(Block::Text { text }) = last.and_then(|last| last.content.last_mut()) {
            text.truncate(text.trim_end_matches(is_space).len());
        }
    }
}

fn blocks(inputs: Vec<Input<'_>>) -> Vec<Block> {
    let block = |input| match input {
        Input::Text(text) => Block::Text { text: text.into_owned() },
        Input::Document { name, base64 } => Block::Document {
            source: Source::Base64 { media_type: PDF_TYPE, data: base64 },
            title: name.to_owned(),
        },
        Input::Image(Image::Url(url)) => Block::Image { source: Source::Url { url: url.to_owned() } },
        Input::Image(Image::Inline { media_type, base64 }) => {
            Block::Image { source: Source::Base64 { media_type, data: base64 } }
        }
    };
    inputs.into_iter().filter(|input| !input.is_blank()).map(block).collect()
}

/// Thinking goes back only if it is signed or redacted.
fn thinking(text: &str, data: &ProviderData) -> Option<Block> {
    let fields = fields_for(PROVIDER.name, Some(data))?;

    if let Some(data) = text_field(&fields, "redacted") {
        return Some(Block::RedactedThinking { data: data.to_owned() });
    }
    Some(Block::Thinking {
        thinking: text.to_owned(),
        signature: text_field(&fields, "signature")?.to_owned(),
    })
}

fn is_thinking(block: &Block) -> bool {
    matches!(block, Block::Thinking { .. } | Block::RedactedThinking { .. })
}
