//! Words and lines.

use turnlog_core::printable;
use unicode_width::UnicodeWidthChar;

/// The room for a summary, which leaves space for a label on a wide terminal.
pub const LINE_COLUMNS: usize = 100;

/// `text` with no control sequences, and with a space for each line break or tab.
pub fn one_line(text: &str) -> String {
    printable(text).trim().replace(['\n', '\r', '\t', '\u{2028}', '\u{2029}'], " ")
}

/// As much of `text` as fits one line of `columns`, with its runs of white space closed up.
pub fn clip(text: &str, columns: usize) -> String {
    let text = printable(text);
    let characters = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);

    let (mut clipped, mut used) = (String::new(), 0);
    for character in characters {
        used += character.width().unwrap_or(0);
        if used > columns {
            clipped.pop();
            return clipped + "…";
        }
        clipped.push(character);
    }
    clipped
}

/// A count with its noun: `1 run`, `2 runs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number with so many decimal places, or nothing.
pub fn decimal(number: Option<f64>, places: usize) -> String {
    number.map(|number| format!("{number:.places$}")).unwrap_or_default()
}

/// Those of `pieces` that are not empty, with `separator` between them.
pub fn joined<T: AsRef<str>>(separator: &str, pieces: impl IntoIterator<Item = T>) -> String {
    let pieces: Vec<T> = pieces.into_iter().collect();
    pieces.iter().map(T::as_ref).filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The value of a generated enum in plain words: `INTERACTION_KIND_CLIENT_TOOL` is `client tool`.
pub fn word(value_name: &str) -> String {
    let prefixed = ["_STATUS_", "_KIND_", "_"].iter().find_map(|mark| value_name.split_once(mark));
    match prefixed.map_or(value_name, |(_, value)| value) {
        "UNSPECIFIED" => String::new(),
        value => value.to_lowercase().replace('_', " "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_columns_and_keeps_what_just_fits() {
        assert_eq!(clip("日本語のテキスト", 7), "日本…");
        assert_eq!(clip(" a\n\n  b ", 3), "a b");
    }

    #[test]
    fn enum_values_lose_their_prefix() {
        let names = ["INTERACTION_KIND_CLIENT_TOOL", "RUN_STATUS_FAILED", "ROLE_USER", "ROLE_UNSPECIFIED"];
        assert_eq!(names.map(word), ["client tool", "failed", "user", ""]);
    }
}
