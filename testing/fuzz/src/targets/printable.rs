//! The stripping of terminal controls.

use turnlog_core::{printable, split_unfinished};

use crate::input::{deltas, texts};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let shown = printable(&text);
    assert!(shown.chars().all(|character| !character.is_control() || matches!(character, '\n' | '\t')));

    let mut original = text.chars();
    assert!(shown.chars().all(|kept| original.any(|character| character == kept)), "{shown:?} has more");
    assert_eq!(shown.matches('\n').count(), text.matches('\n').count(), "a line is hidden");

    let (mut streamed, mut held) = (String::new(), String::new());
    for delta in deltas(&text) {
        let joined = held + &delta;
        let (ready, unfinished) = split_unfinished(&joined);
        streamed += &printable(ready);
        held = unfinished.to_owned();
    }
    assert_eq!(streamed + &printable(&held), shown);
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "\x1b[1;31mé\x1b[0m\r\n\t\x1b(B",
        "\x1b]8;;a\x1b\\b\x1b]0;c\x07\x1bPd\n",
        "\u{9b}2J\u{9d}a\u{9c}\0\x1b",
    ])
}
