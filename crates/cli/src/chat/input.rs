//! Where messages and commands come from: a person at a line editor, or the lines of a pipe.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, BufReader, Stdin};
use turnlog_prompt::Redactor;

use super::editor::{Editor, has_input};
use super::unless_stopped;
use crate::output;
use crate::turn::{Signals, Terminal};

/// These end where the text of a transcript begins.
const PROMPT: &str = "      you> ";
const MORE_PROMPT: &str = "      ...> ";

pub enum Typed {
    /// A line, or a whole paste, without its line ending.
    Text(String),
    /// The line was given up, as by Ctrl-C.
    Dropped,
    End,
}

pub struct Input {
    source: Source,
    /// What a paste had after the `.` that ended a message of several lines.
    rest: Option<String>,
}

enum Source {
    Terminal(Box<Editor>),
    Pipe(BufReader<Stdin>),
}

impl Input {
    pub fn open(redactor: Redactor) -> Result<Input> {
        let source = match io::stdin().is_terminal() {
            true => Source::Terminal(Editor::open(redactor)?.into()),
            false => Source::Pipe(BufReader::new(tokio::io::stdin())),
        };
        Ok(Input { source, rest: None })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.source, Source::Terminal(_))
    }

    /// Whether lines wait that were written before the last answer, and so without knowing how it would end.
    pub fn is_script(&self) -> bool {
        let Source::Pipe(pipe) = &self.source else { return false };
        !pipe.buffer().is_empty() || has_input()
    }

    pub async fn read(&mut self, signals: &mut Signals) -> Result<Typed> {
        if self.is_terminal() {
            output::progress("\n");
        }
        self.read_with(PROMPT, signals).await
    }

    /// Reads up to a lone `.`, or to the end of the input. There is no text if it was given up.
    pub async fn read_lines(
        &mut self,
        first: Option<String>,
        signals: &mut Signals,
    ) -> Result<Option<String>> {
        if first.is_none() && Terminal::open().is_some() {
            output::note("A lone . ends the message, and Ctrl-C drops it.");
        }
        self.rest = first;

        let mut lines = Vec::new();
        loop {
            let text = match self.read_with(MORE_PROMPT, signals).await? {
                Typed::Text(text) => text,
                Typed::Dropped => return Ok(None),
                Typed::End => return Ok(Some(lines.join("\n"))),
            };

            let mut typed = text.split('\n');
            while let Some(line) = typed.next() {
                if line == "." {
                    self.rest = Some(typed.collect::<Vec<_>>().join("\n")).filter(|rest| !rest.is_empty());
                    return Ok(Some(lines.join("\n")));
                }
                lines.push(line.to_owned());
            }
        }
    }

    async fn read_with(&mut self, prompt: &str, signals: &mut Signals) -> Result<Typed> {
        match (self.rest.take(), &mut self.source) {
            (Some(rest), _) => Ok(Typed::Text(rest)),
            (None, Source::Terminal(editor)) => editor.read(prompt, signals),
            (None, Source::Pipe(pipe)) => unless_stopped(signals, read_line(pipe)).await,
        }
    }
}

async fn read_line(pipe: &mut BufReader<Stdin>) -> Result<Typed> {
    let mut bytes = Vec::new();
    if pipe.read_until(b'\n', &mut bytes).await.context("cannot read standard input")? == 0 {
        return Ok(Typed::End);
    }

    let line = bytes.strip_suffix(b"\n").map_or(&*bytes, |line| line.strip_suffix(b"\r").unwrap_or(line));
    if str::from_utf8(line).is_err() {
        output::note("note: this line is not UTF-8, so U+FFFD stands for some of its bytes");
    }
    Ok(Typed::Text(String::from_utf8_lossy(line).into_owned()))
}
