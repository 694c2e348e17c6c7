//! What an agent's answer says of its task.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::display::text::counted;

/// What Markdown may put before the first word of a line, such as `> 1. **`.
const LINE_START: &str = r"(?im)^[^\pL\n]*";
/// What it may put around a colon.
const MARKS: &str = r"[ \t*_`]*";

static STATUS_LINE: LazyLock<Regex> =
    LazyLock::new(|| line(&format!(r"TASK\\?_STATUS{MARKS}:[^\pL\n]*(DONE|BLOCKED|FAILED)([^\pL\n].*)?$")));
static CONFLICT_LINE: LazyLock<Regex> = LazyLock::new(|| line(&format!("CONFLICT{MARKS}:(.*)")));

fn line(pattern: &str) -> Regex {
    Regex::new(&format!("{LINE_START}{pattern}")).expect("the pattern is a constant")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Done,
    Blocked,
    Failed,
}

impl Verdict {
    const ALL: [Verdict; 3] = [Verdict::Done, Verdict::Blocked, Verdict::Failed];

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Done => "DONE",
            Verdict::Blocked => "BLOCKED",
            Verdict::Failed => "FAILED",
        }
    }
}

/// How a task ended.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    /// The calls that were denied because there was no terminal to ask in.
    #[serde(default)]
    pub denied_calls: u64,
}

impl Report {
    /// All that it holds besides the verdict, for people.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let reason = Some(self.reason.clone()).filter(|reason| !reason.is_empty());
        let warning = self.warning.iter().map(|warning| format!("warning: {warning}"));
        let conflicts = self.conflicts.iter().map(|conflict| format!("CONFLICT: {conflict}"));
        let denials = (self.denied_calls > 0).then(|| {
            format!(
                "warning: {} denied with no terminal; it runs again next time",
                counted(self.denied_calls, "call")
            )
        });
        reason.into_iter().chain(warning).chain(denials).chain(conflicts)
    }
}

/// The verdict on the last status line, and the rest of that line.
pub fn verdict(answer: &str) -> Option<(Verdict, String)> {
    let named =
        |word: &str| Verdict::ALL.into_iter().find(|verdict| verdict.name().eq_ignore_ascii_case(word));
    // `DONE|BLOCKED|FAILED` only quotes the format.
    let offers_more = |rest: &str| {
        let next_word =
            rest.split(|character: char| !character.is_alphabetic()).find(|word| !word.is_empty());
        rest.trim_start().starts_with(['|', '/', ',']) && next_word.and_then(named).is_some()
    };

    let verdicts = STATUS_LINE.captures_iter(answer).filter_map(|line| {
        let rest = line.get(2).map_or("", |rest| rest.as_str());
        Some((named(&line[1]).filter(|_| !offers_more(rest))?, unmarked(rest)))
    });
    verdicts.last()
}

/// Adds what the answer's `CONFLICT:` lines say, unless it is known.
pub fn add_conflicts(conflicts: &mut Vec<String>, answer: &str) {
    for conflict in CONFLICT_LINE.captures_iter(answer).map(|line| unmarked(&line[1])) {
        if !conflict.is_empty() && !conflicts.contains(&conflict) {
            conflicts.push(conflict);
        }
    }
}

/// The rest of a line, without the marks that close its label and the punctuation that sets it apart.
fn unmarked(rest: &str) -> String {
    let rest = rest.trim_start_matches(['*', '_', '`', ']', '.', '!', ',', ':']).trim();
    rest.trim_start_matches(['-', '–', '—', ':']).trim_end_matches('*').trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_line_counts_in_any_case_and_any_markdown() {
        for line in [
            "TASK_STATUS: BLOCKED",
            "task_status:blocked.\r",
            "**TASK_STATUS:** Blocked",
            "## __TASK_STATUS__: `BLOCKED`",
            "> 1. **TASK\\_STATUS: BLOCKED**",
            "- TASK_STATUS: [BLOCKED]",
        ] {
            assert_eq!(
                verdict(&format!("Well.\n{line}\nBye.")),
                Some((Verdict::Blocked, String::new())),
                "{line}"
            );
        }
    }

    #[test]
    fn the_last_status_line_wins_and_gives_its_reason() {
        let answer = "TASK_STATUS: DONE\nNo, wait.\n**TASK_STATUS: FAILED** - `make` is missing";
        assert_eq!(verdict(answer), Some((Verdict::Failed, "`make` is missing".to_owned())));
    }

    #[test]
    fn talk_of_a_status_is_no_verdict() {
        for answer in [
            "I cannot say TASK_STATUS: DONE yet.",
            "TASK_STATUS: DONE|BLOCKED|FAILED",
            "TASK_STATUS: DONE, BLOCKED or FAILED",
            "TASK_STATUS: NOT DONE",
            "TASK_STATUS: DONEISH",
            "TASK_STATUS:\nDone with the first half.",
        ] {
            assert_eq!(verdict(answer), None, "{answer}");
        }
    }

    #[test]
    fn each_conflict_is_kept_once() {
        let mut conflicts = vec!["`a` is gone".to_owned()];
        add_conflicts(
            &mut conflicts,
            "- **Conflict:** `a` is gone\nNo conflict: here.\nCONFLICT: .env has two ports\r\n",
        );
        assert_eq!(conflicts, ["`a` is gone", ".env has two ports"]);
    }
}
