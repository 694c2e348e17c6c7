//! `turnlog run`: one turn of an agent.

use std::io;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use turnlog_client::v1::RunCompleted;
use turnlog_command_line::display::text::{joined, word};
use turnlog_command_line::output;

use crate::turn::{Conversation, Options, ended_short};

const EXAMPLES: &str = "\
Examples:
  turnlog run 'Why does the build fail?' --base-url http://127.0.0.1:8080/v1 --model qwen3
  turnlog run 'Fix it' --session SESSION --yes
  git diff | turnlog run - --agent reviewer --read-only > review.md";

/// Send a message to an agent, and stream its turn
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// The message, or `-` to read it from standard input
    prompt: String,

    /// Print each event of the run as a line of proto3 JSON, in place of the answer
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    options: Options,
}

impl Run {
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let prompt = match self.prompt.as_str() {
            "-" => io::read_to_string(io::stdin()).context("cannot read the message from standard input")?,
            _ => self.prompt,
        };
        ensure!(!prompt.trim().is_empty(), "the message is empty");

        let mut conversation = Conversation::open(&self.options).await?;
        conversation.prints_events = self.json;
        let outcome = conversation.turn(&prompt).await;

        let written = if self.json { Ok(()) } else { outcome.print_answer() };
        judge(outcome.ending?).and(written)
    }
}

/// Fails if the run ended short of its task, and else passes on any remark that it made.
pub fn judge(completed: RunCompleted) -> Result<()> {
    if ended_short(&completed) {
        let status = completed.task_status();
        bail!(joined(": ", [word(status.as_str_name()).to_uppercase(), completed.reason]));
    }

    if !completed.reason.is_empty() {
        output::note(format!("note: {}", completed.reason));
    }
    Ok(())
}
