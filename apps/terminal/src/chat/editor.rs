//! The line editor, and the file that keeps its history.

use std::fs::DirBuilder;
use std::io::{self, ErrorKind, IsTerminal};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::{process, thread};

use anyhow::{Context, Result, ensure};
use rustix::termios::{OptionalActions, QueueSelector, Termios, tcflush, tcgetattr, tcsetattr};
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor, Event, EventHandler};
use turnlog_command_line::connection::default_dev_dir;
use turnlog_command_line::output;
use turnlog_redact::Redactor;
use unicode_width::UnicodeWidthStr;

use super::paste::{self, Entered, Keys};
use crate::turn::{Interrupted, Signals, StopSignal};

const HISTORY_ENTRIES: usize = 1_000;
const BRACKETED_PASTE_OFF: &str = "\u{1b}[?2004l";

pub enum Typed {
    /// A line, or a whole paste, without its line ending.
    Text(String),
    /// The line was given up, as by Ctrl-C.
    Dropped,
    End,
}

pub struct Editor {
    editor: DefaultEditor,
    keys: Keys,
    /// Unset once the file has proved unusable.
    history_path: Option<PathBuf>,
    redactor: Redactor,
}

impl Editor {
    pub fn open(redactor: Redactor) -> Result<Editor> {
        // The prompt must stay out of a file that standard output goes to.
        let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
        let config = Config::builder().behavior(behavior).history_ignore_space(true);
        let mut editor = DefaultEditor::with_config(config.max_history_size(HISTORY_ENTRIES)?.build())?;

        let keys = Keys::default();
        editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(keys.clone())));

        let history_path = Some(default_dev_dir()?.with_file_name("chat-history"));
        let mut editor = Editor { editor, keys, history_path, redactor };
        editor.with_history_file(|editor, path| match path.exists() {
            true => editor.load_history(path),
            false => Ok(()),
        });
        Ok(editor)
    }

    /// Blocks the main thread, as that is the one which the signal for a resized window wakes.
    pub fn read(&mut self, prompt: &str, signals: &mut Signals) -> Result<Typed> {
        let watcher = tokio::spawn(leave_on_signal(Signals::listen()?, tcgetattr(io::stdin())?));
        let typed = self.edit(prompt);
        watcher.abort();
        ensure!(signals.take() != Some(StopSignal::Leave), Interrupted);

        if let Ok(Typed::Text(text)) = &typed
            && !text.trim().is_empty()
        {
            self.editor.add_history_entry(self.redactor.redact(text))?;
            self.with_history_file(|editor, path| {
                path.parent()
                    .map(|folder| DirBuilder::new().recursive(true).mode(0o700).create(folder))
                    .transpose()?;
                editor.append_history(path)
            });
        }
        typed
    }

    fn edit(&mut self, prompt: &str) -> Result<Typed> {
        let read = self.editor.readline(prompt);
        match (read, self.keys.take()) {
            (Err(ReadlineError::Eof), Some(entered)) => {
                output::progress("\n".repeat(self.rows_below_cursor(prompt, &entered)));
                Ok(Typed::Text(entered.text))
            }
            (Ok(line), Some(_)) => Ok(Typed::Text(line)),
            (Ok(line), None) => Ok(Typed::Text(self.with_rest_of_paste(line))),
            (Err(ReadlineError::Eof), None) => Ok(Typed::End),
            (Err(ReadlineError::Interrupted), _) => {
                output::note("(dropped; /q or Ctrl-D leaves)");
                Ok(Typed::Dropped)
            }
            (Err(ReadlineError::Io(error)), _) if error.kind() == ErrorKind::InvalidData => {
                discard_rest_of_paste();
                output::note("error: the input is not UTF-8, so nothing was sent");
                Ok(Typed::Dropped)
            }
            (Err(error), _) => Err(error).context("cannot read the terminal"),
        }
    }

    /// A terminal that cannot edit, such as `TERM=dumb`, gives a paste a line at a time.
    fn with_rest_of_paste(&mut self, mut text: String) -> String {
        while has_input() || more_comes() {
            let Ok(line) = self.editor.readline("") else { break };
            text = text + "\n" + &line;
        }
        text
    }

    /// The editor leaves its cursor where Enter was pressed, and an answer must not overwrite the rows below.
    fn rows_below_cursor(&mut self, prompt: &str, entered: &Entered) -> usize {
        let columns = self.editor.dimensions().map_or(80, |(columns, _)| usize::from(columns).max(1));
        let rows = |text: &str| -> usize {
            format!("{prompt}{text}").split('\n').map(|line| line.width() / columns + 1).sum()
        };
        rows(&entered.text) - rows(&entered.text[..entered.cursor])
    }

    /// A history file that cannot be used is reported once, and is not fatal.
    fn with_history_file(&mut self, act: impl FnOnce(&mut DefaultEditor, &PathBuf) -> rustyline::Result<()>) {
        let Some(path) = &self.history_path else { return };
        if let Err(error) = act(&mut self.editor, path) {
            output::note(format!("note: what you type is not kept in {}: {error}", path.display()));
            self.history_path = None;
        }
    }
}

/// Whether standard input has something that nobody has read yet.
pub fn has_input() -> bool {
    rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0)
}

fn more_comes() -> bool {
    thread::sleep(paste::QUIET);
    has_input()
}

/// What is left of a paste must not be sent as if it were a message.
fn discard_rest_of_paste() {
    loop {
        let had_more = more_comes();
        if tcflush(io::stdin(), QueueSelector::IFlush).is_err() || !had_more {
            return;
        }
    }
}

/// A read in the editor cannot be canceled, so this restores the terminal's modes and exits.
async fn leave_on_signal(mut signals: Signals, modes: Termios) {
    while signals.next().await != StopSignal::Leave {}

    let _ = tcsetattr(io::stdin(), OptionalActions::Now, &modes);
    output::progress(format!("{BRACKETED_PASTE_OFF}\n"));
    process::exit(Interrupted::EXIT_CODE.into());
}
