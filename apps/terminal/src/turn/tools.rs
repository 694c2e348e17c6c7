//! The agent's file and command tools, where this computer runs them.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use turnlog_client::v1::{AgentMode, AgentSpec, ClientTool, ToolPlace};
use turnlog_redact::Redactor;
use turnlog_tools::{
    Commands, Cutter, Decision, Effect, FileChange, Limits, Output, Policy, Tool, Workspace,
};

use super::fingerprint;
use super::folder::WorkspaceState;
use super::options::Options;

/// The time for a result to reach the server, through an outage, after its tool has ended.
const DELIVERY_MARGIN: Duration = Duration::from_mins(5);

pub const INSTRUCTIONS_FILE: &str = "AGENTS.md";
const MAX_INSTRUCTIONS_BYTES: usize = 64 << 10;

/// The name under which a run's changes to files are listed.
pub fn change_list(session_id: &str, run_id: &str) -> String {
    format!("{}-{}", fingerprint(session_id), fingerprint(run_id))
}

pub struct Tools {
    pub folder: WorkspaceState,
    pub workspace: Workspace,
    /// How long the run is to wait for a call that has been claimed.
    pub claim_timeout_ms: u32,
    served: Vec<&'static Tool>,
    /// The agent would run its own tools in the sandbox, and they run here.
    is_moved: bool,
    policy: Policy,
}

impl Tools {
    /// An agent whose tools run in the sandbox gets at this computer only if `--workspace` invites it.
    /// `of_sub_agents` are the tools that its sub-agents leave to the client.
    pub fn open(options: &Options, spec: &AgentSpec, of_sub_agents: &[String], path: &Path) -> Result<Tools> {
        let run_here = spec.tool_place() == ToolPlace::Client || options.workspace.is_some();
        let names = spec.tools.iter().filter(|_| run_here).chain(of_sub_agents);
        let served = names
            .filter_map(|name| turnlog_tools::find(name))
            .filter(|tool| tool.needs_workspace())
            .collect();
        let is_moved = run_here && spec.tool_place() != ToolPlace::Client;

        let limits = Limits::with_timeout_ms(spec.limits.unwrap_or_default().tool_timeout_ms);
        let folder = WorkspaceState::at(path)?;
        // The tenant's secrets are not known here. Ingest masks them in the result.
        let cutter = Cutter { redactor: Redactor::new(options.keys()), keeps_words_whole: true };
        let workspace = Workspace::open(path, &folder.backups, Commands::Direct, limits)?.with_cutter(cutter);

        // The runner applies the mode too, but an outside worker may not, and the files are this user's.
        let mode = options.mode(spec);
        let (read_only, dry_run) = (mode == AgentMode::ReadOnly, mode == AgentMode::DryRun);
        let policy = Policy { read_only, dry_run, ..Policy::default() };

        let claim_timeout_ms =
            (limits.max_timeout + DELIVERY_MARGIN).as_millis().try_into().unwrap_or(u32::MAX);
        Ok(Tools { folder, workspace, claim_timeout_ms, served, is_moved, policy })
    }

    /// The declarations that take the place of the tools that the agent would run in the sandbox.
    pub fn stand_ins(&self, spec: &AgentSpec) -> Vec<ClientTool> {
        let of_agent = spec.tools.iter().filter_map(|name| turnlog_tools::find(name));
        of_agent
            .filter(|tool| self.is_moved && tool.needs_workspace())
            .map(|tool| (tool.declaration(), tool.effect))
            .map(|(declaration, effect)| ClientTool {
                name: declaration.name,
                description: declaration.description,
                parameters: declaration.parameters.to_string(),
                read_only: effect == Effect::Read,
                strict: false,
            })
            .collect()
    }

    /// What the folder says to agents. It is for those that work in it, and no other is sent any of its files.
    pub fn instructions(&self) -> Result<Option<String>> {
        let text = match self.workspace.read_redacted(Path::new(INSTRUCTIONS_FILE)) {
            _ if self.served.is_empty() => return Ok(None),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.with_context(|| format!("cannot read {INSTRUCTIONS_FILE}"))?,
        };
        let size = text.len();
        ensure!(
            size <= MAX_INSTRUCTIONS_BYTES,
            "{INSTRUCTIONS_FILE} has {size} bytes, and the most is {MAX_INSTRUCTIONS_BYTES}"
        );

        let text = text.trim_start_matches('\u{feff}').trim();
        Ok((!text.is_empty()).then(|| format!("The folder's {INSTRUCTIONS_FILE} says:\n\n{text}")))
    }

    /// What a call would make of a file here.
    pub fn preview(&self, name: &str, arguments: &str) -> Option<FileChange> {
        self.workspace
            .preview(name, arguments)
            .filter(|change| self.serves(name) && change.before != change.after)
    }

    pub fn serves(&self, name: &str) -> bool {
        self.served.iter().any(|tool| tool.name == name)
    }

    pub fn decide(&self, name: &str) -> Decision {
        match self.served.iter().find(|tool| tool.name == name) {
            Some(tool) => self.policy.decide(name, tool.effect),
            None => {
                Decision::Skip(Output::error(format!("Not executed: this client does not run `{name}`.")))
            }
        }
    }
}
