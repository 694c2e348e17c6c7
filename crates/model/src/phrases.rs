//! Recognising what a server says.

/// Whether a text in lower case has one of these phrases, in which `*` stands for any text.
pub(crate) fn says_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| match phrase.split_once('*') {
        Some((first, second)) => text.split_once(first).is_some_and(|(_, rest)| rest.contains(second)),
        None => text.contains(phrase),
    })
}
