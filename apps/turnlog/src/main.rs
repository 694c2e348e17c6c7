//! The `turnlog` command: the services, and a client for them.

mod admin;
mod agents;
mod archive;
mod audit;
mod budgets;
mod changes;
mod completions;
mod dev;
mod help;
mod keys;
mod notes;
mod quotas;
mod retention;
mod runs;
mod scripted_model;
mod secrets;
mod serve;
mod sessions;
mod sign_in;
mod stats;
mod tenants;
mod usage;
mod users;
mod webhooks;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use turnlog_command_line::output;
use turnlog_terminal::Interrupted;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  turnlog dev
  turnlog run 'Why does the build fail?' --base-url http://127.0.0.1:8080/v1 --model qwen3
  turnlog chat --agent coder
  opencode run --format json 'fix the build' | turnlog import -
  turnlog sessions list
  turnlog tail SESSION
  turnlog export SESSION --format markdown

Commands talk to TURNLOG_URL with TURNLOG_API_KEY, or else to the server of `turnlog dev`.";

/// A self-hosted, multi-tenant backend for AI-agent sessions.
#[derive(Parser)]
#[command(name = "turnlog", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Dev(dev::Dev),
    Serve(serve::Serve),
    Chat(turnlog_terminal::Chat),
    Run(turnlog_terminal::Run),
    Tasks(turnlog_terminal::Tasks),
    Import(turnlog_capture::Import),
    Export(Box<turnlog_capture::Export>),
    Tail(turnlog_terminal::Tail),
    Record(turnlog_capture::Record),
    Sessions(sessions::Sessions),
    Runs(runs::Runs),
    Changes(changes::Changes),
    Webhooks(webhooks::Webhooks),
    Stats(stats::Stats),
    Usage(usage::Usage),
    Budgets(budgets::Budgets),
    Users(users::Users),
    Agents(agents::Agents),
    Secrets(secrets::Secrets),
    Notes(notes::Notes),
    Retention(retention::Retention),
    Keys(keys::Keys),
    SignIn(sign_in::SignIn),
    Audit(audit::Audit),
    Tenants(tenants::Tenants),
    Quotas(quotas::Quotas),
    Admin(admin::Admin),
    Bridge(turnlog_bridges::Bridge),
    Completions(completions::Completions),
}

impl Command {
    async fn run(self) -> Result<()> {
        match self {
            Command::Dev(command) => command.run().await,
            Command::Serve(command) => command.run().await,
            Command::Chat(command) => command.run().await,
            Command::Run(command) => command.run().await,
            Command::Tasks(command) => command.run().await,
            Command::Import(command) => command.run().await,
            Command::Export(command) => command.run().await,
            Command::Tail(command) => command.run().await,
            Command::Record(command) => command.run().await,
            Command::Sessions(command) => command.run().await,
            Command::Runs(command) => command.run().await,
            Command::Changes(command) => command.run().await,
            Command::Webhooks(command) => command.run().await,
            Command::Stats(command) => command.run().await,
            Command::Usage(command) => command.run().await,
            Command::Budgets(command) => command.run().await,
            Command::Users(command) => command.run().await,
            Command::Agents(command) => command.run().await,
            Command::Secrets(command) => command.run().await,
            Command::Notes(command) => command.run().await,
            Command::Retention(command) => command.run().await,
            Command::Keys(command) => command.run().await,
            Command::SignIn(command) => command.run().await,
            Command::Audit(command) => command.run().await,
            Command::Tenants(command) => command.run().await,
            Command::Quotas(command) => command.run().await,
            Command::Admin(command) => command.run().await,
            Command::Bridge(command) => command.run().await,
            Command::Completions(command) => command.run(),
        }
    }
}

/// Every command, with its options and its help.
fn command_line() -> clap::Command {
    help::hand_down_examples(Cli::command())
}

fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&command_line().get_matches()).unwrap_or_else(|error| error.exit());

    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<output::Closed>() => ExitCode::SUCCESS,
        Err(error) if error.is::<Interrupted>() => {
            output::note("Interrupted.");
            ExitCode::from(Interrupted::EXIT_CODE)
        }
        Err(error) => {
            output::note(format!("error: {}", output::explain(error)));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(command.run());

    // A read of standard input cannot be canceled, and dropping the runtime would wait for it.
    runtime.shutdown_background();
    result
}
