//! `write`: make or replace a file.

use serde::Deserialize;
use serde_json::json;

use crate::files::cannot;
use crate::tool::{Action, object};
use crate::{Effect, FileChange, Tool, Workspace, parse_arguments};

pub(super) const TOOL: Tool = Tool {
    name: "write",
    effect: Effect::Write,
    // A second write could undo what someone did after the first.
    safe_to_repeat: false,
    description: "Create a file, or replace all of its content. Missing folders are created.",
    parameters: || {
        let properties = json!({
            "path": {"type": "string", "description": "Relative to the workspace."},
            "content": {"type": "string", "description": "The whole content of the file."},
        });
        object(&["path", "content"], properties)
    },
    action: Action::Files(run),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    content: String,
}

fn run(workspace: &Workspace, arguments: &str) -> Result<String, String> {
    let Arguments { path, content } = parse_arguments(arguments)?;
    let files = &workspace.files;
    let file = files.relative(&path);

    if files.read(file).is_ok_and(|old| old == content.as_bytes()) {
        return Ok(format!("`{path}` already has this content."));
    }

    let backup = workspace.write(&path, &content).map_err(cannot("write", &path))?;
    let unit = if content.len() == 1 { "byte" } else { "bytes" };
    Ok(format!("Wrote {} {unit} to `{path}`.{backup}", content.len()))
}

pub(crate) fn preview(workspace: &Workspace, arguments: &str) -> Option<FileChange> {
    let Arguments { path, content } = parse_arguments(arguments).ok()?;
    let before = workspace.files.read_text(workspace.files.relative(&path)).ok()?;
    Some(FileChange { path, before, after: content })
}
