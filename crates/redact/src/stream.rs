//! Redacts a text delta by delta.
//!
//! To hold back just what begins a secret would tell a viewer which guesses do. So the stream holds back its last
//! word, whatever that is, or as many words as a secret has.

use crate::{MASK, Redactor};

/// The longest word that a pause shows.
const MAX_PAUSED_BYTES: usize = 8;
/// What is allowed for before each line of a secret, such as its indentation, its number, or a comment's mark.
const PREFIX_SEPARATORS: usize = 2;
const PREFIX_BYTES: usize = 64;

/// One text that comes in deltas.
pub struct RedactedStream {
    redactor: Redactor,
    /// The most separators in a secret, with the prefixes of its lines.
    max_separators: usize,
    /// More than the length of any secret. It is rounded up, since a long word shows it.
    max_held_bytes: usize,
    max_paused_bytes: usize,
    /// The end of the text, from the first place at which a secret may begin that is not whole yet.
    window: String,
    /// How much of the window has been shown or masked.
    position: usize,
    ends_in_mask: bool,
}

impl RedactedStream {
    pub(crate) fn new(redactor: Redactor) -> Self {
        let (spellings, line_count) = (redactor.search.spellings(), redactor.search.max_line_count());
        let separator_counts = spellings.iter().map(|spelling| separator_ends(spelling).count());

        Self {
            max_separators: separator_counts.max().unwrap_or(0) + line_count * PREFIX_SEPARATORS,
            max_held_bytes: spellings
                .last()
                .map_or(0, |longest| (longest.len() + line_count * PREFIX_BYTES).next_power_of_two()),
            max_paused_bytes: spellings
                .first()
                .map_or(0, |shortest| shortest.len() / 2)
                .min(MAX_PAUSED_BYTES),
            redactor,
            window: String::new(),
            position: 0,
            ends_in_mask: false,
        }
    }

    /// Takes a delta, and returns what is now safe to show, which may be nothing.
    pub fn push(&mut self, delta: &str) -> String {
        self.window += delta;

        let by_length = self.window.ceil_char_boundary(self.window.len().saturating_sub(self.max_held_bytes));
        let settled =
            by_length + separator_ends(&self.window[by_length..]).nth(self.max_separators).unwrap_or(0);

        let shown = self.show_until(settled);
        self.window.drain(..settled);
        self.position -= settled;
        shown
    }

    /// Whether [`RedactedStream::pause`] would show anything.
    pub fn can_pause(&self) -> bool {
        let is_short = self.window.len() <= self.max_paused_bytes;
        self.position < self.window.len() && is_short && self.window.split(is_separator).all(is_prose)
    }

    /// Returns the last word if it is short and looks like prose, for when no delta has come for a while. If it then
    /// turns out to begin a secret, the rest of that is still masked.
    pub fn pause(&mut self) -> String {
        if self.can_pause() { self.show_until(self.window.len()) } else { String::new() }
    }

    /// Returns all that was held back, however the text came to end.
    pub fn finish(mut self) -> String {
        self.show_until(self.window.len())
    }

    /// A secret that begins before `end` is masked whole.
    fn show_until(&mut self, end: usize) -> String {
        let mut shown = String::new();

        for secret in self.redactor.occurrences(&self.window) {
            if secret.start >= end || secret.end <= self.position {
                continue;
            }
            if secret.start >= self.position || !self.ends_in_mask {
                shown.extend([self.window.get(self.position..secret.start).unwrap_or_default(), MASK]);
            }
            (self.position, self.ends_in_mask) = (secret.end, true);
        }

        if self.position < end {
            shown += &self.window[self.position..end];
            (self.position, self.ends_in_mask) = (end, false);
        }
        shown
    }
}

/// Where each separator ends, from the last to the first. Spaces and tabs after white space are part of that one.
fn separator_ends(text: &str) -> impl Iterator<Item = usize> {
    let is_indentation = |start: usize, separator: &str| {
        matches!(separator, " " | "\t") && text[..start].ends_with([' ', '\t', '\n'])
    };
    let separators = text.rmatch_indices(is_separator);
    separators
        .filter(move |(start, separator)| !is_indentation(*start, separator))
        .map(|(start, separator)| start + separator.len())
}

/// Keys are printable ASCII. So a script that writes no spaces is held back no longer than any other.
fn is_separator(character: char) -> bool {
    !character.is_ascii_graphic()
}

/// Whether a word has only letters, all small after the first, and perhaps the end of a clause. A key soon differs.
/// Nor does a key close a string, a list or an object.
fn is_prose(word: &str) -> bool {
    if word.ends_with(['"', ']', '}']) {
        return true;
    }
    let letters = word.trim_end_matches(['.', ',', ':', ';', '!', '?']);
    let rest = letters.strip_prefix(|first: char| first.is_ascii_uppercase()).unwrap_or(letters);
    rest.bytes().all(|byte| byte.is_ascii_lowercase())
}
