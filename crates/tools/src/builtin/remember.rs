//! `remember`: a note that outlives the session. The agent loop stores it.

use serde::Deserialize;
use serde_json::json;

use crate::tool::{Action, object};
use crate::{Effect, Tool};

pub(super) const TOOL: Tool = Tool {
    name: Remember::NAME,
    effect: Effect::Note,
    // A workspace's notes are a set, so the same note twice is one note.
    safe_to_repeat: true,
    description: "Save a short note that later sessions in this workspace will be shown. \
                  Use it for lasting facts and preferences, never for secrets.",
    parameters: || object(&["note"], json!({"note": {"type": "string"}})),
    action: Action::Loop,
};

/// The arguments of `remember`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// The note.
    pub note: String,
}

impl Remember {
    /// The tool's name.
    pub const NAME: &str = "remember";
}
