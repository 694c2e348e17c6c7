//! Quoting a model's or a tool's server in an error, whatever it said.

use turnlog_prompt::Redactor;
use turnlog_tools::output::cut;
use turnlog_views::printable;

const ESCAPE: char = '\u{1b}';
const MAX_MESSAGE_BYTES: usize = 500;

/// Makes a stranger's text one short line. Control sequences stay whole, for [`presentable`] to take out.
pub fn one_line(text: &str) -> String {
    // An escape before a space would take the first letter of the next word with it.
    let words = text.split_whitespace().map(|word| word.trim_end_matches(ESCAPE));
    cut(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "), MAX_MESSAGE_BYTES)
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
            assert_eq!(presentable(&one_line(said), &redactor), shown);
        }
    }
}
