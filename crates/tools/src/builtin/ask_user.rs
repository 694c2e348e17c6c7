//! `ask`: a question for the person. The agent loop asks it.

use serde::Deserialize;
use serde_json::json;

use crate::tool::{Action, object};
use crate::{Effect, Tool};

pub(super) const TOOL: Tool = Tool {
    name: AskUser::NAME,
    effect: Effect::Read,
    safe_to_repeat: true,
    description: "Ask the user a question and wait for the answer. Use it only when you cannot go on without.",
    parameters: || {
        let properties = json!({
            "question": {"type": "string"},
            "options": {"type": "array", "items": {"type": "string"}, "description": "Answers to offer."},
        });
        object(&["question"], properties)
    },
    action: Action::Loop,
};

/// The arguments of `ask`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AskUser {
    /// The question.
    pub question: String,
    /// Answers to offer.
    pub options: Option<Vec<String>>,
}

impl AskUser {
    /// The tool's name.
    pub const NAME: &str = "ask";
}
