//! Finds whole secrets in a text, in each of their spellings.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// An automaton takes many times its patterns' size, so a longer spelling is searched for by itself.
const MAX_PATTERN_BYTES: usize = 256;
/// A DFA does the same work for each byte, however much of a secret has matched, but takes up to a kilobyte for
/// each byte of its patterns.
const MAX_DFA_PATTERN_BYTES: usize = 2_048;
/// A secret with more lines is found only as it is spelled, since each place would cost too much to check.
const MAX_PREFIXED_LINES: usize = 256;

#[derive(Default)]
pub(crate) struct Search {
    /// From the shortest to the longest.
    spellings: Vec<String>,
    /// Finds the first of them.
    automaton: Option<AhoCorasick>,
    /// The lines of each secret that has several.
    multiline: Vec<Vec<String>>,
}

impl Search {
    pub fn new(secrets: &[String]) -> Search {
        let mut spellings: Vec<String> = secrets.iter().flat_map(|secret| spellings(secret)).collect();
        spellings.sort_by(|first, second| (first.len(), first).cmp(&(second.len(), second)));
        spellings.dedup();

        let short_count = spellings.partition_point(|spelling| spelling.len() <= MAX_PATTERN_BYTES);
        let multiline = secrets
            .iter()
            .map(|secret| lines(secret).map(|(line, _)| line.to_owned()).collect::<Vec<_>>())
            .filter(|lines| (2..=MAX_PREFIXED_LINES).contains(&lines.len()))
            .collect();
        Search { automaton: automaton(&spellings[..short_count]), spellings, multiline }
    }

    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    /// The most lines in a secret that is also found with something before each. Zero if there is none.
    pub fn max_line_count(&self) -> usize {
        self.multiline.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Every occurrence, in order. Those that overlap make one range.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for matched in self.automaton.iter().flat_map(|automaton| automaton.find_overlapping_iter(text)) {
            merge(&mut found, matched.range());
        }

        for spelling in &self.spellings[self.automaton.as_ref().map_or(0, AhoCorasick::patterns_len)..] {
            found.extend(text.match_indices(spelling).map(|(start, _)| start..start + spelling.len()));
        }
        for lines in &self.multiline {
            found.extend(find_prefixed(text, lines));
        }

        found.sort_by_key(|range| range.end);
        let mut merged = Vec::with_capacity(found.len());
        found.into_iter().for_each(|range| merge(&mut merged, range));
        merged
    }
}

fn spellings(secret: &str) -> impl Iterator<Item = String> + use<> {
    let unix = secret.replace("\r\n", "\n");
    let windows = unix.replace('\n', "\r\n");

    [secret.to_owned(), unix, windows].into_iter().flat_map(|text| {
        let quoted = serde_json::Value::from(text.as_str()).to_string();
        [quoted[1..quoted.len() - 1].to_owned(), text]
    })
}

/// Without one, each spelling is searched for by itself.
fn automaton(patterns: &[String]) -> Option<AhoCorasick> {
    let kind = match patterns.iter().map(String::len).sum() {
        0 => return None,
        1..=MAX_DFA_PATTERN_BYTES => AhoCorasickKind::DFA,
        _ => AhoCorasickKind::ContiguousNFA,
    };
    // A prefilter would make a text that resembles a secret slower to search than one that does not.
    AhoCorasick::builder().kind(Some(kind)).prefilter(false).build(patterns).ok()
}

/// Adds a range that ends no earlier than those before it.
fn merge(ranges: &mut Vec<Range<usize>>, mut range: Range<usize>) {
    while let Some(overlapped) = ranges.pop_if(|last| last.end > range.start) {
        range.start = range.start.min(overlapped.start);
    }
    ranges.push(range);
}

/// The lines that are not blank, trimmed, each with the position of its end.
fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> + Clone {
    let with_ends = text.split_inclusive('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((line.trim(), start + line.trim_end().len()))
    });
    with_ends.filter(|(line, _)| !line.is_empty())
}

/// The places where all of a secret's lines follow each other, whatever stands before each, as in YAML or `cat -n`.
fn find_prefixed(text: &str, secret: &[String]) -> Vec<Range<usize>> {
    let [first, rest @ ..] = secret else { return Vec::new() };
    let (mut found, mut remaining) = (Vec::new(), lines(text));

    while let Some((line, first_end)) = remaining.next() {
        if !line.ends_with(first) {
            continue;
        }
        let mut following = remaining.clone();
        let end = rest.iter().try_fold(first_end, |_, wanted| {
            following.next().filter(|(line, _)| line.ends_with(wanted)).map(|(_, end)| end)
        });
        found.extend(end.map(|end| first_end - first.len()..end));
    }
    found
}
