//! The agent-runner: claims runs, and drives the model and the tools.
//!
//! The loop in `drive` keeps no state of its own. It folds the log into a `turn`, asks `next` for a step, and
//! carries that out. Both of those are pure, so any runner can take up a run wherever another has left it. A
//! sub-agent is the same loop, in a scope of the run.

mod agent;
mod ask;
mod claims;
pub mod client;
mod credentials;
mod delegate;
mod drive;
mod failure;
mod gen_ai;
mod http_tool;
mod identity;
mod limits;
mod log;
pub mod mcp;
mod meter;
mod next;
mod notes;
mod oauth;
mod offer;
mod quote;
mod recorder;
mod repetition;
mod retry;
mod run;
mod sink;
mod system_prompt;
mod title;
mod toolbox;
mod turn;
mod webhooks;
mod workspaces;

use std::path::PathBuf;

use anyhow::Context;
use futures::FutureExt;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use turnlog_access::IdentityKey;
use turnlog_core::WorkerPool;
use turnlog_egress::Rule;
use turnlog_host::Host;
use turnlog_host::server::Api;
use turnlog_journal::Journal;
use turnlog_quotas::{Budgets, MemoryBudget};
use turnlog_tools::{NoSandbox, Sandbox, SandboxLimits};

use crate::workspaces::{Workspaces, erase};

/// The settings of a runner, each a flag and a variable.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "runner")]
pub struct Settings {
    /// Where the agent-runner keeps a workspace for each session. Replicas must share it [default: workspaces,
    /// in the data folder or else the current one]
    #[arg(long, env = "TURNLOG_WORKSPACE_DIR", value_name = "DIR")]
    pub workspace_dir: Option<PathBuf>,

    /// The most that one session's workspace may take on disk
    #[arg(long, env = "TURNLOG_WORKSPACE_MIB", default_value_t = 1_024, value_name = "MIB")]
    pub workspace_mib: u32,

    /// The bubblewrap program, which makes the sandbox for agents' file and command tools
    #[arg(long, env = "TURNLOG_BUBBLEWRAP", default_value = "bwrap", value_name = "PATH")]
    pub bubblewrap: PathBuf,

    /// The most runs that an agent-runner works on at once. One tenant alone gets nine tenths of them
    #[arg(long, env = "TURNLOG_MAX_RUNS", default_value_t = 1_200, value_name = "COUNT")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub max_runs: u16,

    /// Put prompts, answers and tools' arguments and results in spans, with tenants' secrets redacted
    #[arg(long, env = "TURNLOG_TRACE_CONTENT")]
    pub trace_content: bool,
}

/// The name of the workspaces' folder, where none is given.
pub const WORKSPACE_DIR: &str = "workspaces";

/// What the runs of a process share.
pub(crate) struct Runner {
    host: Host,
    journal: Journal,
    memory: MemoryBudget,
    http: reqwest::Client,
    /// `http` enforces this for host names but not for IP addresses, so pass each URL to `admit` first.
    egress: Rule,
    sandbox: Result<Sandbox, NoSandbox>,
    workspaces: Workspaces,
    traces_content: bool,
    budgets: Budgets,
    identity_key: Option<IdentityKey>,
}

/// Starts to claim runs. The runner has no API of its own.
pub async fn start(host: &Host, journal: &Journal, settings: &Settings) -> anyhow::Result<Api> {
    allow_open_files();
    let sandbox = Sandbox::probe(&settings.bubblewrap, SandboxLimits::default()).await;
    if let Err(cause) = &sandbox {
        tracing::warn!(%cause, "the file and command tools are off on this runner");
    }

    let egress = host.settings.egress_allow.clone().unwrap_or_default();
    let runner = Runner {
        host: host.clone(),
        journal: journal.clone(),
        memory: host.settings.sizes.memory_budget(),
        http: egress.client().build().context("cannot make the client for model servers")?,
        budgets: Budgets::new(host.store.clone()),
        identity_key: IdentityKey::of(host),
        egress,
        sandbox,
        workspaces: Workspaces {
            root: settings.workspace_dir.clone().unwrap_or_else(|| WORKSPACE_DIR.into()),
            max_bytes: u64::from(settings.workspace_mib) << 20,
        },
        traces_content: settings.trace_content,
    };
    if runner.identity_key.is_none() {
        tracing::warn!("tools are not told who is calling, since TURNLOG_SECRET_KEY is not set");
    }
    let claimer = journal.claimer(WorkerPool::Runner, &holder(), 0).await?;

    host.spawn(runner.workspaces.clone().watch_volume());
    host.spawn(webhooks::run(host.clone(), runner.http.clone(), runner.egress.clone()));
    host.spawn(erase::sweep(host.clone(), runner.workspaces.clone()));
    let claiming = claims::claim(runner.into(), claimer, settings.max_runs);
    host.spawn_draining(host.draining.clone().run_until_cancelled_owned(claiming).map(drop));
    Ok(Api::default())
}

/// Each streaming run holds a connection, and many systems start a process with room for only 1,024.
fn allow_open_files() {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
}

/// How people know this process among the holders of leases.
fn holder() -> String {
    let machine = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("agent-runner {} {}", std::process::id(), machine).trim_end().to_owned()
}
