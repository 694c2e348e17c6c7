//! The text of a message that is searched.

use turnlog_core::{json, printable};
use turnlog_proto::v1::Message;
use turnlog_proto::v1::part::Content;

/// How much of a message is searched.
const SEARCHED_BYTES: usize = 4 * 1_024 * 1_024;
const ESCAPE: char = '\u{1b}';
/// It ends some control sequences.
const BELL: char = '\u{7}';

/// A line or more for each name and payload, and for the error.
pub(super) fn of(message: &Message) -> String {
    let mut text = String::new();

    for part in &message.parts {
        match &part.content {
            Some(Content::ToolCall(call)) => add(&mut text, &call.name, false),
            Some(Content::Artifact(artifact)) => add(&mut text, &artifact.name, false),
            _ => {}
        }
        let is_json = part.payload_is_json() || matches!(part.content, Some(Content::ToolCall(_)));
        add(&mut text, part.payload(), is_json || holds_json(part.payload()));
    }

    if let Some(error) = &message.error {
        add(&mut text, &error.message, false);
    }
    text
}

/// Tools often give JSON as text.
fn holds_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"']) && text.contains('\\') && json::check(text).is_ok()
}

fn add(text: &mut String, piece: &str, is_json: bool) {
    let piece = &piece[..piece.floor_char_boundary(SEARCHED_BYTES.saturating_sub(text.len()))];
    if !text.is_empty() && !piece.is_empty() {
        text.push('\n');
    }

    // JSON also comes amid other text, and inside JSON. There a backslash may be a path's, so only the escapes
    // that can hardly be anything else are decoded.
    let piece = unescaped(piece, |_| is_json);
    add_without_sequences(text, &unescaped(&piece, |character| !character.is_ascii() || character == ESCAPE));
}

/// A terminal's control sequence ends in a letter, which would join the next word. Other controls part words.
fn add_without_sequences(text: &mut String, piece: &str) {
    if !piece.contains([ESCAPE, '\u{9b}']) {
        return text.push_str(piece);
    }
    let parts_words = |character: char| character.is_ascii_control() && !matches!(character, ESCAPE | BELL);

    for stretch in piece.split_inclusive(parts_words) {
        let (words, control) = stretch.split_at(stretch.trim_end_matches(parts_words).len());
        text.push_str(&printable(words));
        text.push_str(control);
    }
}

/// An escape would hide what it stands for, and spoil the word after it. A parser will not do, since a call's
/// arguments need not be valid JSON.
fn unescaped(json: &str, is_wanted: impl Fn(char) -> bool) -> String {
    let mut text = String::with_capacity(json.len());
    let mut rest = json;

    while let Some(start) = rest.find('\\') {
        text.push_str(&rest[..start]);
        rest = &rest[start..];

        let (character, escape_bytes) =
            unescape(rest).filter(|(character, _)| is_wanted(*character)).unwrap_or(('\\', 1));
        text.push(character);
        rest = &rest[escape_bytes..];
    }
    text + rest
}

/// The character for the escape that `json` begins with, and the escape's length.
fn unescape(json: &str) -> Option<(char, usize)> {
    const UNIT_BYTES: usize = r"\u0000".len();

    let character = match json.as_bytes().get(1)? {
        b'n' | b'f' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => ' ',
        &plain @ (b'"' | b'\\' | b'/') => plain.into(),
        _ => {
            let digits = |start| json.get(start..start + UNIT_BYTES)?.strip_prefix(r"\u");
            let units =
                [0, UNIT_BYTES].into_iter().map_while(|start| u16::from_str_radix(digits(start)?, 16).ok());
            let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, character.len_utf16() * UNIT_BYTES));
        }
    };
    Some((character, r"\n".len()))
}
