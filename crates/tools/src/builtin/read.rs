//! `read`: a text file, a page at a time.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::json;

use crate::files::cannot;
use crate::output::OutputLines;
use crate::tool::{Action, object};
use crate::{Effect, Tool, Workspace, parse_arguments};

pub(super) const TOOL: Tool = Tool {
    name: "read",
    effect: Effect::Read,
    safe_to_repeat: true,
    description: "Read a text file. A long file comes in pages, each of which says where the next begins.",
    parameters: || {
        let properties = json!({
            "path": {"type": "string", "description": "Relative to the workspace."},
            "offset": {"type": "integer", "minimum": 1, "description": "The first line, counted from 1."},
            "limit": {"type": "integer", "minimum": 1, "description": "The most lines to return."},
        });
        object(&["path"], properties)
    },
    action: Action::Files(run),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    offset: Option<usize>,
    limit: Option<NonZeroUsize>,
}

fn run(workspace: &Workspace, arguments: &str) -> Result<String, String> {
    let Arguments { path, offset, limit } = parse_arguments(arguments)?;
    let files = &workspace.files;
    let text = workspace.read_redacted(files.relative(&path)).map_err(cannot("read", &path))?;

    let total = text.lines().count();
    let first = offset.unwrap_or(1).max(1);
    if first > total.max(1) {
        return Err(format!("Cannot read `{path}` from line {first}: it has {total} lines."));
    }

    let mut page = OutputLines::new(workspace);
    let wanted = text.split_inclusive('\n').skip(first - 1).take(limit.map_or(usize::MAX, usize::from));
    let next = first + wanted.take_while(|line| page.push(line)).count();

    if next <= total {
        return Ok(page.with_note(&format!("lines {first} to {} of {total}; next offset: {next}", next - 1)));
    }
    Ok(page.or_note("empty file"))
}
