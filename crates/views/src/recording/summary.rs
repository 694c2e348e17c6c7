//! A recording's `summary.md`.

use serde::Deserialize;

use super::{Action, Dates};
use crate::markdown::inline;

/// How much of an action's name, and of its arguments, its line shows.
const SHOWN_CHARACTERS: usize = 120;

/// The dates and counts of a recording, and its actions in sequence.
#[derive(Debug, Default)]
pub struct Summary {
    sequence: String,
    action_count: u64,
    screenshot_count: u64,
}

impl Summary {
    /// Adds the next action.
    pub fn add(&mut self, action: &Action) {
        self.action_count += 1;
        self.sequence += &format!("{}. {}", self.action_count, shown(&action.cmd));

        if let Some(args) = action.args.as_ref().map(|args| args.get()).filter(|args| *args != "{}") {
            self.sequence += &format!(" {}", shown(args));
        }
        if let Some(status) = failure_status(action) {
            self.sequence += &format!(" (exit status {status})");
        }
        if action.screenshot.is_some() {
            self.screenshot_count += 1;
            self.sequence += &format!(" ([screenshot]({}))", action.screenshot_path(self.action_count));
        }
        self.sequence.push('\n');
    }

    /// The page.
    pub fn to_markdown(&self, dates: &Dates) -> String {
        let [start, end] =
            [&dates.started_at, &dates.ended_at].map(|date| shown(date.as_deref().unwrap_or("unknown")));
        let Summary { sequence, action_count, screenshot_count } = self;
        let sequence = if sequence.is_empty() { "Nothing was recorded.\n" } else { sequence };

        format!(
            "# Recording\n\n\
             - Start: {start}\n- End: {end}\n- Actions: {action_count}\n- Screenshots: {screenshot_count}\n\n\
             ## Sequence\n\n{sequence}"
        )
    }
}

/// The exit status of a command that failed.
fn failure_status(action: &Action) -> Option<i64> {
    #[derive(Deserialize)]
    struct Outcome {
        exit_code: i64,
    }
    let result = action.result.as_ref().filter(|_| action.cmd == "exec")?;
    let Outcome { exit_code } = serde_json::from_str(result.get()).ok()?;
    (exit_code != 0).then_some(exit_code)
}

fn shown(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => inline(&text[..end]) + "…",
        None => inline(text),
    }
}
