//! Where messages and commands come from: a person at a line editor, or the lines of a pipe.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, BufReader, Stdin};
use turnlog_command_line::{Terminal, output};
use turnlog_redact::Redactor;

use super::editor::{Editor, Typed, has_input};
use super::unless_stopped;
use crate::turn::Signals;

/// These end where the text of a transcript begins.
const PROMPT: &str = "      you> ";
const MORE_PROMPT: &str = "      ...> ";

pub enum Input {
    Terminal(Box<Editor>),
    Pipe(BufReader<Stdin>),
}

impl Input {
    pub fn open(redactor: Redactor) -> Result<Input> {
        Ok(match io::stdin().is_terminal() {
            true => Input::Terminal(Editor::open(redactor)?.into()),
            false => Input::Pipe(BufReader::new(tokio::io::stdin())),
        })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Input::Terminal(_))
    }

    /// Whether lines wait that were written before the last answer, and so without knowing how it would end.
    pub fn is_script(&self) -> bool {
        let Input::Pipe(pipe) = self else { return false };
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

        let mut lines = Vec::from_iter(first);
        loop {
            match self.read_with(MORE_PROMPT, signals).await? {
                Typed::Dropped => return Ok(None),
                Typed::End => break,
                Typed::Text(text) if text == "." => break,
                // A dot within a paste is text. One that is typed after a paste is the last line of the same input.
                Typed::Text(text) => match text.strip_suffix("\n.") {
                    Some(last) => {
                        lines.push(last.to_owned());
                        break;
                    }
                    None => lines.push(text),
                },
            }
        }
        Ok(Some(lines.join("\n")))
    }

    async fn read_with(&mut self, prompt: &str, signals: &mut Signals) -> Result<Typed> {
        match self {
            Input::Terminal(editor) => editor.read(prompt, signals),
            Input::Pipe(pipe) => unless_stopped(signals, read_line(pipe)).await,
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
