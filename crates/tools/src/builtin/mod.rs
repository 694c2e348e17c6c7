//! The built-in tools: a module each, and a line in [`TOOLS`].

pub(crate) mod ask_user;
pub(crate) mod edit;
mod exec;
mod list;
mod move_path;
mod read;
pub(crate) mod remember;
mod search;
mod shell;
pub(crate) mod write;

use crate::Tool;

/// All built-in tools, in the order in which a model is told of them.
pub const TOOLS: &[Tool] = &[
    read::TOOL,
    write::TOOL,
    edit::TOOL,
    move_path::TOOL,
    list::TOOL,
    search::TOOL,
    exec::TOOL,
    shell::TOOL,
    ask_user::TOOL,
    remember::TOOL,
];

/// The built-in tool of that name.
pub fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}
