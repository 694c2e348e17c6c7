//! Shortening a text, with a mark that says so.

/// Keeps the whole characters within the first `max_bytes`, and marks what is missing. Redact the text first.
pub fn cut(text: &str, max_bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(max_bytes)) {
        (kept, "") => kept.to_owned(),
        (kept, rest) => kept.to_owned() + &cut_mark(rest.len()),
    }
}

/// What stands where bytes were left out.
pub fn cut_mark(dropped_bytes: usize) -> String {
    format!("[… {dropped_bytes} bytes cut …]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_cut_on_a_character_boundary() {
        assert_eq!(cut("abc😀z", 4), "abc[… 5 bytes cut …]");
        assert_eq!(cut("abc😀z", 8), "abc😀z");
    }
}
