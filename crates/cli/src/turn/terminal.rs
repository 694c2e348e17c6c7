//! Asking the person at the terminal.

use std::io::IsTerminal;

use futures::FutureExt;
use serde_json::{Map, Value};
use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin};
use tokio::sync::Mutex;
use turnlog_client::v1::InteractionRequested;
use turnlog_views::printable;

use crate::display::text::one_line;
use crate::output;

pub struct Terminal(Mutex<Keyboard>);

struct Keyboard {
    lines: Lines<BufReader<Stdin>>,
    /// The last question was dropped before it had its answer.
    is_owed_a_line: bool,
}

impl Terminal {
    /// The terminal, if a person can both read a question and answer it.
    pub fn open() -> Option<Terminal> {
        let keyboard = Keyboard { lines: BufReader::new(tokio::io::stdin()).lines(), is_owed_a_line: false };
        (std::io::stdin().is_terminal() && std::io::stderr().is_terminal()).then(|| Terminal(keyboard.into()))
    }

    /// Whether the person allows a call. Anything but yes is no.
    pub async fn confirm(&self, asked: &InteractionRequested) -> bool {
        let line =
            self.read(format!("{}Allow {}? [y/N] ", particulars(asked), one_line(&asked.subject))).await;
        matches!(line.to_lowercase().as_str(), "y" | "yes")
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

    async fn read(&self, prompt: String) -> String {
        let mut keyboard = self.0.lock().await;
        if keyboard.is_owed_a_line {
            // A yes that came too late for one call must not allow the next.
            keyboard.lines.next_line().now_or_never();
        }

        output::progress(prompt);
        keyboard.is_owed_a_line = true;
        let line = keyboard.lines.next_line().await;
        keyboard.is_owed_a_line = false;
        line.ok().flatten().unwrap_or_default().trim().to_owned()
    }
}

/// All that is to be allowed. The short arguments come last, where a long one cannot push them off the screen.
fn particulars(asked: &InteractionRequested) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut fields: Vec<String> = match serde_json::from_str::<Map<String, Value>>(&asked.detail) {
        Ok(arguments) => arguments.iter().map(|(name, value)| format!("{name}: {}", text(value))).collect(),
        Err(_) => vec![asked.prompt.clone(), asked.detail.clone()],
    };

    fields.retain(|field| !field.is_empty());
    fields.sort_by_key(|field| std::cmp::Reverse(field.len()));
    fields.iter().map(|field| format!("  {}\n", spelled_out(field))).collect()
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
            particulars(&InteractionRequested { detail, ..Default::default() }),
            "  content: ls \"\\u{1b}]0;$(rm a)\\u{7}\"\n  | path: b\\u{202e}\n  path: é.sh\n"
        );
    }
}
