//! Masks whole secrets in text, in JSON and in streams. Nothing here does I/O.
//!
//! A stranger can write the text and read the result. If a part of a secret changed that result, they could guess
//! the secret byte by byte. So only a whole secret has any effect, and the text carries no marks that mean anything
//! here. Whoever cuts a text redacts it first, or uses [`Redactor::redact_excerpt`].

mod json;
mod mask;
mod search;
mod stream;

use std::ops::Range;
use std::sync::Arc;

pub use json::is_masked_json;
pub use mask::{MASK, is_masked_text, replace};
pub use stream::RedactedStream;

use crate::search::Search;

/// A shorter value, such as the `none` or `ollama` that people give a local server, would mask common words.
pub const MIN_SECRET_BYTES: usize = 8;

/// A set of secrets. Clones are cheap.
#[derive(Clone, Default)]
pub struct Redactor {
    search: Arc<Search>,
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Redactor {
    /// Knows each secret with either line ending, as it is spelled in a JSON string, and with its lines indented or
    /// numbered.
    pub fn new(secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let trimmed = secrets.into_iter().map(|secret| secret.as_ref().trim().to_owned());
        let secrets: Vec<String> = trimmed.filter(|secret| secret.len() >= MIN_SECRET_BYTES).collect();
        Self { search: Search::new(&secrets).into() }
    }

    /// Whether it knows no secret.
    pub fn is_empty(&self) -> bool {
        self.search.spellings().is_empty()
    }

    /// Where the secrets are, in order. Those that overlap make one range.
    pub fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        self.search.find(text)
    }

    /// Masks each secret.
    pub fn redact(&self, text: &str) -> String {
        replace(text, self.occurrences(text))
    }

    /// Masks each line of each secret, so that all lines keep their numbers.
    pub fn redact_lines(&self, text: &str) -> String {
        let lines = self.occurrences(text).into_iter().flat_map(|secret| {
            text[secret.clone()].split_inclusive('\n').scan(secret.start, |next, line| {
                let start = std::mem::replace(next, *next + line.len());
                Some(start..start + line.trim_end_matches(['\r', '\n']).len())
            })
        });
        replace(text, lines.filter(|line| !line.is_empty()).collect())
    }

    /// Masks what an excerpt shows of each secret that is whole in the text around it. It needs
    /// [`Redactor::context_bytes`] of that text on either side.
    pub fn redact_excerpt(&self, before: &str, excerpt: &str, after: &str) -> String {
        let within = |position: usize| position.saturating_sub(before.len()).min(excerpt.len());
        let found = self.occurrences(&[before, excerpt, after].concat());

        let shown = found.into_iter().map(|secret| within(secret.start)..within(secret.end));
        replace(excerpt, shown.filter(|range| !range.is_empty()).collect())
    }

    /// How far a secret can reach beyond a cut, with room for what stands before each of its lines.
    pub fn context_bytes(&self) -> usize {
        4 * self.search.spellings().iter().map(String::len).max().unwrap_or(0)
    }

    /// Redacts a text that comes in deltas.
    pub fn stream(&self) -> RedactedStream {
        RedactedStream::new(self.clone())
    }
}
