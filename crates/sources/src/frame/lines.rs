//! Records that come a line each: JSON Lines, or the `data:` lines of server-sent events.

use turnlog_core::json;

use super::{Gathered, Record};

/// The lines of server-sent events that hold no data. The first is a comment.
const OTHER_FIELDS: [&str; 4] = [":", "event:", "id:", "retry:"];

pub struct Lines {
    number: u64,
    gathered: Gathered,
    /// A server-sent event whose data may go on in the next line, and the line on which it began.
    unfinished: Option<(u64, Gathered)>,
}

impl Lines {
    pub fn new() -> Lines {
        Lines { number: 1, gathered: Gathered::default(), unfinished: None }
    }

    /// The number of the line being gathered.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn push(&mut self, text: &str, records: &mut Vec<Record>) {
        for piece in text.split_inclusive('\n') {
            // A line's ending does not count towards its limit.
            self.gathered.push(piece.trim_end_matches('\n'));

            if piece.ends_with('\n') {
                match self.gathered.take() {
                    Ok(line) => self.read(&line, records),
                    Err(fault) => records.push(Record { line: self.number, json: Err(fault) }),
                }
                self.number += 1;
            }
        }
    }

    pub fn finish(&mut self, records: &mut Vec<Record>) {
        self.push("\n", records);
        self.flush(records);
    }

    fn read(&mut self, line: &str, records: &mut Vec<Record>) {
        // Files that were joined have a byte-order mark where each began.
        let line = line.trim_start_matches('\u{feff}').trim();
        let data = line.strip_prefix("data:").map(str::trim_start);
        if OTHER_FIELDS.iter().any(|field| line.starts_with(field)) {
            return;
        }

        // Blank lines may have been stripped, so a line that is a record by itself continues nothing.
        if let Some(((_, unfinished), data)) = self.unfinished.as_mut().zip(data)
            && !(data.starts_with('{') && json::check(data).is_ok())
        {
            return unfinished.push(data);
        }
        self.flush(records);

        match data.unwrap_or(line) {
            "" | "[DONE]" => {}
            opening if data.is_some() && !opening.ends_with('}') => {
                self.unfinished.insert((self.number, Gathered::default())).1.push(opening);
            }
            json => records.push(Record { line: self.number, json: Ok(json.to_owned()) }),
        }
    }

    fn flush(&mut self, records: &mut Vec<Record>) {
        records.extend(self.unfinished.take().map(|(line, mut data)| Record { line, json: data.take() }));
    }
}
