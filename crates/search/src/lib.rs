//! Full-text search, without I/O: what a message is found by, and where a query matches it.
//!
//! The index holds hashed terms and no positions, so it only narrows the messages down. Each that it gives is
//! read and matched, which checks the order of words and finds the snippet.

mod snippet;
mod text;
mod tokens;

use std::collections::HashSet;
use std::ops::Range;

use turnlog_core::{Fault, Reason, TenantId, limits};
use turnlog_proto::v1::{Message, MessageStatus};

pub use crate::snippet::Snippet;
use crate::tokens::{Token, tokens};

/// A message is found by this many different terms at most, which bounds what indexing one can cost.
const MAX_TERMS: usize = 100_000;

/// The terms that a message is found by. One that is open has none yet, since its deltas would outdate them.
pub fn terms_of(tenant: TenantId, message: &Message) -> Vec<i32> {
    if message.status() == MessageStatus::Open {
        return Vec::new();
    }

    let text = text::of(message);
    let mut seen = HashSet::with_capacity(MAX_TERMS.min(text.len() / 16));
    let all = tokens(&text).flat_map(|token| token.terms(tenant));

    let mut terms: Vec<i32> = all.filter(|term| seen.insert(*term)).take(MAX_TERMS).collect();
    terms.sort_unstable();
    terms
}

/// Phrases that must all be in a message. What stands between spaces is a phrase, as is what stands in quotes.
pub struct Query {
    phrases: Vec<Vec<Token>>,
}

impl Query {
    /// Reads a query as a user wrote it.
    pub fn parse(query: &str) -> Result<Query, Fault> {
        limits::QUERY_BYTES.check("the length of the query", query.len())?;
        if query.trim().is_empty() {
            return Err(Reason::InvalidRequest.because("query is missing"));
        }

        let pieces = query.split('"').enumerate().flat_map(|(index, piece)| match index % 2 {
            0 => piece.split_whitespace().collect(),
            _ => vec![piece],
        });
        let phrases =
            pieces.map(|piece| tokens(piece).collect::<Vec<_>>()).filter(|phrase| !phrase.is_empty());
        Ok(Query { phrases: phrases.collect() })
    }

    /// The terms that a matching message has. A query of nothing but punctuation has none, and finds nothing.
    pub fn terms(&self, tenant: TenantId) -> Vec<i32> {
        self.phrases.iter().flatten().flat_map(|token| token.terms(tenant)).collect()
    }

    /// The text around the first match, if the message has every phrase.
    pub fn find(&self, message: &Message) -> Option<Snippet> {
        let text = text::of(message);
        let tokens: Vec<Token> = tokens(&text).collect();

        let mut matches = Vec::new();
        for phrase in &self.phrases {
            let mut found = occurrences(phrase, &tokens).take(snippet::MAX_CHARACTERS).peekable();
            found.peek()?;
            matches.extend(found);
        }
        Snippet::around(&text, matches)
    }
}

fn occurrences(phrase: &[Token], tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    let is_phrase =
        |window: &&[Token]| phrase.iter().zip(*window).all(|(wanted, token)| wanted.matches(token));
    let range = |window: &[Token]| Some(window.first()?.range.start..window.last()?.range.end);
    tokens.windows(phrase.len()).filter(is_phrase).filter_map(range)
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
