//! `list`: what a folder holds.

use serde::Deserialize;
use serde_json::json;

use crate::files::cannot;
use crate::output::OutputLines;
use crate::tool::{Action, object};
use crate::walk::Walk;
use crate::{Effect, Tool, Workspace, parse_arguments};

pub(super) const TOOL: Tool = Tool {
    name: "list",
    effect: Effect::Read,
    safe_to_repeat: true,
    description: "List the files in a folder. Folders end in /, and symbolic links in @.",
    parameters: || {
        let properties = json!({
            "path": {"type": "string", "description": "The folder. By default, the workspace."},
            "depth": {"type": "integer", "minimum": 1, "description": "The levels to show. By default, 1."},
        });
        object(&[], properties)
    },
    action: Action::Files(run),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: Option<String>,
    depth: Option<usize>,
}

fn run(workspace: &Workspace, arguments: &str) -> Result<String, String> {
    let Arguments { path, depth } = parse_arguments(arguments)?;
    let path = path.unwrap_or_default();
    let files = &workspace.files;
    let mut walk =
        Walk::new(&files.dir, files.relative(&path), depth.unwrap_or(1)).map_err(cannot("list", &path))?;

    let mut lines = OutputLines::new(workspace);
    let all_fit = walk.all(|entry| {
        let mark = match entry.file_type {
            file_type if file_type.is_dir() => "/",
            file_type if file_type.is_symlink() => "@",
            _ => "",
        };
        lines.push(&format!("{}{mark}\n", entry.path.display()))
    });

    if !all_fit || walk.is_partial() {
        return Ok(lines.with_note("there is more; list a smaller folder, or fewer levels"));
    }
    Ok(lines.or_note("empty folder"))
}
