//! Search: queries, tokens and snippets. An input is a query on one line, and then a message's text.

use turnlog_core::TenantId;
use turnlog_proto::v1::{Message, Part};
use turnlog_search::{Query, terms_of};
use uuid::Uuid;

use crate::input::texts;

const TENANT: TenantId = TenantId(Uuid::nil());

pub fn check(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (query, text) = input.split_once('\n').unwrap_or((&input, ""));
    finds(query, text);

    // In a message, escapes and controls stand for something else.
    if !query.contains(|character: char| character == '\\' || character == '"' || character.is_control()) {
        assert_ne!(finds(&format!("\"{query}\""), query), Some(false), "a text does not find itself");
    }
}

/// Whether it does, unless the query is refused or has no words.
fn finds(query: &str, text: &str) -> Option<bool> {
    let message = Message { parts: vec![Part::text("p", text)], ..Message::default() };
    let indexed = terms_of(TENANT, &message);

    let query = Query::parse(query).ok().filter(|query| !query.terms(TENANT).is_empty())?;
    let Some(snippet) = query.find(&message) else { return Some(false) };
    assert!(query.terms(TENANT).iter().all(|term| indexed.contains(term)), "the index would miss a match");

    let mut position = 0;
    for found in &snippet.matches {
        let range = found.start_bytes as usize..found.end_bytes as usize;
        assert!(position <= range.start && !snippet.text[range.clone()].is_empty());
        position = range.end;
    }
    assert!(position > 0, "the snippet shows no match");
    Some(true)
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "\"read file\" main\nread_file(main.rs) \x1b[1mREAD\x1b[0m file",
        "東京 ｶﾞ ไทย 한글\n東京都 ガ ภาษาไทย 한글",
        "straße cafe\u{301} 👍🏽 a\u{ad}b\n{\"a\": \"STRASSE\\ncaf\\u00e9 \\ud83d\\udc4d ab\"}",
    ])
}
