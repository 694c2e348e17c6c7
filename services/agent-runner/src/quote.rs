//! Quoting a model's or a tool's server in an error, whatever it said.

use turnlog_core::{cut, printable};
use turnlog_redact::Redactor;

const ESCAPE: char = '\u{1b}';
const MAX_MESSAGE_BYTES: usize = 500;

/// Untrusted text as one short line. It is cut last, since a part of a secret would not be masked.
pub fn quote(text: &str, redactor: &Redactor) -> String {
    // Control sequences stay whole here. An escape before a space would take the next word's first letter with it.
    let text = redactor.redact(text);
    let words = text.split_whitespace().map(|word| word.trim_end_matches(ESCAPE));
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    cut(&presentable(&line, redactor), MAX_MESSAGE_BYTES)
}

/// An error's message as the log gets it, with no secret and no terminal sequence.
///
/// To strip a sequence can take the first letter of a secret, or join its halves. So secrets go before and after.
pub fn presentable(message: &str, redactor: &Redactor) -> String {
    redactor.redact(&printable(&redactor.redact(message)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_go_whole_and_uncover_no_part_of_a_secret() {
        let redactor = Redactor::new(["sk-0123456789"]);
        for (said, shown) in [
            ("bad\nthing \x1b[31mred", "bad thing red"),
            ("a\x1b]0;my title\x07b\0c \u{9b}2Jd", "abc d"),
            ("key \x1b sk-0123456789", "key [redacted]"),
            ("key sk-0123\x1b[0m456789", "key [redacted]"),
            ("key \x1b[sk-0123456789", "key redacted]"),
        ] {
            assert_eq!(quote(said, &redactor), shown);
        }
    }

    #[test]
    fn a_cut_masks_no_guess_and_uncovers_no_secret() {
        let (redactor, padding) = (Redactor::new(["sk-0123456789ab"]), "x".repeat(MAX_MESSAGE_BYTES - 10));
        let end = |said: &str| quote(&format!("{padding}{said}"), &redactor).replace(&padding, "");

        assert_eq!(end("sk-0123456789ab"), "[redacted]");
        assert_eq!(end("sk-0123456xxxxx"), "sk-0123456[… 5 bytes cut …]");
    }
}
