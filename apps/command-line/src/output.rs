//! The two ways out: results on standard output, and all else on standard error.

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;
use tonic::Status;

use crate::display::table;
use crate::display::text::one_line;

/// The reader of standard output has closed the pipe, as `head` does. That is no failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub struct Closed;

/// Writes to standard output, unchanged and at once.
pub fn write(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Closed.into()),
        other => other.context("cannot write to standard output"),
    }
}

/// Writes a line to standard output.
pub fn line(text: impl AsRef<str>) -> Result<()> {
    write(format!("{}\n", text.as_ref()))
}

/// Writes a value to standard output as one line of JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    line(escape_controls(&serde_json::to_string(value)?))
}

/// Writes values to standard output, each as a line of JSON or else as a row of a table.
pub fn list<T: Serialize, const N: usize>(
    values: &[T],
    as_json: bool,
    heading: [&str; N],
    row: impl Fn(&T) -> [String; N],
) -> Result<()> {
    if as_json {
        return values.iter().try_for_each(json);
    }
    write(table::align("", [heading.map(String::from)].into_iter().chain(values.iter().map(row))))
}

/// How a command that gives figures prints them.
#[derive(Clone, Copy, clap::Args)]
pub struct Layout {
    /// Print proto3 JSON
    #[arg(long)]
    pub json: bool,

    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
}

impl Layout {
    /// Like [`list`], or as CSV.
    pub fn print<T: Serialize, const N: usize>(
        self,
        values: &[T],
        heading: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        if !self.csv {
            return list(values, self.json, heading, row);
        }

        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(heading.map(|title| title.to_lowercase().replace(' ', "_")))?;
        for value in values {
            writer.write_record(row(value).map(|cell| as_text(&one_line(&cell))))?;
        }
        write(writer.into_inner()?)
    }
}

/// A spreadsheet would run a cell that begins like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

/// Tells the person something in one line on standard error, which may quote stored text.
pub fn note(text: impl AsRef<str>) {
    progress(one_line(text.as_ref()) + "\n");
}

/// Writes to standard error, unchanged.
pub fn progress(text: impl AsRef<str>) {
    // With standard error gone, there is nowhere left to complain.
    let _ = io::stderr().write_all(text.as_ref().as_bytes());
}

/// An error with its causes. A generated client's status reads like any other error of the client.
pub fn explain(error: anyhow::Error) -> String {
    match error.downcast::<Status>() {
        Ok(status) => turnlog_client::Error::from(status).to_string(),
        Err(error) => format!("{error:#}"),
    }
}

/// JSON lets the controls from U+007F to U+009F stand bare, and terminals obey some of them.
pub fn escape_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character.is_control() {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
