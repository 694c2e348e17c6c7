//! What is left to print when a snapshot replaces text that is already on the screen.

use turnlog_model::text_calls;

/// How the new text differs from the one shown.
#[derive(Debug, PartialEq, Eq)]
pub enum Revision<'a> {
    /// It goes on with this, which may be nothing.
    Continues(&'a str),
    /// It reads like this from the first word that differs.
    Corrects {
        /// Whether words before that one still stand.
        partly: bool,
        /// That word and all after it.
        rest: &'a str,
    },
}

/// Compares the two, white space aside, since agents trim and rejoin their text for a snapshot.
pub fn compare<'a>(shown: &str, new: &'a str) -> Revision<'a> {
    let mut coming = new.char_indices().filter(|(_, character)| !character.is_whitespace());
    let mut agreed_bytes = 0;

    for seen in shown.chars().filter(|character| !character.is_whitespace()) {
        match coming.next() {
            Some((at, character)) if character == seen => agreed_bytes = at + character.len_utf8(),
            differing => {
                let at = differing.map_or(agreed_bytes, |(at, _)| at);
                let standing = new[..at].trim_end_matches(|character: char| !character.is_whitespace());
                return Revision::Corrects {
                    partly: !standing.trim().is_empty(),
                    rest: &new[standing.len()..],
                };
            }
        }
    }

    let rest = &new[agreed_bytes..];
    let shown_space = &shown[shown.trim_end().len()..];
    Revision::Continues(rest.strip_prefix(shown_space).unwrap_or(rest.trim_start()))
}

/// Whether `new` is just `shown` less its calls that were written as text. Those get lines of their own, so
/// nothing was taken back.
pub fn takes_out_calls(shown: &str, new: &str) -> bool {
    let mut seen = shown.chars();
    let mut kept = new.chars().filter(|character| !character.is_whitespace());
    !text_calls::parse(shown).is_empty() && kept.all(|character| seen.any(|other| other == character))
}

#[cfg(test)]
mod tests {
    use super::Revision::{Continues, Corrects};
    use super::*;

    #[test]
    fn a_snapshot_that_agrees_adds_only_what_is_new() {
        assert_eq!(compare("Hel", "Hello"), Continues("lo"));
        assert_eq!(compare("Hello ", "Hello world"), Continues("world"));
        assert_eq!(compare("\nHello\n\n", "Hello"), Continues(""));
        assert_eq!(compare("", "日本"), Continues("日本"));
    }

    #[test]
    fn a_call_is_known_in_each_spelling_that_the_runner_takes_out_and_a_mention_is_none() {
        let json = r#"{"tool": "list", "arguments": {}}"#;
        for shown in
            [format!("So. ```tool {json}```"), format!("~~~ Tool_Call\n{json}\n~~~"), json.to_owned()]
        {
            assert!(takes_out_calls(&shown, &text_calls::split(&shown).0), "{shown}");
        }
        assert!(!takes_out_calls("I never write ```tool blocks.", "I write blocks."));
    }

    #[test]
    fn a_snapshot_that_disagrees_is_given_from_the_word_that_differs() {
        assert_eq!(compare("It is 41 km", "It is 42 km"), Corrects { partly: true, rest: "42 km" });
        assert_eq!(compare("It is not", "It is"), Corrects { partly: true, rest: "is" });
        assert_eq!(compare("Yes", "No"), Corrects { partly: false, rest: "No" });
        assert_eq!(compare("Yes", ""), Corrects { partly: false, rest: "" });
    }
}
