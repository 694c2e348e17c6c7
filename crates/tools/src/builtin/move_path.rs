//! `move`: rename a file or a folder.

use serde::Deserialize;
use serde_json::json;

use crate::files::{Backup, cannot};
use crate::tool::{Action, object};
use crate::undo::Change;
use crate::{Effect, Tool, Workspace, parse_arguments};

pub(super) const TOOL: Tool = Tool {
    name: "move",
    effect: Effect::Write,
    safe_to_repeat: false,
    description: "Move or rename a file or a folder. Missing folders are created.",
    parameters: || {
        let properties = json!({
            "from": {"type": "string", "description": "The present path, relative to the workspace."},
            "to": {"type": "string", "description": "The new path, the name included."},
            "overwrite": {"type": "boolean", "description": "Replace a file that is at the new path."},
        });
        object(&["from", "to"], properties)
    },
    action: Action::Files(run),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    from: String,
    to: String,
    overwrite: Option<bool>,
}

fn run(workspace: &Workspace, arguments: &str) -> Result<String, String> {
    let Arguments { from, to, overwrite } = parse_arguments(arguments)?;
    let files = &workspace.files;
    let (source, target) = (files.relative(&from), files.relative(&to));
    files.dir.symlink_metadata(source).map_err(cannot("move", &from))?;

    let backup = match files.dir.symlink_metadata(target) {
        Err(_) => Backup(None),
        Ok(_) if overwrite == Some(true) => files.back_up(target).map_err(cannot("replace", &to))?,
        Ok(_) => return Err(format!("Cannot move to `{to}`: it exists. Set overwrite to replace a file.")),
    };

    files
        .make_parents(target)
        .and_then(|()| files.dir.rename(source, &files.dir, target))
        .map_err(cannot("move to", &to))?;
    let (replaced, sha256) =
        (backup.0.clone(), workspace.change_list.as_ref().and_then(|_| workspace.hash_of(target)));
    workspace.note_change(&Change::Moved { from: from.clone(), to: to.clone(), replaced, sha256 });
    Ok(format!("Moved `{from}` to `{to}`.{backup}"))
}
