//! Finding a word by its beginning, or by that of one of its parts, as `getUserProfile` is by `UserProf`.

use std::iter;

use crate::tokens::fold;

/// The lengths in characters at which the index has beginnings. A query uses the longest that it reaches, and its hits
/// are checked against the text. Each length adds a term for most words, and the index is the largest read model.
const LENGTHS: [usize; 5] = [3, 5, 8, 12, 20];
/// A word with more parts, or more bytes, is rather encoded data than a name.
const MAX_PARTS: usize = 8;
const MAX_NAME_BYTES: usize = 64;

/// The word, and then the rest of it from each later part on. Each is folded.
pub(super) fn tails(word: &str) -> impl Iterator<Item = String> {
    let may_have_parts = word.len() <= MAX_NAME_BYTES && word.chars().skip(1).any(char::is_uppercase);
    let starts =
        Some(word).filter(|_| may_have_parts).map(part_starts).filter(|starts| starts.len() < MAX_PARTS);

    iter::once(0).chain(starts.unwrap_or_default()).map(move |start| {
        let mut folded = String::new();
        fold(&word[start..], &mut folded);
        folded
    })
}

/// A part begins at a capital that follows none, or at the last of several, as `Server` does in `HTTPServer`.
fn part_starts(word: &str) -> Vec<usize> {
    let begins_part = |&(start, letter): &(usize, char)| {
        let follows_capital = word[..start].ends_with(char::is_uppercase);
        letter.is_uppercase()
            && (!follows_capital || word[start + letter.len_utf8()..].starts_with(char::is_lowercase))
    };
    word.char_indices().skip(1).filter(begins_part).map(|(start, _)| start).collect()
}

/// Those beginnings of a folded word that the index has, shortest first.
pub(super) fn beginnings(folded: &str) -> impl Iterator<Item = &str> {
    let ends = folded.char_indices().map(|(start, letter)| start + letter.len_utf8());
    let counted = (1..).zip(ends).take(LENGTHS[LENGTHS.len() - 1]);
    counted.filter(|(length, _)| LENGTHS.contains(length)).map(|(_, end)| &folded[..end])
}
