//! Text that is safe to write to a terminal.

use std::borrow::Cow;

const ESCAPE: char = '\u{1b}';

/// Strips terminal control sequences and control characters, but for newline and tab.
///
/// Of a sequence that never ends only the opening is dropped, so that it cannot hide the text after it.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }

    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(is_unprintable) {
        kept.push_str(&rest[..start]);
        rest = after_control(&rest[start..]);
    }
    kept.push_str(rest);
    Cow::Owned(kept)
}

/// Parts `text` before a sequence that more text could still finish. The second half is empty if there is none.
///
/// A stream prints the first half, and puts the second before its next piece.
pub fn split_unfinished(text: &str) -> (&str, &str) {
    let mut rest = text;
    while let Some(start) = rest.find(is_unprintable) {
        if is_unfinished(&rest[start..]) {
            return text.split_at(text.len() - rest[start..].len());
        }
        rest = after_control(&rest[start..]);
    }
    (text, "")
}

fn is_unprintable(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
}

/// What the opening of an ECMA-48 sequence is followed by.
enum Sequel {
    /// Parameters, which run from a space to this character, and one character that ends them.
    Parameters(char),
    /// A control string, such as a window title or a link's address, and its terminator.
    String,
    /// Nothing: it is a control character on its own.
    Nothing,
}

/// What the control with which `text` begins asks for, and the text after its opening.
fn opening(text: &str) -> (Sequel, &str) {
    let mut characters = text.chars();
    let control = characters.next();
    let rest = characters.as_str();

    match (control, characters.next()) {
        (Some(ESCAPE), Some('[')) => (Sequel::Parameters('?'), characters.as_str()),
        (Some(ESCAPE), Some(']' | 'P' | 'X' | '^' | '_')) => (Sequel::String, characters.as_str()),
        (Some(ESCAPE), _) => (Sequel::Parameters('/'), rest),
        (Some('\u{9b}'), _) => (Sequel::Parameters('?'), rest),
        (Some('\u{90}' | '\u{98}' | '\u{9d}'..='\u{9f}'), _) => (Sequel::String, rest),
        _ => (Sequel::Nothing, rest),
    }
}

/// What follows the control character or sequence with which `text` begins.
fn after_control(text: &str) -> &str {
    let (sequel, rest) = opening(text);
    let after = match sequel {
        Sequel::Parameters(last) => {
            after_parameters(rest, last).strip_prefix(|character: char| character.is_ascii_graphic())
        }
        Sequel::String => {
            let ending = after_string(rest);
            ["\u{7}", "\u{9c}", "\u{1b}\\"].iter().find_map(|terminator| ending.strip_prefix(terminator))
        }
        Sequel::Nothing => None,
    };
    after.unwrap_or(rest)
}

/// Whether all of `text` is the beginning of one sequence.
fn is_unfinished(text: &str) -> bool {
    match opening(text) {
        (Sequel::Parameters(last), rest) => after_parameters(rest, last).is_empty(),
        (Sequel::String, rest) => matches!(after_string(rest), "" | "\u{1b}"),
        (Sequel::Nothing, _) => false,
    }
}

fn after_parameters(text: &str, last_parameter: char) -> &str {
    text.trim_start_matches(|character| (' '..=last_parameter).contains(&character))
}

fn after_string(text: &str) -> &str {
    text.trim_start_matches(|character: char| !character.is_control())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_go_whole_and_text_stays() {
        let cases = [
            ("a\tb\né😀", "a\tb\né😀"),
            ("\x1b[1;31mred\x1b[0m\r\n", "red\n"),
            ("\x1b]0;title\x07a\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "alink"),
            ("\u{9b}2Ja\u{9d}52;c;aGk=\u{9c}b", "ab"),
            ("\x1b(Ba\x1bcb\x1bPq#0\x1b\\c", "abc"),
            ("a\0\x08\x7f\u{85}b", "ab"),
        ];
        for (text, expected) in cases {
            assert_eq!(printable(text), expected);
        }
    }

    #[test]
    fn a_sequence_that_never_ends_hides_nothing() {
        assert_eq!(printable("a\x1b]0;rest\nmore"), "a0;rest\nmore");
        assert_eq!(printable("\x1b[12é\x1bé\x1b"), "12éé");
    }
}
