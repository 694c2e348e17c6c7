//! Records that come a line each: JSON Lines, or the `data:` lines of server-sent events.

use super::{Gathered, Record};

/// The lines of server-sent events that hold no data. The first is a comment.
const OTHER_FIELDS: [&str; 4] = [":", "event:", "id:", "retry:"];

pub struct Lines {
    number: u64,
    gathered: Gathered,
}

impl Lines {
    pub fn new() -> Lines {
        Lines { number: 1, gathered: Gathered::default() }
    }

    /// The number of the line being gathered.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn push(&mut self, text: &str, records: &mut Vec<Record>) {
        for piece in text.split_inclusive('\n') {
            self.gathered.push(piece);

            if piece.ends_with('\n') {
                let json = self.gathered.take().map(json_of).transpose();
                records.extend(json.map(|json| Record { line: self.number, json }));
                self.number += 1;
            }
        }
    }
}

fn json_of(mut line: String) -> Option<String> {
    line.truncate(line.trim_end().len());

    // Files that were joined have a byte-order mark where each began.
    let content = line.trim_start_matches('\u{feff}').trim_start();
    let json = content.strip_prefix("data:").map_or(content, str::trim_start);
    if json.is_empty() || json == "[DONE]" || OTHER_FIELDS.iter().any(|field| content.starts_with(field)) {
        return None;
    }

    line.drain(..line.len() - json.len());
    Some(line)
}
