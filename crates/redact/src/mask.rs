//! The mask: putting it in a text, and knowing a text that has it.

use std::ops::Range;

use crate::MIN_SECRET_BYTES;

/// What stands in a secret's place. It is safe inside a JSON string.
pub const MASK: &str = "[redacted]";

/// Replaces the ranges, with one mask for those that overlap. Text next to a range that is not valid is lost.
pub fn replace(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);

    let (mut masked, mut position) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        if range.start >= position {
            masked.extend([text.get(position..range.start).unwrap_or_default(), MASK]);
        }
        position = position.max(range.end);
    }
    masked + text.get(position..).unwrap_or_default()
}

/// Whether some set of secrets would turn `original` into `masked`. It needs none of them, so it holds whatever has
/// been set or deleted since, and its answer tells nothing of them.
pub fn is_masked_text(masked: &str, original: &str) -> bool {
    let Some((first, others)) = masked.split_once(MASK) else { return masked == original };
    let mut between: Vec<&str> = others.split(MASK).collect();
    let last = between.pop().unwrap_or_default();

    let inner = original.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let last_secret = inner.and_then(|inner| {
        between.into_iter().try_fold(inner, |rest, shown| {
            let after_secret = &rest[rest.ceil_char_boundary(MIN_SECRET_BYTES)..];
            after_secret.split_once(shown).map(|(_, rest)| rest)
        })
    });
    last_secret.is_some_and(|secret| secret.len() >= MIN_SECRET_BYTES)
}
