//! `exec`: run a program, with no shell to interpret its arguments.

use serde::Deserialize;
use serde_json::json;

use crate::process::Invocation;
use crate::tool::{Action, object};
use crate::{Effect, Tool, parse_arguments};

pub(super) const TOOL: Tool = Tool {
    name: "exec",
    effect: Effect::Command,
    safe_to_repeat: false,
    description: "Run a program in the workspace and return its output. \
                  Arguments are passed as they are: there is no shell, so no quoting, pipes or wildcards.",
    parameters: || {
        let properties = json!({
            "program": {"type": "string", "description": "A name on the PATH, or a path."},
            "args": {"type": "array", "items": {"type": "string"}},
            "timeout_seconds": {"type": "integer", "minimum": 1},
        });
        object(&["program"], properties)
    },
    action: Action::Command(parse),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    program: String,
    args: Option<Vec<String>>,
    timeout_seconds: Option<u64>,
}

fn parse(arguments: &str) -> Result<Invocation, String> {
    let Arguments { program, args, timeout_seconds } = parse_arguments(arguments)?;
    Ok(Invocation { program, arguments: args.unwrap_or_default(), timeout_seconds })
}
