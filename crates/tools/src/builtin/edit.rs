//! `edit`: replace an exact piece of a file.

use serde::Deserialize;
use serde_json::json;
use turnlog_redact::Redactor;

use crate::files::cannot;
use crate::tool::{Action, object};
use crate::{Effect, FileChange, Tool, Workspace, parse_arguments};

pub(super) const TOOL: Tool = Tool {
    name: "edit",
    effect: Effect::Write,
    safe_to_repeat: false,
    description: "Replace an exact piece of text in a file. It must occur once, unless replace_all is set.",
    parameters: || {
        let properties = json!({
            "path": {"type": "string", "description": "Relative to the workspace."},
            "old_text": {"type": "string", "description": "The text to replace, with its white space."},
            "new_text": {"type": "string", "description": "The text to put in its place."},
            "replace_all": {"type": "boolean", "description": "Replace every occurrence."},
        });
        object(&["path", "old_text", "new_text"], properties)
    },
    action: Action::Files(run),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    old_text: String,
    new_text: String,
    replace_all: Option<bool>,
}

fn run(workspace: &Workspace, arguments: &str) -> Result<String, String> {
    let (FileChange { path, after, .. }, count) = plan(workspace, arguments)?;
    let backup = workspace.write(&path, &after).map_err(cannot("edit", &path))?;
    Ok(format!("Replaced {count} occurrence{} in `{path}`.{backup}", if count == 1 { "" } else { "s" }))
}

/// The change, and how many occurrences it replaces.
pub(crate) fn plan(workspace: &Workspace, arguments: &str) -> Result<(FileChange, usize), String> {
    let Arguments { path, mut old_text, mut new_text, replace_all } = parse_arguments(arguments)?;
    if old_text.is_empty() || old_text == new_text {
        return Err("Invalid arguments: old_text must not be empty, nor the same as new_text.".to_owned());
    }

    let files = &workspace.files;
    let file = files.relative(&path);
    let refuse = |cause: &str| format!("Cannot edit `{path}`: {cause}.");
    let bytes = files.read(file).map_err(cannot("edit", &path))?;
    let text = String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8 text"))?;

    // Models write bare line feeds, whatever the file has.
    if text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count() {
        old_text = with_carriage_returns(&old_text);
        new_text = with_carriage_returns(&new_text);
    }

    // A match inside a secret would confirm a guess at a part of it, and an edit there would uncover the rest.
    let stretches = around_secrets(&text, &workspace.cutter.redactor);
    let count: usize = stretches.iter().map(|(open, _)| open.matches(&old_text).count()).sum();
    let is_unique =
        count == 1 && stretches.iter().all(|(open, _)| open.find(&old_text) == open.rfind(&old_text));

    if count == 0 {
        return Err(refuse("old_text is not in it. Read the file, and copy the text exactly"));
    }
    if replace_all != Some(true) && !is_unique {
        return Err(refuse("old_text occurs more than once. Give more of it, or set replace_all"));
    }

    let size = (text.len() - count * old_text.len()).saturating_add(count.saturating_mul(new_text.len()));
    let max = workspace.limits.max_file_bytes;
    if size as u64 > max {
        return Err(refuse(&format!("it would have {size} bytes, and max_file_bytes is {max}")));
    }

    let after = stretches.iter().map(|(open, secret)| open.replace(&old_text, &new_text) + secret).collect();
    Ok((FileChange { path, before: text, after }, count))
}

/// The text in stretches that hold no secret, each with the secret that follows it.
fn around_secrets<'a>(text: &'a str, redactor: &Redactor) -> Vec<(&'a str, &'a str)> {
    let (mut stretches, mut start) = (Vec::new(), 0);
    for secret in redactor.occurrences(text) {
        stretches.push((&text[start..secret.start], &text[secret.clone()]));
        start = secret.end;
    }
    stretches.push((&text[start..], ""));
    stretches
}

fn with_carriage_returns(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}
