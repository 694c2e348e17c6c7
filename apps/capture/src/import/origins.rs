//! Tracing a line of an import's stream back to its file, so that a problem can name its place.

use std::path::Path;
use std::sync::Arc;

use super::input::InputLine;

/// Which line of which file each line of the stream is.
#[derive(Default)]
pub struct Origins {
    stretches: Vec<LineRange>,
    ended_count: u64,
    is_in_line: bool,
}

/// Lines that follow each other both in the stream and in their file.
struct LineRange {
    first_in_stream: u64,
    first_in_file: u64,
    path: Arc<Path>,
}

impl Origins {
    /// Notes the stream's next line, and sets it apart from another file's that has no ending.
    pub fn add(&mut self, line: &mut InputLine) {
        let is_in_sequence = self.find(self.ended_count + 1) == Some((&line.path, line.number));
        if !is_in_sequence {
            if self.is_in_line {
                line.bytes.insert(0, b'\n');
                self.ended_count += 1;
            }
            let (first_in_stream, first_in_file) = (self.ended_count + 1, line.number);
            self.stretches.push(LineRange { first_in_stream, first_in_file, path: line.path.clone() });
        }

        self.is_in_line = !line.bytes.ends_with(b"\n");
        self.ended_count += u64::from(!self.is_in_line);
    }

    pub fn find(&self, in_stream: u64) -> Option<(&Arc<Path>, u64)> {
        let begun_count = self.stretches.partition_point(|stretch| stretch.first_in_stream <= in_stream);
        let stretch = self.stretches[..begun_count].last()?;
        Some((&stretch.path, stretch.first_in_file + (in_stream - stretch.first_in_stream)))
    }
}
