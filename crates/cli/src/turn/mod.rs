//! Talking to an agent from a terminal, a turn at a time: send a message, show its run, do what the run asks of
//! the client, and cancel it on Ctrl-C.

mod agent;
mod answer;
mod attendant;
mod follow;
mod options;
mod screen;
mod terminal;
mod tools;
mod unclaimed;

use std::time::Duration;

use anyhow::{Result, anyhow};
use backon::{ExponentialBuilder, Retryable};
use sha2::{Digest, Sha256};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tonic::{Response, Status};
use turnlog_client::v1::{AgentMode, Part, RunCompleted, RunOptions, SendMessageRequest};
use turnlog_client::{Client, Error};
use turnlog_prompt::Redactor;
use uuid::Uuid;

use self::attendant::Attendant;
use self::follow::Turn;
pub use self::options::Options;
use self::tools::Tools;
use crate::output;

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

/// One session with one agent.
pub struct Conversation {
    pub session_id: String,
    /// What each message changes of the agent.
    pub run_options: RunOptions,
    /// Print each event on standard output as JSON, and show no transcript.
    pub prints_events: bool,
    agent: String,
    client: Client,
    redactor: Redactor,
    attendant: Attendant,
    stop_signals: [Signal; 3],
}

impl Conversation {
    /// Finds or makes the agent. From here on, Ctrl-C stops a turn and not the process.
    pub async fn open(options: &Options) -> Result<Conversation> {
        let client = options.connection.client()?;
        let folder = options.folder()?;
        let agent = options.agent.resolve(&client, options.session.as_deref()).await?;
        let spec = agent.spec.unwrap_or_default();

        let redactor = Redactor::new(options.keys());
        let tools = Tools::open(options, &spec, &folder)?;
        let run_options = options.for_run(&spec, &folder, tools.stand_ins(&spec));

        let session_id = options.session.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
        output::note(format!("Session {session_id}"));

        Ok(Conversation {
            attendant: Attendant::new(
                client.clone(),
                session_id.clone(),
                tools,
                redactor.clone(),
                options.yes,
            ),
            stop_signals: [
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
                signal(SignalKind::hangup())?,
            ],
            agent: agent.name,
            prints_events: false,
            session_id,
            run_options,
            client,
            redactor,
        })
    }

    /// Whether the agent's tools may change anything.
    pub fn has_effects(&self) -> bool {
        !matches!(self.run_options.mode(), AgentMode::ReadOnly | AgentMode::DryRun)
    }

    /// How many calls have been denied so far because there is no terminal to ask in.
    pub fn unasked_count(&self) -> u64 {
        self.attendant.unasked_count.get()
    }

    /// Sends a message, and sees its run through.
    pub async fn turn(&mut self, text: &str) -> Outcome {
        let mut turn = Turn::new(&self.client, self.message(text), self.prints_events);

        let followed = tokio::select! {
            followed = turn.follow(Some(&self.attendant)) => followed,
            () = any_of(&mut self.stop_signals) => Err(Interrupted.into()),
        };
        let error = match followed {
            Ok(ending) => return turn.finish(ending),
            Err(error) => error,
        };

        // Left alone, the run would wait for a client that has gone, and keep its session busy.
        let stopped = tokio::select! {
            stopped = turn.stop(error.to_string()) => stopped,
            () = tokio::time::sleep(STOP_TIMEOUT) => Err(anyhow!("the server does not answer")),
            () = any_of(&mut self.stop_signals) => Err(Interrupted.into()),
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
            agent: self.agent.clone(),
            key: Uuid::new_v4().to_string(),
            options: Some(self.run_options.clone()),
            ..Default::default()
        }
    }
}

async fn any_of([interrupt, terminate, hangup]: &mut [Signal; 3]) {
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
        _ = hangup.recv() => {}
    }
}

/// Makes a call that is safe to repeat, for as long as the server is unavailable: a run outlasts a restart of
/// the services, and so must its client.
async fn insist<T, Call>(call: impl Fn() -> Call) -> Result<T, Error>
where
    Call: Future<Output = Result<Response<T>, Status>>,
{
    let attempt = || async { Ok(call().await?.into_inner()) };
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(Duration::from_secs(2))
        .without_max_times();

    let mut has_told = false;
    let tell = |error: &Error, _| {
        if !std::mem::replace(&mut has_told, true) {
            output::note(format!("Waiting for the server: {error}"));
        }
    };
    attempt.retry(pauses).when(Error::is_unavailable).notify(tell).await
}

/// A few characters that tell `content` from any other.
fn fingerprint(content: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(content)[..6])
}
