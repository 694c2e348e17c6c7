//! `shell`: run a command line.

use serde::Deserialize;
use serde_json::json;

use crate::process::Invocation;
use crate::tool::{Action, object};
use crate::{Effect, Tool, parse_arguments};

pub(super) const TOOL: Tool = Tool {
    name: "shell",
    effect: Effect::Command,
    safe_to_repeat: false,
    description: "Run a POSIX sh command line in the workspace and return its output. \
                  Each call is a new shell with no input, and its background processes end with it.",
    parameters: || {
        let properties = json!({
            "command": {"type": "string"},
            "timeout_seconds": {"type": "integer", "minimum": 1},
        });
        object(&["command"], properties)
    },
    action: Action::Command(parse),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    command: String,
    timeout_seconds: Option<u64>,
}

fn parse(arguments: &str) -> Result<Invocation, String> {
    let Arguments { command, timeout_seconds } = parse_arguments(arguments)?;
    Ok(Invocation { program: "sh".to_owned(), arguments: vec!["-c".to_owned(), command], timeout_seconds })
}
