//! Cutting bytes into JSON records, whether they come a line each or inside one large document.

mod document;
mod lines;

use std::mem;

use encoding_rs::{Decoder, UTF_8};
use turnlog_core::{Fault, limits};

use document::Document;
use lines::Lines;

/// A line that does not show its shape within this many bytes is taken for a record.
const OPENING_BYTES: usize = 256;

/// One JSON value of the input, not yet parsed.
pub struct Record {
    /// The line, from 1, on which it begins.
    pub line: u64,
    pub json: Result<String, Fault>,
}

pub struct Framer {
    /// UTF-8, unless a byte-order mark says otherwise. It is gone once the input has ended.
    decoder: Option<Decoder>,
    /// The text so far ends in a carriage return, whose line feed may be yet to come.
    ends_in_return: bool,
    shape: Shape,
    lines: Lines,
}

enum Shape {
    /// No JSON has begun. This holds the beginning of the current line.
    Unknown(String),
    Lines,
    Document(Document),
}

impl Framer {
    pub fn new() -> Framer {
        Framer {
            decoder: Some(UTF_8.new_decoder()),
            ends_in_return: false,
            shape: Shape::Unknown(String::new()),
            lines: Lines::new(),
        }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Vec<Record> {
        let mut records = Vec::new();
        let text = self.decode(bytes, false);
        self.cut(&text, &mut records);
        records
    }

    pub fn finish(&mut self) -> Vec<Record> {
        let mut records = Vec::new();
        let text = self.decode(&[], true);
        self.decoder = None;
        self.cut(&text, &mut records);

        match mem::replace(&mut self.shape, Shape::Lines) {
            Shape::Unknown(opening) => self.lines.push(&opening, &mut records),
            Shape::Lines => {}
            Shape::Document(document) => records.extend(document.finish()),
        }
        self.lines.finish(&mut records);
        records
    }

    /// The next text, in which every line ends in a line feed alone.
    fn decode(&mut self, bytes: &[u8], is_last: bool) -> String {
        let Some(decoder) = &mut self.decoder else { return String::new() };
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        // With that capacity, one call takes all the bytes.
        let _ = decoder.decode_to_string(bytes, &mut text, is_last);
        if text.is_empty() {
            return text;
        }

        if mem::replace(&mut self.ends_in_return, text.ends_with('\r')) && text.starts_with('\n') {
            text.remove(0);
        }
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
    }

    fn cut(&mut self, text: &str, records: &mut Vec<Record>) {
        let mut rest = text.chars();
        loop {
            let opening = match &mut self.shape {
                Shape::Lines => return self.lines.push(rest.as_str(), records),
                Shape::Document(document) => return document.push(rest.as_str(), records),
                Shape::Unknown(opening) => opening,
            };
            let Some(character) = rest.next() else { return };
            opening.push(character);

            if let Some(shape) = shape_of(opening, self.lines.number()) {
                let opening = mem::take(opening);
                self.shape = shape;
                match &mut self.shape {
                    Shape::Document(document) => document.push(&opening, records),
                    Shape::Unknown(_) | Shape::Lines => self.lines.push(&opening, records),
                }
            }
        }
    }
}

/// The shape of an input whose JSON begins with `opening`, or nothing if more must be seen.
///
/// A whole line that opens no JSON, such as a program's greeting, leaves the shape unknown.
fn shape_of(opening: &str, line: u64) -> Option<Shape> {
    let start: String = opening.chars().filter(|character| !character.is_whitespace()).collect();
    let ends_line = opening.ends_with('\n');

    match start.as_str() {
        "[{" | "[]" | r#"{"info""# | r#"{"messages""# => Some(Shape::Document(Document::wrapped(line))),
        _ if opening.len() >= OPENING_BYTES => Some(Shape::Lines),
        _ if !ends_line => None,
        "[" | "{" => None,
        _ if opening.trim_end().contains('\n') && start.starts_with(r#"{""#) => {
            Some(Shape::Document(Document::bare(line)))
        }
        _ if start.starts_with('{') || start.starts_with("data:") => Some(Shape::Lines),
        _ => Some(Shape::Unknown(String::new())),
    }
}

/// The text of the record being gathered. Past the limit, only its size is kept.
#[derive(Default)]
struct Gathered {
    text: String,
    bytes: usize,
}

impl Gathered {
    fn push(&mut self, text: &str) {
        self.bytes = self.bytes.saturating_add(text.len());
        if self.bytes <= limits::REQUEST_BYTES.max {
            self.text.push_str(text);
        } else {
            self.text = String::new();
        }
    }

    fn take(&mut self) -> Result<String, Fault> {
        let Gathered { text, bytes } = mem::take(self);
        limits::REQUEST_BYTES.check("the size of the record", bytes)?;
        Ok(text)
    }
}
