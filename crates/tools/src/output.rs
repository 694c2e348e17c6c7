//! What a tool tells the model, and how that is kept short.

use std::collections::VecDeque;

use turnlog_core::cut_mark;

use crate::{Cutter, Workspace};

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

/// The two ends of a stream of any length. A command's verdict is usually at its end.
pub(crate) struct HeadAndTail<'a> {
    cutter: &'a Cutter,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// What is shown of each end.
    end_bytes: usize,
    /// What is kept of each, so that the cutter can see across its cuts.
    kept_bytes: usize,
    total_bytes: usize,
}

impl<'a> HeadAndTail<'a> {
    pub fn new(max_bytes: usize, cutter: &'a Cutter) -> Self {
        let end_bytes = max_bytes / 2;
        let kept_bytes = end_bytes + cutter.redactor.context_bytes() + 1;
        Self { cutter, head: Vec::new(), tail: VecDeque::new(), end_bytes, kept_bytes, total_bytes: 0 }
    }

    /// The two ends overlap in a short stream.
    pub fn push(&mut self, bytes: &[u8]) {
        self.head.extend(&bytes[..bytes.len().min(self.kept_bytes - self.head.len())]);
        self.tail.extend(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(self.kept_bytes));
        self.total_bytes += bytes.len();
    }

    pub fn into_text(mut self) -> String {
        let (head, tail, text) = (&self.head[..], &*self.tail.make_contiguous(), String::from_utf8_lossy);
        if self.total_bytes <= 2 * self.end_bytes {
            let rest = &tail[tail.len() - (self.total_bytes - head.len())..];
            return self.cutter.redactor.redact(&String::from_utf8_lossy(&[head, rest].concat()));
        }

        let broken_bytes =
            head[..self.end_bytes].utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let (head, after) = head.split_at(self.end_bytes - broken_bytes);

        let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
        let start = tail.len() - self.end_bytes;
        let (before, tail) =
            tail.split_at(start + tail[start..].iter().take(3).take_while(is_continuation).count());

        let (first, dropped_from_head) = self.cutter.head(&text(head), &text(after));
        let (last, dropped_from_tail) = self.cutter.tail(&text(before), &text(tail));
        let between_bytes = self.total_bytes - head.len() - tail.len();
        first + &cut_mark(dropped_from_head + between_bytes + dropped_from_tail) + &last
    }
}

/// Whole lines, for as long as they fit.
pub(crate) struct OutputLines<'a> {
    cutter: &'a Cutter,
    text: String,
    max_bytes: usize,
}

impl<'a> OutputLines<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { cutter: &workspace.cutter, text: String::new(), max_bytes: workspace.limits.max_output_bytes }
    }

    /// Adds a line if it fits. A first line is cut to fit, so that paging always makes progress.
    pub fn push(&mut self, line: &str) -> bool {
        let fits = self.text.is_empty() || self.text.len() + line.len() <= self.max_bytes;
        if fits {
            self.text += &self.cutter.cut(line, self.max_bytes);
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
    fn both_ends_of_a_stream_keep_whole_characters_in_any_chunking() {
        for (max_bytes, expected) in [(8, "abc[… 9 bytes cut …]yz"), (14, "abc😀-😀yz")] {
            for chunk_bytes in 1..=14 {
                let cutter = Cutter::default();
                let mut ends = HeadAndTail::new(max_bytes, &cutter);
                "abc😀-😀yz".as_bytes().chunks(chunk_bytes).for_each(|chunk| ends.push(chunk));
                assert_eq!(ends.into_text(), expected);
            }
        }
    }
}
