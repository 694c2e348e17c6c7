//! Records that are spread over lines, or wrapped in a document too large to hold.
//!
//! This only matches brackets, and leaves the rest to the parser. Space between tokens is dropped, so a
//! document gives the same records however it was indented.

use turnlog_core::Reason;

use super::{Gathered, Record};

#[derive(Default)]
pub struct Document {
    /// The outermost value is a list or an object that holds the records, and is not one itself.
    is_wrapped: bool,
    line: u64,
    depth: usize,
    quoting: Quoting,
    /// The line and the depth at which the record being gathered began.
    beginning: Option<(u64, usize)>,
    gathered: Gathered,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Quoting {
    #[default]
    Outside,
    Inside,
    Escaped,
}

impl Document {
    /// Objects, one after another.
    pub fn bare(line: u64) -> Document {
        Document { line, ..Document::default() }
    }

    /// The outermost objects within a list or an object.
    pub fn wrapped(line: u64) -> Document {
        Document { is_wrapped: true, ..Document::bare(line) }
    }

    pub fn push(&mut self, text: &str, records: &mut Vec<Record>) {
        // Everything from here to the current byte belongs to the record, if one has begun.
        let mut kept_from = 0;

        for (index, byte) in text.bytes().enumerate() {
            if self.is_quoted(byte) {
                continue;
            }
            match byte {
                b' ' | b'\t' | b'\n' => {
                    self.keep(&text[kept_from..index]);
                    kept_from = index + 1;
                    self.line += u64::from(byte == b'\n');
                }
                b'{' if self.beginning.is_none() && (self.depth > 0 || !self.is_wrapped) => {
                    self.beginning = Some((self.line, self.depth));
                    self.depth += 1;
                    kept_from = index;
                }
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => {
                    self.depth = self.depth.saturating_sub(1);
                    if let Some((line, _)) = self.beginning.take_if(|(_, depth)| *depth == self.depth) {
                        self.gathered.push(&text[kept_from..=index]);
                        records.push(Record { line, json: self.gathered.take() });
                    }
                }
                _ => {}
            }
        }
        self.keep(&text[kept_from..]);
    }

    /// The problem with a document that was not closed.
    pub fn finish(self) -> Option<Record> {
        let line = self.beginning.map_or(self.line, |(line, _)| line);
        let fault = Reason::InvalidJson.because("the JSON is cut short: the input ends inside a document");
        (self.depth > 0).then_some(Record { line, json: Err(fault) })
    }

    /// Follows the quotes. No string spans lines, so a lost quote spoils only its own.
    fn is_quoted(&mut self, byte: u8) -> bool {
        self.quoting = match (self.quoting, byte) {
            (_, b'\n') | (Quoting::Inside, b'"') => Quoting::Outside,
            (Quoting::Inside, b'\\') => Quoting::Escaped,
            (Quoting::Outside, b'"') | (Quoting::Escaped, _) => Quoting::Inside,
            (unchanged, _) => unchanged,
        };
        self.quoting != Quoting::Outside
    }

    fn keep(&mut self, text: &str) {
        if self.beginning.is_some() {
            self.gathered.push(text);
        }
    }
}
