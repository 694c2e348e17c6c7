//! What is known of a tool before it runs.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use turnlog_core::agent::Declaration;

use crate::Workspace;
use crate::process::Invocation;

/// The most that a tool can do, which is what a policy goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It changes nothing.
    Read,
    /// It changes only the agent's own notes.
    Note,
    /// It changes files.
    Write,
    /// It runs programs, which may do anything.
    Command,
}

/// A built-in tool.
pub struct Tool {
    /// The name to call it by.
    pub name: &'static str,
    /// The most that it can do.
    pub effect: Effect,
    /// A call whose outcome is unknown may be run again.
    pub safe_to_repeat: bool,
    pub(crate) description: &'static str,
    pub(crate) parameters: fn() -> Value,
    pub(crate) action: Action,
}

/// How a tool is carried out. Each function takes the arguments as JSON text, and its error is for the model.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// Blocking work on files.
    Files(fn(&Workspace, &str) -> Result<String, String>),
    /// A program to start.
    Command(fn(&str) -> Result<Invocation, String>),
    /// The agent loop does it, since it needs the session.
    Loop,
}

impl Tool {
    /// The tool as a model sees it.
    pub fn declaration(&self) -> Declaration {
        Declaration {
            name: self.name.to_owned(),
            description: self.description.to_owned(),
            parameters: (self.parameters)(),
        }
    }

    /// Whether [`Workspace::run`] carries it out. The agent loop carries out the others.
    pub fn needs_workspace(&self) -> bool {
        !matches!(self.action, Action::Loop)
    }
}

/// The schema of an object that has these properties and no others.
pub(crate) fn object(required: &[&str], properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// Reads a call's arguments, where no text at all means none. The error is for the model.
pub fn parse_arguments<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    let json = if json.trim().is_empty() { "{}" } else { json };

    // serde would also fill a struct from a list, by position.
    if !json.trim_start().starts_with('{') {
        return Err("Invalid arguments: they must be a JSON object.".to_owned());
    }
    if !turnlog_core::json::is_small(json) {
        return Err("Invalid arguments: they have too many JSON values.".to_owned());
    }
    serde_json::from_str(json).map_err(|error| format!("Invalid arguments: {error}."))
}
