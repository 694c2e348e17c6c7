//! `turnlog bridge`: another program does an agent's work, through `WorkerService`.
//!
//! Each backend keeps its own history, so it is sent only the new turn. What it says is translated by the
//! same adapters that import it.

mod claude_code;
mod continuation;
mod opencode;
mod prompt;
mod stop;
mod turn;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use turnlog_client::v1::ClaimRunRequest;
use turnlog_client::{Client, Job};
use turnlog_command_line::connection::Connection;
use turnlog_command_line::{output, shutdown};

use self::stop::Stop;
use self::turn::BridgedRun;

const CLAIM_WAIT_MS: u32 = 30_000;
/// How long the active runs get to stop and release their leases at shutdown.
const DRAIN: Duration = Duration::from_secs(15);

const EXAMPLES: &str = "\
Examples:
  turnlog bridge opencode --opencode-url http://127.0.0.1:4096 --agent coder
  turnlog bridge claude-code --agent reviewer -- --allowedTools Read";

/// Let opencode or Claude Code answer the messages that are sent to an agent
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Bridge {
    #[command(subcommand)]
    backend: Backend,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand)]
enum Backend {
    Opencode(opencode::Opencode),
    ClaudeCode(claude_code::ClaudeCode),
}

/// Which runs a bridge takes.
#[derive(Args)]
struct Claims {
    /// The agent whose runs to take, which is registered if it is new
    #[arg(long, value_name = "NAME")]
    agent: String,

    /// How many runs to work on at once
    #[arg(long, default_value = "8", value_name = "COUNT")]
    max_runs: NonZeroUsize,

    /// How soon another bridge may take a run over if this one dies [default: the server's]
    #[arg(long, value_name = "MS")]
    lease_ms: Option<NonZeroU32>,
}

impl Bridge {
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let (client, draining) = (self.connection.client()?, shutdown::on_signal());
        self.backend.check().await?;

        let mut runs = JoinSet::new();
        let claiming = claim_runs(&client, Arc::new(self.backend), &mut runs, &draining);
        let outcome = draining.run_until_cancelled(claiming).await;

        draining.cancel();
        tokio::time::timeout(DRAIN, runs.join_all()).await.ok();
        outcome.unwrap_or(Ok(()))
    }
}

/// Takes runs until the server refuses to give any.
async fn claim_runs(
    client: &Client,
    backend: Arc<Backend>,
    runs: &mut JoinSet<()>,
    draining: &CancellationToken,
) -> Result<()> {
    let (name, Claims { agent, max_runs, lease_ms }) = (backend.name(), backend.claims());
    let mut request = ClaimRunRequest {
        agent: agent.clone(),
        holder: format!("{name} bridge, process {}", std::process::id()),
        wait_ms: 0,
        lease_period_ms: lease_ms.map_or(0, NonZeroU32::get),
    };

    // The first claim does not wait, and so tells at once of a wrong address, key or agent.
    let mut claimed = client.claim(request.clone()).await?;
    output::note(format!("{name} answers for the agent {agent}"));
    request.wait_ms = CLAIM_WAIT_MS;

    let mut sessions = SessionLocks::default();
    loop {
        if let Some(job) = claimed {
            let lock = sessions.of(&job.claimed().session_id);
            runs.spawn(work(backend.clone(), job, lock, draining.clone()));
        }
        while runs.try_join_next().is_some() {}
        if runs.len() >= max_runs.get() {
            runs.join_next().await;
        }

        claimed = match client.claim(request.clone()).await {
            Err(error) if error.is_transient() => {
                tokio::time::sleep(error.retry_after().unwrap_or_default()).await;
                None
            }
            other => other?,
        };
    }
}

async fn work(backend: Arc<Backend>, job: Job, session: Arc<Mutex<()>>, draining: CancellationToken) {
    let _alone = session.lock().await;
    let label = format!("session {}, run {}", job.claimed().session_id, job.run().run_id);
    let mut turn = BridgedRun::new(job, backend.name(), draining);

    let outcome = backend.answer(&mut turn).await;
    match &outcome {
        Ok(()) => output::note(format!("{label}: ended")),
        Err(stop) => output::note(format!("{label}: {stop}")),
    }
    if let Err(stop) = turn.put_down(outcome).await {
        output::note(format!("{label}: {stop}"));
    }
}

impl Backend {
    fn name(&self) -> &'static str {
        match self {
            Backend::Opencode(_) => "opencode",
            Backend::ClaudeCode(_) => "claude-code",
        }
    }

    fn claims(&self) -> &Claims {
        match self {
            Backend::Opencode(backend) => &backend.claims,
            Backend::ClaudeCode(backend) => &backend.claims,
        }
    }

    /// A bridge that cannot reach its backend must not take runs only to fail them.
    async fn check(&self) -> Result<()> {
        match self {
            Backend::Opencode(backend) => backend.check().await,
            Backend::ClaudeCode(backend) => backend.check().await,
        }
    }

    async fn answer(&self, turn: &mut BridgedRun) -> Result<(), Stop> {
        turn.load().await?;
        match self {
            Backend::Opencode(backend) => backend.answer(turn).await,
            Backend::ClaudeCode(backend) => backend.answer(turn).await,
        }
    }
}

/// One run at a time per session: an interrupting message starts its run while the backend is still stopping the previous one.
#[derive(Default)]
struct SessionLocks(BTreeMap<String, Weak<Mutex<()>>>);

impl SessionLocks {
    fn of(&mut self, session_id: &str) -> Arc<Mutex<()>> {
        self.0.retain(|_, lock| lock.strong_count() > 0);
        let lock = self.0.get(session_id).and_then(Weak::upgrade).unwrap_or_default();
        self.0.insert(session_id.to_owned(), Arc::downgrade(&lock));
        lock
    }
}
