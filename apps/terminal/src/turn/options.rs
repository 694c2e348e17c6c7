//! The options that all commands which talk to an agent share.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum, value_parser};
use turnlog_client::Client;
use turnlog_client::v1::{AgentMode, AgentSpec, ClientTool, RunOptions, ToolCalling};
use turnlog_command_line::connection::Connection;

use super::agent::{AgentChoice, is_dummy};
use super::folder::WorkspaceState;

#[derive(Args)]
pub struct Options {
    /// The session to go on with, or to create [default: a new one]
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,

    /// Go on with the session that last had a turn in the workspace
    #[arg(long = "continue", short, conflicts_with = "session")]
    continues: bool,

    /// The folder that file tools cannot leave, and in which commands start [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub(super) workspace: Option<PathBuf>,

    /// Write files and run commands without asking
    #[arg(long, short)]
    pub(super) yes: bool,

    /// Change nothing, and have the model carry on as if its calls had run
    #[arg(long, conflicts_with = "read_only")]
    dry_run: bool,

    /// Refuse every call that could change something
    #[arg(long)]
    read_only: bool,

    /// The most model requests in a turn [default: the agent's]
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    max_steps: Option<u32>,

    /// How the model calls tools [default: the agent's]
    #[arg(long, value_name = "WAY")]
    tool_calling: Option<Calling>,

    #[command(flatten)]
    pub(super) agent: AgentChoice,

    #[command(flatten)]
    pub(super) connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Calling {
    Auto,
    Native,
    Text,
}

impl Options {
    /// Whether the session may have turns already.
    pub fn may_resume(&self) -> bool {
        self.session.is_some() || self.continues
    }

    /// The session to go on with. One that is named may not exist yet.
    pub(super) async fn session(&self, client: &Client, folder: &Path) -> Result<Option<String>> {
        if !self.continues {
            return Ok(self.session.clone());
        }

        let last = WorkspaceState::at(folder)?.last_session();
        let last =
            last.with_context(|| format!("there is no session to continue in {}", folder.display()))?;
        ensure!(
            client.find_session(&last).await?.is_some(),
            "this folder's last session, {last}, is not on this server"
        );
        Ok(Some(last))
    }

    /// The workspace's canonical path.
    pub(super) fn folder(&self) -> Result<PathBuf> {
        let named = self.workspace.as_deref().unwrap_or(Path::new("."));
        let folder =
            named.canonicalize().with_context(|| format!("cannot open the workspace {}", named.display()))?;
        ensure!(folder.is_dir(), "the workspace {} is not a folder", named.display());
        Ok(folder)
    }

    /// Every key that this command could read.
    pub(super) fn keys(&self) -> Vec<String> {
        let in_environment = turnlog_tools::HIDDEN_VARIABLES.iter().filter_map(|name| env::var(name).ok());
        in_environment.filter(|key| !is_dummy(key)).chain(self.connection.keys()).collect()
    }

    pub(super) fn mode(&self, spec: &AgentSpec) -> AgentMode {
        match (self.read_only, self.dry_run) {
            (true, _) => AgentMode::ReadOnly,
            (_, true) => AgentMode::DryRun,
            _ => spec.mode(),
        }
    }

    pub(super) fn for_run(
        &self,
        spec: &AgentSpec,
        folder: &WorkspaceState,
        client_tools: Vec<ClientTool>,
    ) -> RunOptions {
        let tool_calling = match self.tool_calling {
            None => ToolCalling::Unspecified,
            Some(Calling::Auto) => ToolCalling::Auto,
            Some(Calling::Native) => ToolCalling::Native,
            Some(Calling::Text) => ToolCalling::Text,
        };

        RunOptions {
            mode: self.mode(spec).into(),
            max_steps: self.max_steps.unwrap_or_default(),
            tool_calling: tool_calling.into(),
            workspace: folder.name.clone(),
            client_tools,
            forget_if_unanswered: true,
            ..RunOptions::default()
        }
    }
}
