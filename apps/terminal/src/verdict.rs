//! What an agent's answer says of its task.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// What Markdown may put before the first word of a line, such as `> 1. **`.
const LINE_START: &str = r"(?im)^[^\pL\n]*";
/// What it may put around a colon.
const MARKS: &str = r"[ \t*_`]*";

static STATUS_LINE: LazyLock<Regex> =
    LazyLock::new(|| line(&format!(r"TASK\\?_STATUS{MARKS}:[^\pL\n]*(DONE|BLOCKED|FAILED)([^\pL\n].*)?$")));
/// A status in mid-line, over two lines, or with its label spelled otherwise.
static LOOSE_STATUS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)TASK[ \\_-]*STATUS(?<gap>[^\pL]*(?:is[^\pL]+)?)(?<word>DONE|BLOCKED|FAILED)")
});
static CONFLICT_LINE: LazyLock<Regex> = LazyLock::new(|| line(&format!("CONFLICT{MARKS}:(.*)")));

fn line(rest: &str) -> Regex {
    pattern(&format!("{LINE_START}{rest}"))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// What became of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    /// It was done.
    Done,
    /// It needs something that the agent lacks.
    Blocked,
    /// It was tried in vain.
    Failed,
}

impl Verdict {
    /// All verdicts.
    pub const ALL: [Verdict; 3] = [Verdict::Done, Verdict::Blocked, Verdict::Failed];

    /// The word on a status line.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Done => "DONE",
            Verdict::Blocked => "BLOCKED",
            Verdict::Failed => "FAILED",
        }
    }
}

/// The verdict on the last status line, and the rest of that line. With no such line, a setback counts even if it
/// is stated loosely, since it must not pass for DONE.
pub fn verdict(answer: &str) -> Option<(Verdict, String)> {
    let lines = STATUS_LINE.captures_iter(answer);
    let verdicts = lines.filter_map(|line| stated(&line[1], line.get(2).map_or("", |rest| rest.as_str())));
    verdicts.last().or_else(|| loose_verdict(answer).filter(|(verdict, _)| *verdict != Verdict::Done))
}

fn loose_verdict(answer: &str) -> Option<(Verdict, String)> {
    let verdicts = LOOSE_STATUS.captures_iter(answer).filter_map(|found| {
        let (gap, word) = (&found["gap"], &found["word"]);
        let rest = answer[found.get_match().end()..].lines().next().unwrap_or_default();

        // In "Failed tests now pass" and "the task status failed to load", the word only belongs to a sentence.
        let is_labelled = word == word.to_uppercase() || (gap.contains(':') && !gap.contains('\n'));
        let after = if is_labelled { rest } else { rest.trim_start() };
        stated(word, rest).filter(|_| !after.starts_with(char::is_alphabetic))
    });
    verdicts.last()
}

/// The verdict that `word` names, with its reason, unless it only quotes the format, as `DONE|BLOCKED|FAILED` does.
fn stated(word: &str, rest: &str) -> Option<(Verdict, String)> {
    let named =
        |word: &str| Verdict::ALL.into_iter().find(|verdict| verdict.name().eq_ignore_ascii_case(word));
    let choice = rest.trim_start_matches([' ', '*', '`', '\\']);
    let mut words = choice.split(|character: char| !character.is_alphabetic());
    let next_word = words.find(|word| !["", "or"].contains(word));

    let is_list = choice.starts_with(['|', '/', ',']) || choice.starts_with("or ");
    let offers_more = is_list && next_word.and_then(named).is_some();
    Some((named(word).filter(|_| !offers_more)?, unmarked(rest)))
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
    fn a_setback_that_is_stated_loosely_counts_unless_there_is_a_status_line() {
        for (answer, expected, reason) in [
            ("All tests still fail, I gave up. TASK_STATUS: FAILED", Verdict::Failed, ""),
            ("**TASK_STATUS:**\r\n\r\nFAILED\r\nSorry.", Verdict::Failed, ""),
            ("Task status: FAILED", Verdict::Failed, ""),
            ("## Task Status\nBlocked - no key", Verdict::Blocked, "no key"),
            ("So, task status: blocked by the proxy", Verdict::Blocked, "by the proxy"),
            ("Of TASK_STATUS: DONE|BLOCKED|FAILED, my task status is BLOCKED.", Verdict::Blocked, ""),
        ] {
            assert_eq!(verdict(answer), Some((expected, reason.to_owned())), "{answer}");
            assert_eq!(verdict(&format!("TASK_STATUS: DONE\n{answer}")).unwrap().0, Verdict::Done);
        }
    }

    #[test]
    fn talk_of_a_status_is_no_verdict() {
        for answer in [
            "I cannot say TASK_STATUS: DONE yet.",
            "TASK_STATUS: DONE|BLOCKED|FAILED",
            "TASK_STATUS: DONE, BLOCKED or FAILED",
            "TASK_STATUS: NOT DONE",
            "I am to end with TASK_STATUS: DONE|BLOCKED|FAILED",
            "End with one line: `TASK_STATUS:`, then DONE, BLOCKED or FAILED.",
            "I need no TASK_STATUS: `BLOCKED` or `FAILED` here.",
            "Task status:\nFailed tests now pass.",
            "The task status failed to load.",
            "Task status: FAILED. I fixed that, so task status: DONE",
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
