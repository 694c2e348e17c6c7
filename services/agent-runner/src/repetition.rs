//! Loop detection: notices an agent that keeps repeating a call.
//!
//! A repetition is the same tool, arguments and output, anywhere in one turn. The counts can be rebuilt from
//! the turn's logged calls and results, warnings and all, so they survive a takeover.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use turnlog_core::json;
use xxhash_rust::xxh3::Xxh3;

/// What to add to the end of a result that earned [`Verdict::Warn`].
pub const WARNING: &str = "\n\n[Warning: you have made this call with this result several times. \
                           Try something else, or say what blocks you. If it goes on, the run will be stopped.]";

const WARN_AT: u32 = 3;
const STOP_AT: u32 = 5;

/// Such as 12ms, 0.52 s, 1m3.2s or 1 minute, 3 seconds.
const DURATION: &str = concat!(
    r"\b(\d+ ?(h|hours?),? ?)?(\d+ ?(m|mins?|minutes?),? ?)?",
    r"\d+(?<fraction>\.\d+)? ?((?<small>ns|us|µs|ms|milliseconds?)|s|secs?|seconds?)\b",
);
/// Beside one of these words, a duration tells how far something has come, and not how long the call took.
const PROGRESS_WORDS: &str = "ago elapsed eta for left of remaining retry retrying uptime";
/// In a line with one of these words, whole seconds tell how long something took that is over.
const OUTCOME_WORDS: &str = "built compiled complete completed done duration error errors fail failed failing failure \
                             failures finished ok pass passed passing ran real succeeded success successful time took";
/// Unless the line has one of these too, by which something is still to come.
const PENDING_WORDS: &str = "again age estimated next ready restarting retry retrying running should since \
                             still until wait waiting will";
const NEIGHBOURHOOD_BYTES: usize = 100;

/// The names that differ between two runs of one command, though nothing has changed.
const TEMPORARY_NAMES: [&str; 3] = [
    // The first name under a temporary folder.
    r"(/var/folders/[\w+-]+/[\w+-]+/T|/tmp)/[\w.-]+",
    // What mktemp and its kin make elsewhere.
    r"(\btmp\.|\.tmp)[A-Za-z0-9]{6,}\b",
    // The backups of the file tools.
    r"\bbackup [0-9a-f-]{36}",
];

static NOISE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    // With Unicode's word boundaries, one character that is not ASCII would make the search many times slower.
    let pattern = format!("(?<duration>{DURATION})|{}", TEMPORARY_NAMES.join("|"));
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("the pattern is a constant")
});

/// What to do about a call that has just given its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Carry on.
    Fine,
    /// It is the third or fourth time: add [`WARNING`] to the result.
    Warn,
    /// It is the fifth time: end the run as blocked.
    Stop,
}

/// The counts of one turn.
#[derive(Clone, Debug, Default)]
pub struct Repetitions {
    counts: HashMap<u128, u32>,
}

impl Repetitions {
    /// Counts a call and its result.
    pub fn record(&mut self, tool: &str, arguments: &str, output: &str) -> Verdict {
        let count = self.counts.entry(fingerprint(tool, arguments, output)).or_default();
        *count += 1;
        verdict(*count)
    }

    /// What [`Repetitions::record`] will say of a result once it is in the log.
    pub fn judge(&self, tool: &str, arguments: &str, output: &str) -> Verdict {
        verdict(self.counts.get(&fingerprint(tool, arguments, output)).map_or(1, |count| count + 1))
    }
}

fn verdict(count: u32) -> Verdict {
    match count {
        STOP_AT.. => Verdict::Stop,
        WARN_AT.. => Verdict::Warn,
        _ => Verdict::Fine,
    }
}

/// Equal for calls that differ only in spacing, key order, timings, temporary names or a warning.
fn fingerprint(tool: &str, arguments: &str, output: &str) -> u128 {
    let arguments = match json::parse_small(arguments) {
        Some(mut value) => {
            value.sort_all_objects();
            value.to_string()
        }
        None => arguments.split_whitespace().collect(),
    };
    let output = output.strip_suffix(WARNING).unwrap_or(output);
    let output = NOISE_PATTERN.replace_all(output, |found: &Captures| {
        found.name("duration").filter(|_| !is_timing(output, found)).map_or("_", |kept| &output[kept.range()])
    });

    let mut hasher = Xxh3::new();
    for field in [tool, &arguments, &output] {
        hasher.update(&field.len().to_le_bytes());
        hasher.update(field.as_bytes());
    }
    hasher.digest128()
}

/// Whether a duration only says how long something took. Fractions of a second come from a stopwatch. Whole seconds
/// may be a countdown, so their line must speak of an outcome: to stop a poll is worse than to miss a loop.
fn is_timing(output: &str, duration: &Captures) -> bool {
    let span = duration.get_match().range();
    let is_gap = |character: char| !character.is_alphanumeric();
    let is_word = |word: &&str| !word.is_empty();

    // Bounded, or a line full of durations would be read again for each.
    let before =
        &output[output.ceil_char_boundary(span.start.saturating_sub(NEIGHBOURHOOD_BYTES))..span.start];
    let after = &output[span.end..output.floor_char_boundary(span.end + NEIGHBOURHOOD_BYTES)];
    let before = before.rsplit('\n').take(1).flat_map(|line| line.rsplit(is_gap)).filter(is_word);
    let after = after.split('\n').take(1).flat_map(|line| line.split(is_gap)).filter(is_word);
    let line: Vec<&str> = before.clone().chain(after.clone()).collect();
    let neighbours: Vec<&str> = before.clone().take(2).chain(after.take(1)).collect();

    let is_precise = duration.name("fraction").or(duration.name("small")).is_some();
    let is_over = || has_any(&line, OUTCOME_WORDS) && !has_any(&line, PENDING_WORDS);
    before.take(1).any(|word| word.eq_ignore_ascii_case("took"))
        || (!has_any(&neighbours, PROGRESS_WORDS) && (is_precise || is_over()))
}

fn has_any(words: &[&str], list: &str) -> bool {
    list.split(' ').any(|listed| words.iter().any(|word| word.eq_ignore_ascii_case(listed)))
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Fine, Stop, Warn};
    use super::*;

    #[test]
    fn a_cycle_of_calls_is_warned_and_then_stopped() {
        let mut repetitions = Repetitions::default();
        for verdict in [Fine, Fine, Warn, Warn, Stop] {
            assert_eq!(["a", "b", "c"].map(|tool| repetitions.record(tool, "{}", "same")), [verdict; 3]);
        }
    }

    #[test]
    fn noise_and_warnings_do_not_hide_a_repetition() {
        let first = "failed in 0.52s (real 0m1.204s), see /tmp/pytest-17/log and ./.tmpA8bc9Z";
        let second =
            format!("failed in 980 ms (real 0m0.9s), see /tmp/pytest-18/log and ./.tmpQ1w2e3{WARNING}");
        assert_eq!(
            fingerprint("shell", r#"{"a":1,"b":{"y":2,"x":3}}"#, first),
            fingerprint("shell", r#"{ "b": {"x": 3, "y": 2}, "a": 1 }"#, &second),
        );
    }

    #[test]
    fn a_countdown_or_a_clock_is_changed_output_and_a_timing_is_not() {
        let changes = |output: &str| {
            let [one, other] =
                ["12", "13"].map(|number| fingerprint("poll", "{}", &output.replace('#', number)));
            one != other
        };

        for output in [
            "encoded # seconds of video",
            "ready in #s",
            "ready in # seconds",
            "failed, retry in #s",
            "Request failed. Trying again in #s",
            "2 passed, running for #s",
            "it will be done in # seconds",
            "build failed #s ago",
            "Time left: #s",
            "FAILED\nweb   Up # seconds",
            "Elapsed time: #.5s",
            "#.1 s remaining",
            "é ETA #ms",
        ] {
            assert!(changes(output), "{output}");
        }
        for output in [
            "no\ntook #.2s",
            "It took # seconds.",
            "3 of 5 failed in 0.#s",
            "ok (# ms)\nleft",
            "0m#.1s",
            "FAILED 1 test in #s",
            "BUILD FAILED in #m 3s",
            "BUILD FAILED in 1m #s",
            "Duration: #s",
            "Finished in # minutes, 3 seconds",
            "1 failing (#s)",
        ] {
            assert!(!changes(output), "{output}");
        }
    }

    #[test]
    fn progress_is_no_loop() {
        let mut repetitions = Repetitions::default();
        for step in 0..10 {
            assert_eq!(repetitions.record("poll", "{}", &format!("{step} steps done in 3s")), Fine);
            assert_eq!(repetitions.record("read", &format!(r#"{{"path": "/tmp/{step}"}}"#), "same"), Fine);
        }
    }
}
