//! `turnlog agents`: making and looking at a tenant's agents.

mod file;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::{Agent, GetAgentRequest, ListAgentsRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::text::clip;
use turnlog_command_line::display::time;
use turnlog_command_line::output;

const DESCRIPTION_COLUMNS: usize = 50;

const EXAMPLES: &str = "\
Examples:
  turnlog agents apply examples/agents/local.toml
  turnlog agents list
  turnlog agents show local --version 1 > old.toml";

/// Make, list and show agents
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Agents {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Make an agent, or its next version, from a TOML file
    Apply {
        /// The file. The agent is named after it, unless it has a `name`
        file: PathBuf,
    },
    /// List the newest version of each agent
    List,
    /// Print an agent as the TOML that `apply` takes
    Show {
        /// The agent
        name: String,
        /// The version [default: the newest]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        version: Option<u32>,
    },
}

impl Agents {
    pub async fn run(self) -> Result<()> {
        let client = self.remote.connection.client()?;

        match self.action {
            Action::Apply { file } => apply(&client, &file, self.remote.json).await,
            Action::List => list(&client, self.remote.json).await,
            Action::Show { name, version } => {
                let request = GetAgentRequest { name, version: version.unwrap_or_default() };
                let agent = client.admin().get_agent(request).await?.into_inner().agent.unwrap_or_default();
                if self.remote.json { output::json(&agent) } else { output::write(file::write(&agent)?) }
            }
        }
    }
}

async fn apply(client: &Client, path: &Path, json: bool) -> Result<()> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let request = file::read(&text, &stem).with_context(|| path.display().to_string())?;

    let applied = client.admin().apply_agent(request).await?.into_inner();
    if json {
        return output::json(&applied);
    }
    let Agent { name, version, .. } = applied.agent.unwrap_or_default();
    output::note(format!(
        "{name} is {} version {version}.",
        if applied.changed { "now at" } else { "still at" }
    ));
    Ok(())
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let agents: Vec<Agent> = client.list_agents(ListAgentsRequest::default()).try_collect().await?;
    if agents.is_empty() {
        output::note("There are no agents yet. `turnlog agents apply FILE.toml` makes one.");
        return Ok(());
    }
    output::list(&agents, json, ["AGENT", "VERSION", "PROVIDER", "MODEL", "UPDATED", "DESCRIPTION"], row)
}

fn row(agent: &Agent) -> [String; 6] {
    let spec = agent.spec.clone().unwrap_or_default();
    let provider = if spec.provider.is_empty() { "(outside workers)".to_owned() } else { spec.provider };
    let (updated, description) =
        (time::relative(agent.create_time), clip(&spec.description, DESCRIPTION_COLUMNS));
    [agent.name.clone(), agent.version.to_string(), provider, spec.model, updated, description]
}
