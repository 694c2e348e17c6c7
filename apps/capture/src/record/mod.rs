//! `turnlog record`: a session for an agent that acts through commands.
//!
//! Each command first writes to the [`spool`] in the current folder, and then [`send`]s what waits there, so
//! the server's absence loses nothing and fails nothing.

mod exec;
mod keys;
mod screenshot;
mod send;
mod spool;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use serde_json::value::{RawValue, to_raw_value};
use turnlog_command_line::connection::Connection;
use turnlog_command_line::display::text::counted;
use turnlog_command_line::output;
use turnlog_views::recording::Action;

use self::send::{Effort, SendError};
use self::spool::Spool;

const EXAMPLES: &str = "\
Examples:
  turnlog record start
  turnlog record exec -- make test
  turnlog record action click --args '{\"x\": 40, \"y\": 12}' --shot screen.png
  adb exec-out screencap -p | turnlog record shot -
  turnlog record status
  turnlog record stop

While the server is away, actions wait in .turnlog, and a later command sends them.";

const NOT_RECORDING: &str = "no active recording in this folder";

/// Record what an agent does through commands
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Record {
    #[command(subcommand)]
    step: Step,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand)]
enum Step {
    /// Begin a recording in this folder, and print its session's id
    Start,

    /// Record an action
    Action {
        /// What was done, such as click
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        name: String,

        /// Its arguments
        #[arg(long, value_name = "JSON", value_parser = json, default_value = "{}", allow_hyphen_values = true)]
        args: Box<RawValue>,

        /// What it gave
        #[arg(long, value_name = "JSON", value_parser = json, allow_hyphen_values = true)]
        result: Option<Box<RawValue>>,

        /// A screenshot to go with it, as for `record shot`
        #[arg(long, value_name = "FILE")]
        shot: Option<PathBuf>,
    },

    /// Run a command as if it were run alone, and record its output and exit status
    Exec {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },

    /// Record a screenshot as an action of its own
    Shot {
        /// A PNG, raw or in base64, or - for standard input
        file: PathBuf,
    },

    /// Send what waits, and show the recording in this folder
    Status,

    /// End the recording, and print the path of its summary
    Stop,
}

impl Record {
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let recorder = Recorder { spool: Spool::here()?, connection: self.connection };

        match self.step {
            Step::Start => recorder.start().await,
            Step::Action { name, args, result, shot } => {
                let action = Action { cmd: name, args: Some(args), result, ..Action::default() };
                recorder.act(action, shot.as_deref()).await
            }
            Step::Exec { command } => recorder.exec(&command).await,
            Step::Shot { file } => {
                let action =
                    Action { cmd: "screenshot".into(), args: Some(json("{}")?), ..Action::default() };
                recorder.act(action, Some(&file)).await
            }
            Step::Status => recorder.status().await,
            Step::Stop => recorder.stop().await,
        }
    }
}

struct Recorder {
    spool: Spool,
    connection: Connection,
}

impl Recorder {
    async fn start(&self) -> Result<()> {
        let session_id = self.spool.start()?;
        self.send(Effort::Brief).await.unwrap_or_else(mention);
        output::line(session_id)
    }

    async fn act(&self, action: Action, shot: Option<&Path>) -> Result<()> {
        let is_recorded = if self.spool.read()?.active().is_some() {
            let png = shot.map(screenshot::read).transpose()?;
            self.spool.add(keys::hide(action, &self.connection.keys())?, png.as_deref())?
        } else {
            shot.inspect(|shot| screenshot::discard(shot));
            false
        };

        if is_recorded {
            self.send(Effort::Brief).await.unwrap_or_else(mention);
        } else {
            output::note(format!("{NOT_RECORDING}, so nothing was recorded"));
        }
        Ok(())
    }

    /// Whatever becomes of the record, the command runs, and ends this process as it ended itself.
    async fn exec(&self, command: &[OsString]) -> Result<()> {
        if self.spool.read().is_ok_and(|state| state.active().is_none()) {
            exec::become_command(command);
        }
        let outcome = exec::run(command).await?;

        match self.add_outcome(command, &outcome) {
            Ok(true) => match self.send(Effort::Brief).await {
                // Standard error is the command's, and an absent server needs nobody's attention.
                Ok(()) | Err(SendError::Away(_)) => {}
                Err(setback) => mention(setback),
            },
            Ok(false) => {
                output::note("the recording was stopped while the command ran, so it was not recorded")
            }
            Err(error) => output::note(format!("the command was not recorded: {error:#}")),
        }
        outcome.imitate()
    }

    fn add_outcome(&self, command: &[OsString], outcome: &exec::Outcome) -> Result<bool> {
        let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
        let action = Action {
            cmd: "exec".to_owned(),
            args: Some(to_raw_value(&serde_json::json!({ "command": words }))?),
            result: Some(to_raw_value(outcome)?),
            ..Action::default()
        };
        self.spool.add(keys::hide(action, &self.connection.keys())?, None)
    }

    async fn status(&self) -> Result<()> {
        let sent = self.send(Effort::Full).await;
        let state = self.spool.read()?;

        if state.active().is_none() {
            output::line(NOT_RECORDING)?;
        }
        for recording in &state.recordings {
            output::line(format!(
                "{} {}: {}, {} waiting, started {}",
                if recording.is_active() { "active" } else { "stopped" },
                recording.session_id,
                counted(recording.written.count, "action"),
                recording.written.count.saturating_sub(recording.sent.count),
                recording.dates.started_at.as_deref().unwrap_or_default(),
            ))?;
        }
        fail_if_refused(sent)
    }

    async fn stop(&self) -> Result<()> {
        let stopped = self.spool.stop()?;
        let sent = self.send(Effort::Full).await;

        output::line(stopped.context(NOT_RECORDING)?.summary_path().to_string_lossy())?;
        fail_if_refused(sent)
    }

    async fn send(&self, effort: Effort) -> Result<(), SendError> {
        send::all(&self.spool, &self.connection, effort).await
    }
}

/// The action is safe in the spool, and an agent that was told of a failure would record it again.
fn mention(setback: SendError) {
    output::note(setback.to_string());
}

fn fail_if_refused(sent: Result<(), SendError>) -> Result<()> {
    match sent {
        Err(away @ SendError::Away(_)) => mention(away),
        other => other?,
    }
    Ok(())
}

fn json(text: &str) -> Result<Box<RawValue>, serde_json::Error> {
    serde_json::from_str(&turnlog_core::json::mend_surrogates(text))
}
