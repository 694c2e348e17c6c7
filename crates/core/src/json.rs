//! JSON as agents really write it.

use std::borrow::Cow;
use std::ops::RangeInclusive;

const ESCAPE_BYTES: usize = r"\ud83d".len();
const HIGH_SURROGATES: RangeInclusive<u16> = 0xD800..=0xDBFF;
const LOW_SURROGATES: RangeInclusive<u16> = 0xDC00..=0xDFFF;

/// About what an object or a list takes once it is parsed, beyond its content.
pub const OBJECT_BYTES: usize = 512;
/// And any other value.
pub const VALUE_BYTES: usize = 96;
const SMALL_TREE_BYTES: usize = 32 << 20;

/// About what the values of a JSON text take once it is parsed, beyond their content. It need not be valid.
pub fn tree_bytes(json: &str) -> usize {
    let (mut size_bytes, mut is_in_string, mut is_escaped) = (0, false, false);

    for byte in json.as_bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => is_escaped = *byte == b'\\',
            b'{' | b'[' => size_bytes += OBJECT_BYTES,
            b',' => size_bytes += VALUE_BYTES,
            _ => {}
        }
    }
    size_bytes
}

/// The most that [`tree_bytes`] could count in a piece from anywhere in a JSON text.
pub fn most_tree_bytes(piece: &[u8]) -> usize {
    let weight = |byte: &u8| match byte {
        b'{' | b'[' => OBJECT_BYTES,
        b',' => VALUE_BYTES,
        _ => 0,
    };
    piece.iter().map(weight).sum()
}

/// Whether a JSON text may be parsed with no memory reserved for that.
pub fn is_small(json: &str) -> bool {
    json.len() <= SMALL_TREE_BYTES / OBJECT_BYTES || tree_bytes(json) <= SMALL_TREE_BYTES
}

/// The value of a JSON text, if it is valid and [`is_small`].
pub fn parse_small(json: &str) -> Option<serde_json::Value> {
    is_small(json).then(|| serde_json::from_str(json).ok()).flatten()
}

/// Replaces each escape that is half a surrogate pair with U+FFFD.
///
/// JavaScript and Python write these when they cut a string inside an emoji, and serde refuses the whole
/// text for one. No other byte changes or moves, so the positions in a later error still hold.
pub fn mend_surrogates(json: &str) -> Cow<'_, str> {
    let mut mended = Cow::Borrowed(json);
    let mut position = 0;

    while let Some(offset) = json.get(position..).and_then(|rest| rest.find('\\')) {
        let start = position + offset;
        let Some(unit) = escaped_unit(json, start) else {
            position = start + r"\n".len();
            continue;
        };

        position = start + ESCAPE_BYTES;
        let is_high = HIGH_SURROGATES.contains(&unit);
        if is_high && escaped_unit(json, position).is_some_and(|next| LOW_SURROGATES.contains(&next)) {
            position += ESCAPE_BYTES;
        } else if is_high || LOW_SURROGATES.contains(&unit) {
            mended.to_mut().replace_range(start..position, r"\ufffd");
        }
    }
    mended
}

fn escaped_unit(json: &str, start: usize) -> Option<u16> {
    let digits = json.get(start..start + ESCAPE_BYTES)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}

/// Checks that `json` is one JSON value, however deep, without building it.
pub fn check(json: &str) -> Result<(), serde_json::Error> {
    serde_json::from_str::<serde::de::IgnoredAny>(json).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_halves_are_replaced() {
        let cases = [
            (r#""a\ud83d""#, "a\u{fffd}"),
            (r#""\ude00\ud83d\ud83d\ude00""#, "\u{fffd}\u{fffd}😀"),
            (r#""\\ud83d \u0000 é""#, "\\ud83d \0 é"),
        ];
        for (json, text) in cases {
            assert_eq!(serde_json::from_str::<String>(&mend_surrogates(json)).unwrap(), text);
        }
    }

    #[test]
    fn broken_escapes_are_left_for_the_parser_to_name() {
        for json in ["\"\\é\"", "\\", r"\ud8", "\\uéééé"] {
            assert_eq!(mend_surrogates(json), json);
        }
    }
}
