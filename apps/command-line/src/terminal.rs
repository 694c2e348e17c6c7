//! Asking the person at the terminal.

use std::env;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::termios::{QueueSelector, tcflush};
use serde_json::{Map, Value};
use similar::{ChangeTag, TextDiff};
use tokio::net::unix::pipe::Receiver;
use turnlog_client::v1::InteractionRequested;
use turnlog_core::printable;

use crate::display::text::one_line;
use crate::output;

/// The longest line that a terminal collects.
const LINE_BYTES: usize = 4_096;
/// After this long, a difference is still right, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
/// What the `edit` of Turnlog, Claude Code and opencode call the old and the new text.
const REPLACEMENTS: [[&str; 2]; 3] =
    [["old_text", "new_text"], ["old_string", "new_string"], ["oldString", "newString"]];

/// Proof that there is a person to ask.
pub struct Terminal(());

/// What the person says to a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// No.
    Denied,
    /// Yes.
    Once,
    /// Yes, and to every later call to its tool.
    Always,
}

impl Terminal {
    /// The terminal, if a person can both read a question and answer it.
    pub fn open() -> Option<Terminal> {
        (io::stdin().is_terminal() && io::stderr().is_terminal()).then_some(Terminal(()))
    }

    /// Whether the person allows a call. `change` is a file's path and its text before and after, if that is known.
    pub async fn confirm(&self, asked: &InteractionRequested, change: Option<[&str; 3]>) -> bool {
        self.agrees(&format!("{}Allow {}?", particulars(asked, change), one_line(&asked.subject))).await
    }

    /// Like [`Terminal::confirm`], and the person may also allow all later calls to the tool.
    pub async fn permit(&self, asked: &InteractionRequested, change: Option<[&str; 3]>) -> Permission {
        let (call, tool) = (particulars(asked, change), one_line(&asked.subject));
        let prompt = format!("{call}(a = always allow {tool} in this session) Allow {tool}? [y/N] ");

        match self.read(prompt).await.to_lowercase().as_str() {
            "y" | "yes" => Permission::Once,
            "a" | "always" => Permission::Always,
            _ => Permission::Denied,
        }
    }

    /// The answer to a question, unless the person gives none. A number picks one of the offered answers.
    pub async fn ask(&self, asked: &InteractionRequested) -> Option<String> {
        let detail: Value = serde_json::from_str(&asked.detail).unwrap_or_default();
        let offered: Vec<&str> =
            detail["options"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let list: String = (1..)
            .zip(&offered)
            .map(|(number, answer)| format!("  {number}. {}\n", one_line(answer)))
            .collect();

        let line = self.read(format!("{}\n{list}Answer: ", printable(&asked.prompt))).await;
        let picked = line.parse::<usize>().ok().and_then(|number| offered.get(number.checked_sub(1)?));
        match picked {
            Some(answer) if !offered.contains(&line.as_str()) => Some((*answer).to_owned()),
            _ => Some(line).filter(|line| !line.is_empty()),
        }
    }

    /// Asks a question of the command's own. Anything but yes is no.
    pub async fn agrees(&self, question: &str) -> bool {
        let line = self.read(format!("{question} [y/N] ")).await;
        matches!(line.to_lowercase().as_str(), "y" | "yes")
    }

    async fn read(&self, prompt: String) -> String {
        // What was typed before the question is no answer to it: a yes that came too late for one call must not
        // allow the next.
        let _ = tcflush(io::stdin(), QueueSelector::IFlush);
        output::progress(prompt);

        let mut cursor = Cursor { is_in_prompt: true };
        let line = typed_line().await.unwrap_or_default();
        cursor.is_in_prompt = !line.ends_with(b"\n");
        String::from_utf8_lossy(&line).trim().to_owned()
    }
}

/// Ends the line of a question that got no Enter, also when it is dropped.
struct Cursor {
    is_in_prompt: bool,
}

impl Drop for Cursor {
    fn drop(&mut self) {
        if self.is_in_prompt {
            output::progress("\n");
        }
    }
}

/// Reads only once the terminal has a line. A read that was left waiting would take the next line from whoever
/// asks next.
async fn typed_line() -> io::Result<Vec<u8>> {
    let keyboard = Receiver::from_owned_fd_unchecked(io::stdin().as_fd().try_clone_to_owned()?)?;
    keyboard.readable().await?;

    let mut line = [0; LINE_BYTES];
    let count = rustix::io::read(&keyboard, &mut line)?;
    Ok(line[..count].to_vec())
}

/// All that is to be allowed. The short arguments come last, where a long one cannot push them off the screen.
fn particulars(asked: &InteractionRequested, change: Option<[&str; 3]>) -> String {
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
