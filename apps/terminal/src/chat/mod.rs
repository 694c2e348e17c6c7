//! `turnlog chat`: a conversation with an agent, at a terminal or from a pipe.

mod agent;
mod command;
mod context;
mod editor;
mod input;
mod paste;
mod recap;
mod save;

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use clap::Args;
use turnlog_client::v1::{AgentSpec, Session};
use turnlog_command_line::display::text::counted;
use turnlog_command_line::output;

use self::command::{Command, TypedLine};
use self::editor::Typed;
use self::input::Input;
use crate::run;
use crate::turn::{Conversation, Interrupted, Options, Outcome, Signals, StopSignal};

const EXAMPLES: &str = "\
Examples:
  turnlog chat --base-url http://127.0.0.1:8080/v1 --model qwen3
  turnlog chat --agent coder --system 'Answer in French.'
  turnlog chat --continue
  printf 'Hello\\n/save hello.md\\n' | turnlog chat --agent coder

In the chat, /? lists the commands.";

/// Talk to an agent, a message at a time
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Chat {
    /// The system prompt, in place of the agent's, for this chat alone
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,

    #[command(flatten)]
    options: Options,
}

/// A chat that is going on.
struct Talk {
    options: Options,
    conversation: Conversation,
    input: Input,
    failure_count: u64,
}

impl Chat {
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let mut signals = Signals::listen()?;
        let conversation = unless_stopped(&mut signals, Conversation::open(&self.options)).await?;
        let input = Input::open(conversation.redactor.clone())?;

        let mut talk = Talk { options: self.options, conversation, input, failure_count: 0 };
        talk.set_options(self.system);
        if talk.input.is_terminal() {
            output::note(format!("{} /? lists the commands.", talk.introduction()));
        }

        let taken_up = talk.take_up(&mut signals).await;
        talk.report(taken_up, &mut signals)?;
        talk.converse(&mut signals).await?;

        // A person has seen each failure, but a script has only the exit status.
        let is_sound = talk.input.is_terminal() || talk.failure_count == 0;
        ensure!(is_sound, "the chat had {}", counted(talk.failure_count, "failure"));
        Ok(())
    }
}

impl Talk {
    async fn converse(&mut self, signals: &mut Signals) -> Result<()> {
        loop {
            let text = match self.input.read(signals).await? {
                Typed::Text(text) => text,
                Typed::Dropped => continue,
                Typed::End => return Ok(()),
            };
            self.conversation.forget_signals();

            let done = match command::parse(&text) {
                Ok(TypedLine::Message) => self.say(&text).await.map(ControlFlow::Continue),
                Ok(TypedLine::Command(command)) => self.obey(command, signals).await,
                Err(error) => Err(error),
            };
            match done {
                Ok(ControlFlow::Break(())) => return Ok(()),
                done => self.report(done.map(drop), signals)?,
            }
        }
    }

    async fn obey(&mut self, command: Command, signals: &mut Signals) -> Result<ControlFlow<()>> {
        match command {
            Command::Quit => return Ok(ControlFlow::Break(())),
            Command::Help => output::write(command::help()),
            Command::Lines(first) => match self.input.read_lines(first, signals).await? {
                Some(text) => self.say(&text).await,
                None => Ok(()),
            },
            Command::Compact => self.compact(signals).await,
            Command::New => unless_stopped(signals, self.clear()).await,
            Command::Undo => unless_stopped(signals, self.conversation.undo()).await,
            Command::Cost => {
                let cost = unless_stopped(signals, self.conversation.cost()).await?;
                output::line(cost.as_deref().unwrap_or("No tokens have been reported."))
            }
            Command::Context => unless_stopped(signals, self.show_request()).await,
            Command::Save(name) => unless_stopped(signals, self.save(name.as_deref())).await,
            Command::Agent(change) => unless_stopped(signals, self.change_agent(change)).await,
            Command::Server(change) => unless_stopped(signals, self.change_server(change)).await,
        }
        .map(ControlFlow::Continue)
    }

    async fn say(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        conclude(self.conversation.turn(text).await)
    }

    async fn compact(&mut self, signals: &mut Signals) -> Result<()> {
        if unless_stopped(signals, self.session()).await?.is_none() {
            output::note("There is nothing to compact.");
            return Ok(());
        }
        conclude(self.conversation.compact().await)
    }

    /// Shows where a session that already exists has got to, and follows it until it is idle.
    async fn take_up(&mut self, signals: &mut Signals) -> Result<()> {
        if !self.options.may_resume() || unless_stopped(signals, self.session()).await?.is_none() {
            return Ok(());
        }
        if self.input.is_terminal() {
            let recap = recap::last_turns(&self.conversation.client, &self.conversation.session_id);
            output::progress(unless_stopped(signals, recap).await?);
        }

        while let Some(outcome) = self.conversation.take_up().await? {
            conclude(outcome)?;
        }
        Ok(())
    }

    /// Tells how a message or a command went wrong, if it did. An error ends the chat.
    fn report(&mut self, done: Result<()>, signals: &mut Signals) -> Result<()> {
        ensure!(signals.take() != Some(StopSignal::Leave), Interrupted);

        match done {
            Ok(()) => {}
            Err(error) if error.is::<output::Closed>() => return Err(error),
            Err(error) if error.is::<Left>() => return Err(Interrupted.into()),
            Err(error) if error.is::<Interrupted>() && self.input.is_script() => return Err(error),
            Err(error) if error.is::<Interrupted>() => output::note("(interrupted)"),
            Err(error) => {
                self.failure_count += 1;
                output::note(format!("error: {}", output::explain(error)));
            }
        }
        Ok(())
    }

    /// The session, which its first message creates.
    async fn session(&self) -> Result<Option<Session>> {
        Ok(self.conversation.client.find_session(&self.conversation.session_id).await?)
    }

    fn spec(&self) -> AgentSpec {
        self.conversation.agent().spec.clone().unwrap_or_default()
    }

    /// A prompt that goes with each message changes the agent for nobody else.
    fn set_options(&mut self, system_prompt: Option<String>) {
        let redactor = &self.conversation.redactor;
        self.conversation.run_options.system_prompt = system_prompt.map(|text| redactor.redact(&text));
        self.conversation.run_options.forget_if_failed = true;
    }
}

fn conclude(outcome: Outcome) -> Result<()> {
    outcome.print_answer()?;
    run::judge(outcome.ending?)
}

/// The process was told to end.
#[derive(Debug, thiserror::Error)]
#[error("told to leave")]
struct Left;

/// Drops `work` at the first signal.
async fn unless_stopped<T>(signals: &mut Signals, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        done = work => done,
        stop = signals.next() => match stop {
            StopSignal::Interrupt => Err(Interrupted.into()),
            StopSignal::Leave => Err(anyhow::Error::from(Interrupted).context(Left)),
        },
    }
}
