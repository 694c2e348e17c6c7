//! Full-text search, without I/O: what a message is found by, and where a query matches it.
//!
//! The index holds hashed terms and no positions, so it only narrows the messages down. Each that it gives is
//! read and matched, which checks the order of words and finds the snippet.

mod query;
mod snippet;
mod text;
mod tokens;
mod words;

use std::collections::HashSet;

use turnlog_core::TenantId;
use turnlog_proto::v1::{Message, MessageStatus};

pub use crate::query::Query;
pub use crate::snippet::Snippet;
use crate::tokens::{term_of, tokens};

/// A message is found by about this many different terms at most, which bounds what indexing one can cost.
const MAX_TERMS: usize = 100_000;

/// The terms that a message is found by. One that is open has none yet, since its deltas would outdate them.
pub fn terms_of(tenant: TenantId, message: &Message) -> Vec<i32> {
    if message.status() == MessageStatus::Open {
        return Vec::new();
    }

    let text = text::of(message);
    let (mut terms, mut seen_words) = (HashSet::with_capacity(MAX_TERMS.min(text.len() / 8)), HashSet::new());

    for token in tokens(&text) {
        terms.extend(token.terms(tenant));
        let word = &text[token.range];
        if token.is_word && seen_words.len() < MAX_TERMS && seen_words.insert(word) {
            for tail in words::tails(word) {
                terms.extend(words::beginnings(&tail).map(|beginning| term_of(tenant, beginning)));
            }
        }
        if terms.len() >= MAX_TERMS {
            break;
        }
    }

    let mut terms = Vec::from_iter(terms);
    terms.sort_unstable();
    terms
}

#[cfg(test)]
mod tests {
    use turnlog_proto::v1::Part;

    use super::*;

    /// What the query matches in the text, if the index would lead to it too.
    fn found(query: &str, text: &str) -> Option<String> {
        let message = Message { parts: vec![Part::text("text", text)], ..Message::default() };
        let (query, tenant) = (Query::parse(query).unwrap(), TenantId(uuid::Uuid::nil()));
        let snippet = query.find(&message)?;

        let indexed = terms_of(tenant, &message);
        assert!(query.terms(tenant).iter().all(|term| indexed.contains(term)), "{text}");
        let range = snippet.matches[0];
        Some(snippet.text[range.start_bytes as usize..range.end_bytes as usize].to_owned())
    }

    #[test]
    fn terminal_sequences_and_escapes_hide_no_word() {
        let cases = [
            ("kaputt", "test x ... \x1b[31mKAPUTT\x1b[0m", "KAPUTT"),
            ("failed", "50%\x1b[K done\r\x1b[1mFAIL\x1b[0mED", "FAILED"),
            ("red", r#"{"out": "\u001b[31mred"}"#, "red"),
            ("广州", r#"{"city": "\u5e7f\u5dde"}"#, "广州"),
            ("广州", r#"Output: {"city": "\u5e7f\u5dde"#, "广州"),
            ("广州", r#"{"body": "{\"city\": \"\\u5e7f\\u5dde\"}"}"#, "广州"),
            ("next", r#"["first\nnext"]"#, "next"),
            ("new", r"[INFO] C:\new\temp", "new"),
            ("u0000", r"\u0000", "u0000"),
        ];
        for (query, text, expected) in cases {
            assert_eq!(found(query, text).as_deref(), Some(expected), "{text}");
        }
        assert_eq!(found("31mkaputt", "\x1b[31mKAPUTT"), None);
    }

    #[test]
    fn a_word_is_found_by_its_beginning_and_by_its_parts_unless_it_is_quoted() {
        let text = "ECONNREFUSED getUserProfile zanzibar parseHTTPServer.rs Überweisung";
        for (query, expected) in [
            ("ECONN", Some("ECONNREFUSED")),
            ("zanzi*", Some("zanzibar")),
            ("UserProfile", Some("getUserProfile")),
            ("userprof", Some("getUserProfile")),
            ("http", Some("parseHTTPServer")),
            ("server.rs", Some("parseHTTPServer.rs")),
            ("überw", Some("Überweisung")),
            ("\"zanzi\"", None),
            ("za", None),
            ("zanzibars", None),
            ("refused", None),
        ] {
            assert_eq!(found(query, text).as_deref(), expected, "{query}");
        }
    }

    #[test]
    fn emoji_are_found_and_marks_of_appearance_are_ignored() {
        let text =
            "ok✅ ⚠\u{fe0f} ❤ 👍🏽 🇯🇵🇩🇪 ⭐ 葛\u{e0100}城市 soft\u{ad}hyphen zero\u{200b}width Acme™ tools";
        let cases = [
            ("✅", "✅"),
            ("⚠", "⚠\u{fe0f}"),
            ("❤\u{fe0f}", "❤"),
            ("👍", "👍🏽"),
            ("🇩🇪", "🇩🇪"),
            ("⭐", "⭐"),
            ("葛城", "葛\u{e0100}城"),
            ("softhyphen", "soft\u{ad}hyphen"),
            ("width", "width"),
            ("\"acme tools\"", "Acme™ tools"),
        ];
        for (query, expected) in cases {
            assert_eq!(found(query, text).as_deref(), Some(expected), "{query}");
        }
        assert_eq!(found("🇵🇩", text), None);
    }
}
