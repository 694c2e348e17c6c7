//! `search`: the lines that match a regular expression.

use regex::RegexBuilder;
use serde::Deserialize;
use serde_json::json;

use crate::files::cannot;
use crate::output::OutputLines;
use crate::tool::{Action, object};
use crate::walk::Walk;
use crate::{Effect, Tool, Workspace, parse_arguments};

const MAX_LINE_BYTES: usize = 400;
const MAX_SEARCHED_BYTES: usize = 1 << 30;
const STOPPED_EARLY: &str = "stopped early; search a smaller folder, or for a narrower pattern";

pub(super) const TOOL: Tool = Tool {
    name: "search",
    effect: Effect::Read,
    safe_to_repeat: true,
    description: "Find the lines of text files that match a regular expression, as path:line:text. \
                  Folders such as .git, node_modules and target are searched only when given as the path.",
    parameters: || {
        let properties = json!({
            "pattern": {"type": "string", "description": "A regular expression, without look-around."},
            "path": {"type": "string", "description": "A file or a folder. By default, the workspace."},
            "ignore_case": {"type": "boolean"},
        });
        object(&["pattern"], properties)
    },
    action: Action::Files(run),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    pattern: String,
    path: Option<String>,
    ignore_case: Option<bool>,
}

fn run(workspace: &Workspace, arguments: &str) -> Result<String, String> {
    let Arguments { pattern, path, ignore_case } = parse_arguments(arguments)?;
    let pattern = RegexBuilder::new(&pattern)
        .case_insensitive(ignore_case == Some(true))
        .build()
        .map_err(|error| format!("Invalid arguments: {error}"))?;

    let path = path.unwrap_or_default();
    let files = &workspace.files;
    let mut walk =
        Walk::new(&files.dir, files.relative(&path), usize::MAX).map_err(cannot("search", &path))?;

    let mut found = OutputLines::new(workspace);
    let (mut searched_bytes, mut skipped_files) = (0, 0);
    for entry in walk.by_ref().filter(|entry| entry.file_type.is_file()) {
        let Ok(text) = workspace.read_redacted(&entry.path) else {
            skipped_files += 1;
            continue;
        };

        let all_fit =
            (1..).zip(text.lines()).filter(|(_, line)| pattern.is_match(line)).all(|(number, line)| {
                let shown = workspace.cutter.cut(line, MAX_LINE_BYTES);
                found.push(&format!("{}:{number}:{shown}\n", entry.path.display()))
            });
        searched_bytes += text.len();
        if !all_fit || searched_bytes > MAX_SEARCHED_BYTES {
            return Ok(found.with_note(STOPPED_EARLY));
        }
    }

    Ok(match skipped_files {
        _ if walk.is_partial() => found.with_note(STOPPED_EARLY),
        0 => found.or_note("no matches"),
        count => found.with_note(&format!("no other matches; binary, huge or unreadable files: {count}")),
    })
}
