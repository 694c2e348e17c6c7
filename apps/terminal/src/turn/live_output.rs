//! A command's output as it comes, a line at a time, under its call.
//!
//! Only a terminal gets it. It may hold secrets that only the server knows to mask, and a pipe may lead to a shared log.

use std::io::{self, IsTerminal};

use turnlog_command_line::output;
use turnlog_core::printable;
use turnlog_redact::{RedactedStream, Redactor};

const MARGIN: &str = "         │ ";
/// A longer line is broken.
const MAX_LINE_BYTES: usize = 4_096;
/// A command that prints without end must not keep the terminal busy after it is stopped.
const MAX_BYTES: usize = 1 << 20;

pub struct LiveOutput {
    /// There is none once nothing more is to be shown.
    redacted: Option<RedactedStream>,
    unfinished: Vec<u8>,
    size_bytes: usize,
}

impl LiveOutput {
    pub fn new(redactor: &Redactor) -> LiveOutput {
        let redacted = io::stderr().is_terminal().then(|| redactor.stream());
        LiveOutput { redacted, unfinished: Vec::new(), size_bytes: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let Some(redacted) = &mut self.redacted else { return };
        self.size_bytes += bytes.len();
        if self.size_bytes > MAX_BYTES {
            self.redacted = None;
            return show("… the rest is not shown as it comes");
        }

        self.unfinished.extend(bytes);
        let line_end =
            self.unfinished.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |last| last + 1);
        let end =
            if self.unfinished.len() - line_end > MAX_LINE_BYTES { self.unfinished.len() } else { line_end };
        show(&redacted.push(&String::from_utf8_lossy(self.unfinished.drain(..end).as_slice())));
    }
}

impl Drop for LiveOutput {
    fn drop(&mut self) {
        if let Some(mut redacted) = self.redacted.take() {
            show(&(redacted.push(&String::from_utf8_lossy(&self.unfinished)) + &redacted.finish()));
        }
    }
}

/// A progress bar's every state is a line of its own, since no output may move the cursor.
fn show(text: &str) {
    let lines =
        text.lines().flat_map(|line| line.split_terminator('\r').chain(line.is_empty().then_some("")));
    output::progress(lines.fold(String::new(), |all, line| all + MARGIN + &printable(line) + "\n"));
}
