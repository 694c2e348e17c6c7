//! What a tool tells the model, and how that is kept short.

use std::collections::VecDeque;

/// Opens the mark that stands for text that was cut. Redaction looks for half a secret before it.
pub const CUT_OPEN: &str = "[… ";
/// Closes the mark that stands for text that was cut. Redaction looks for half a secret after it.
pub const CUT_CLOSE: &str = " bytes cut …]";

/// The result of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The text for the model.
    pub text: String,
    /// The call failed, and the text says why.
    pub is_error: bool,
}

impl Output {
    /// The result of a call that did what it was asked.
    pub fn success(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: false }
    }

    /// The result of a call that did not.
    pub fn error(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: true }
    }
}

/// Keeps the whole characters within the first `max_bytes`, and marks what is missing.
pub fn cut(text: &str, max_bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(max_bytes)) {
        (kept, "") => kept.to_owned(),
        (kept, rest) => format!("{kept}{CUT_OPEN}{}{CUT_CLOSE}", rest.len()),
    }
}

/// The two ends of a stream of any length. A command's verdict is usually at its end.
pub(crate) struct Ends {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    end_bytes: usize,
    dropped_bytes: usize,
}

impl Ends {
    pub fn new(max_bytes: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), end_bytes: max_bytes / 2, dropped_bytes: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.end_bytes - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);

        let excess = self.tail.len().saturating_sub(self.end_bytes);
        self.tail.drain(..excess);
        self.dropped_bytes += excess;
    }

    pub fn into_text(mut self) -> String {
        if self.dropped_bytes == 0 {
            self.head.extend(self.tail);
            return String::from_utf8_lossy(&self.head).into_owned();
        }

        let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
        let broken_head = self.head.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let broken_tail = self.tail.iter().take(3).take_while(is_continuation).count();

        let head = String::from_utf8_lossy(&self.head[..self.head.len() - broken_head]);
        let tail = String::from_utf8_lossy(&self.tail.make_contiguous()[broken_tail..]);
        format!("{head}{CUT_OPEN}{}{CUT_CLOSE}{tail}", self.dropped_bytes + broken_head + broken_tail)
    }
}

/// Whole lines, for as long as they fit.
pub(crate) struct Lines {
    text: String,
    max_bytes: usize,
}

impl Lines {
    pub fn new(max_bytes: usize) -> Self {
        Self { text: String::new(), max_bytes }
    }

    /// Adds a line if it fits. A first line is cut to fit, so that paging always makes progress.
    pub fn push(&mut self, line: &str) -> bool {
        let fits = self.text.is_empty() || self.text.len() + line.len() <= self.max_bytes;
        if fits {
            self.text += &cut(line, self.max_bytes);
        }
        fits
    }

    /// The lines, and a last one that says why there are no more.
    pub fn with_note(mut self, note: &str) -> String {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        format!("{}[{note}]", self.text)
    }

    /// The lines, or `note` if there are none.
    pub fn or_note(self, note: &str) -> String {
        if self.text.is_empty() { self.with_note(note) } else { self.text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_cut_on_a_character_boundary() {
        assert_eq!(cut("abc😀z", 4), "abc[… 5 bytes cut …]");
        assert_eq!(cut("abc😀z", 8), "abc😀z");
    }

    #[test]
    fn both_ends_of_a_stream_keep_whole_characters_in_any_chunking() {
        for (max_bytes, expected) in [(8, "abc[… 9 bytes cut …]yz"), (14, "abc😀-😀yz")] {
            for chunk_bytes in 1..=14 {
                let mut ends = Ends::new(max_bytes);
                "abc😀-😀yz".as_bytes().chunks(chunk_bytes).for_each(|chunk| ends.push(chunk));
                assert_eq!(ends.into_text(), expected);
            }
        }
    }
}
