//! Talking to an agent from a terminal, a turn at a time: send a message, show its run, do what the run asks of
//! the client, and cancel it on Ctrl-C.

mod agent;
mod answer;
mod attendant;
mod cost;
mod folder;
mod follow;
mod live_output;
mod opening;
mod options;
mod retry;
mod screen;
mod server;
mod signals;
mod tools;
mod unclaimed;
mod undo;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};
use turnlog_client::Client;
use turnlog_client::v1::{
    Agent, AgentMode, CompactRequest, Part, RunCompleted, RunOptions, SendMessageRequest, TaskStatus,
};
use turnlog_command_line::output;
use turnlog_core::printable;
use turnlog_redact::Redactor;
use uuid::Uuid;

use self::attendant::Attendant;
use self::follow::FollowedRun;
use self::opening::{Opening, Running};
pub use self::options::Options;
pub use self::retry::with_retries;
pub use self::server::ServerChange;
pub use self::signals::{Signals, StopSignal};
use self::tools::{INSTRUCTIONS_FILE, Tools};

/// How long a turn that is being stopped waits to hear that its run has.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);

/// The person stopped the command.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

impl Interrupted {
    /// What a shell reports of a program that Ctrl-C has ended.
    pub const EXIT_CODE: u8 = 130;
}

/// What came of a message.
pub struct Outcome {
    /// The agent's last words, which are partial if the run did not complete.
    pub answer: String,
    /// All of its words, those beside its calls included.
    pub said: String,
    /// How the run completed, or why it did not.
    pub ending: Result<RunCompleted>,
}

impl Outcome {
    /// Gives a pipe the answer, now that it is final: what streamed might yet have been taken back. A terminal
    /// has it already, and a run that ended short of its task has none.
    pub fn print_answer(&self) -> Result<()> {
        let is_shown = io::stdout().is_terminal() && io::stderr().is_terminal();
        let has_succeeded = self.ending.as_ref().is_ok_and(|completed| !ended_short(completed));
        match printable(&self.answer).trim_end() {
            answer if is_shown || !has_succeeded || answer.is_empty() => Ok(()),
            answer => output::line(answer),
        }
    }
}

/// Whether a run completed short of its task.
pub fn ended_short(completed: &RunCompleted) -> bool {
    matches!(completed.task_status(), TaskStatus::Blocked | TaskStatus::Failed)
}

/// One session, and the agent that answers in it.
pub struct Conversation {
    pub session_id: String,
    /// What each message changes of the agent.
    pub run_options: RunOptions,
    /// Print each event on standard output as JSON, and show no transcript.
    pub prints_events: bool,
    pub client: Client,
    pub redactor: Redactor,
    agent: Agent,
    attendant: Attendant,
    signals: Signals,
}

impl Conversation {
    /// Finds or makes the agent. From here on, Ctrl-C stops a turn and not the process.
    pub async fn open(options: &Options) -> Result<Conversation> {
        let client = options.connection.client()?;
        let folder = options.folder()?;
        let session_id = options.session(&client, &folder).await?;
        let agent = options.agent.resolve(&client, session_id.as_deref()).await?;

        let session_id = session_id.unwrap_or_else(|| Uuid::new_v4().to_string());
        let of_sub_agents = agent::client_tools_below(&client, &agent).await?;
        let conversation = Conversation::new(options, &folder, client, session_id, agent, &of_sub_agents)?;
        output::note(format!("Session {}", conversation.session_id));
        Ok(conversation)
    }

    /// The same session with another agent, which becomes the session's with the next message.
    pub async fn with_agent(&self, options: &Options, agent: Agent) -> Result<Conversation> {
        let (client, session_id) = (self.client.clone(), self.session_id.clone());
        let of_sub_agents = agent::client_tools_below(&client, &agent).await?;
        let changed =
            Conversation::new(options, &options.folder()?, client, session_id, agent, &of_sub_agents)?;
        changed.attendant.always_allowed.replace(self.attendant.always_allowed.borrow().clone());
        Ok(changed)
    }

    fn new(
        options: &Options,
        folder: &Path,
        client: Client,
        session_id: String,
        agent: Agent,
        of_sub_agents: &[String],
    ) -> Result<Conversation> {
        let spec = agent.spec.clone().unwrap_or_default();
        let redactor = Redactor::new(options.keys());
        let tools = Tools::open(options, &spec, of_sub_agents, folder)?;

        Ok(Conversation {
            run_options: options.for_run(&spec, &tools.folder, tools.stand_ins(&spec)),
            attendant: Attendant::new(
                client.clone(),
                session_id.clone(),
                tools,
                redactor.clone(),
                options.yes,
            ),
            signals: Signals::listen()?,
            prints_events: false,
            agent,
            session_id,
            client,
            redactor,
        })
    }

    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// Whether the agent's tools may change anything.
    pub fn has_effects(&self) -> bool {
        !matches!(self.run_options.mode(), AgentMode::ReadOnly | AgentMode::DryRun)
    }

    /// How many calls have been denied so far because there is no terminal to ask in.
    pub fn unasked_count(&self) -> u64 {
        self.attendant.unasked_count.get()
    }

    /// Keeps the signals that have come since the last turn from stopping the next.
    pub fn forget_signals(&mut self) {
        self.signals.take();
    }

    /// Sends a message, and sees its run through.
    pub async fn turn(&mut self, text: &str) -> Outcome {
        self.read_instructions();
        let outcome = self.see_through(Opening::Message(self.message(text).into())).await;
        if io::stderr().is_terminal() && !self.prints_events && outcome.ending.is_ok() {
            self.tell_cost().await;
        }
        outcome
    }

    /// They are read for each turn, since the last may have changed them.
    fn read_instructions(&mut self) {
        let instructions = self.attendant.tools.instructions().unwrap_or_else(|error| {
            output::note(format!("note: the agent is not given {INSTRUCTIONS_FILE}: {error:#}"));
            None
        });
        if instructions.is_some() && self.run_options.instructions.is_empty() {
            output::note(format!("The agent is given {INSTRUCTIONS_FILE}."));
        }
        self.run_options.instructions = instructions.unwrap_or_default();
    }

    /// Has the agent summarize the history.
    pub async fn compact(&mut self) -> Outcome {
        let (session_id, agent) = (self.session_id.clone(), self.agent.name.clone());
        let request = CompactRequest { session_id, agent, idempotency_key: Uuid::new_v4().to_string() };
        self.see_through(Opening::Compaction(request)).await
    }

    /// Shows the run that is under way, if one is, from its beginning, and sees it through.
    pub async fn take_up(&mut self) -> Result<Option<Outcome>> {
        match Running::find(&self.client, &self.session_id, &self.run_options.workspace).await? {
            Some(run) => Ok(Some(self.see_through(Opening::Running(run)).await)),
            None => Ok(None),
        }
    }

    async fn see_through(&mut self, opening: Opening) -> Outcome {
        let is_own = !matches!(opening, Opening::Running(_));
        let mut turn = FollowedRun::new(&self.client, opening, self.prints_events);

        let (followed, is_ctrl_c) = tokio::select! {
            followed = turn.follow(Some(&self.attendant)) => (followed, false),
            stop = self.signals.next() => (Err(Interrupted.into()), stop == StopSignal::Interrupt),
        };
        let error = match followed {
            Ok(ending) => return turn.finish(ending),
            // To close a window on somebody else's run must not stop it.
            Err(error) if !is_own && !is_ctrl_c => return turn.finish(Err(error)),
            Err(error) => error,
        };

        // Left alone, the run would wait for a client that has gone, and keep its session busy.
        let stopped = tokio::select! {
            stopped = turn.stop(error.to_string()) => stopped,
            () = tokio::time::sleep(STOP_TIMEOUT) => Err(anyhow!("the server does not answer")),
            _ = self.signals.next() => Err(Interrupted.into()),
        };
        let outcome = turn.finish(Err(error));
        if stopped.is_err() {
            output::note(format!(
                "The run may go on. To stop it: turnlog sessions cancel {}",
                self.session_id
            ));
        }
        outcome
    }

    fn message(&self, text: &str) -> SendMessageRequest {
        SendMessageRequest {
            session_id: self.session_id.clone(),
            parts: vec![Part::text("", self.redactor.redact(text))],
            agent: self.agent.name.clone(),
            idempotency_key: Uuid::new_v4().to_string(),
            options: Some(self.run_options.clone()),
            ..Default::default()
        }
    }
}

/// A short hash of `content`.
fn fingerprint(content: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(content)[..6])
}
