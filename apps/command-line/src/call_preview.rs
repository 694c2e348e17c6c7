//! A tool call as it is shown for approval: its arguments, or the diff of its edit, with nothing hidden.

use std::env;
use std::io::{self, IsTerminal};
use std::time::Duration;

use serde_json::{Map, Value};
use similar::{ChangeTag, TextDiff};
use turnlog_client::v1::InteractionRequested;

/// After this long, a difference is still right, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
/// What the `edit` of Turnlog, Claude Code and opencode call the old and the new text.
const REPLACEMENTS: [[&str; 2]; 3] =
    [["old_text", "new_text"], ["old_string", "new_string"], ["oldString", "newString"]];

/// The call as it is shown for approval. The short arguments come last, where a long one cannot push them off the screen.
pub fn particulars(asked: &InteractionRequested, change: Option<[&str; 3]>) -> String {
    if let Some([path, before, after]) = change {
        return format!("{}  path: {}\n", diff(before, after), spelled_out(path));
    }

    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut changes = String::new();
    let mut fields: Vec<String> = match serde_json::from_str::<Map<String, Value>>(&asked.detail) {
        Ok(mut arguments) => {
            changes = take_replacement(&mut arguments).unwrap_or_default();
            arguments.iter().map(|(name, value)| format!("{name}: {}", text(value))).collect()
        }
        Err(_) => vec![asked.prompt.clone(), asked.detail.clone()],
    };

    fields.retain(|field| !field.is_empty());
    fields.sort_by_key(|field| std::cmp::Reverse(field.len()));
    fields.iter().fold(changes, |all, field| format!("{all}  {}\n", spelled_out(field)))
}

/// Takes the old and the new text out of an edit's arguments, and gives their difference.
fn take_replacement(arguments: &mut Map<String, Value>) -> Option<String> {
    REPLACEMENTS.into_iter().find_map(|names| {
        let changes = diff(arguments.get(names[0])?.as_str()?, arguments.get(names[1])?.as_str()?);
        arguments.retain(|name, _| !names.contains(&name.as_str()));
        Some(changes)
    })
}

fn diff(before: &str, after: &str) -> String {
    // A carriage return alone ends no line here, since it would then not show.
    let [before, after] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&before, &after);
    let is_coloured = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();

    let mut text = String::new();
    for hunk in diff.unified_diff().iter_hunks() {
        text += &format!("  {}\n", hunk.header());
        for change in hunk.iter_changes() {
            let (tag, line) = (change.tag(), change.value());
            let line = format!("  {tag}{}", spelled_out(line.strip_suffix('\n').unwrap_or(line)));
            text += &match tag {
                ChangeTag::Delete if is_coloured => format!("\x1b[31m{line}\x1b[m\n"),
                ChangeTag::Insert if is_coloured => format!("\x1b[32m{line}\x1b[m\n"),
                _ => line + "\n",
            };
        }
    }
    text
}

/// Spells out what cannot be seen. To strip it would hide from the person a part of what will run.
fn spelled_out(text: &str) -> String {
    let spell = |character: char| match character {
        '\n' => "\n  | ".to_owned(),
        '\t' | '"' | '\'' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    };
    text.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_shown_with_nothing_hidden() {
        let detail =
            r#"{"path": "é.sh", "content": "ls \"\u001b]0;$(rm a)\u0007\"\npath: b\u202e"}"#.to_owned();
        assert_eq!(
            particulars(&InteractionRequested { detail, ..Default::default() }, None),
            "  content: ls \"\\u{1b}]0;$(rm a)\\u{7}\"\n  | path: b\\u{202e}\n  path: é.sh\n"
        );
    }
}
