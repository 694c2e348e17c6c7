//! The tools that the runner carries out itself: in the sandbox, on MCP servers, and the notes.

use turnlog_core::SessionKey;
use turnlog_proto::v1::{Artifact, McpServer};
use turnlog_redact::Redactor;
use turnlog_store::SessionRef;
use turnlog_tools::{Commands, Cutter, Effect, Limits, Output};

use crate::Runner;
use crate::failure::Failure;
use crate::mcp::{self, Connection, McpResult, McpTool, Server, Trouble};
use crate::notes::Notebook;
use crate::offer::Means;
use crate::turn::Call;
use crate::workspaces::DiskGuard;

/// What the tools of one run work with.
pub struct Toolbox<'a> {
    runner: &'a Runner,
    key: SessionKey,
    session: SessionRef,
    notebook: Notebook,
    limits: Limits,
    redactor: Redactor,
    connections: Vec<Option<Connection>>,
}

/// What an agent's MCP servers offer.
#[derive(Default)]
pub struct Listed {
    /// The tools of each.
    pub tools: Vec<Vec<McpTool>>,
    /// Why some are down.
    pub absences: Vec<mcp::Error>,
}

impl<'a> Toolbox<'a> {
    pub fn new(
        runner: &'a Runner,
        key: SessionKey,
        session: SessionRef,
        notebook: Notebook,
        limits: Limits,
        redactor: Redactor,
    ) -> Toolbox<'a> {
        Toolbox { runner, key, session, notebook, limits, redactor, connections: Vec::new() }
    }

    /// Connects to each server. One that is set up wrongly fails the run, and one that is down does not.
    pub async fn connect(&mut self, servers: &[McpServer]) -> Result<Listed, Failure> {
        let Limits { default_timeout: timeout, max_output_bytes, .. } = self.limits;
        let mut listed = Listed::default();

        for McpServer { name, url, token_secret } in servers {
            self.runner.admit(&format!("the MCP server `{name}`"), url).await?;
            let token = &self.runner.secret(self.session.tenant, token_secret).await?;
            let server = Server { name, url, token, timeout, max_output_bytes, redactor: &self.redactor };

            let (connection, tools) = match mcp::reach(&self.runner.http, server).await {
                Ok((connection, tools)) => (Some(connection), tools),
                Err(Trouble::Setup(error)) => return Err(error.into()),
                Err(Trouble::Down(error)) => {
                    listed.absences.push(error);
                    (None, Vec::new())
                }
            };
            listed.tools.push(tools);
            self.connections.push(connection);
        }
        Ok(listed)
    }

    /// Runs a call. Every failure is an error result for the model.
    pub async fn run(&self, means: &Means, call: &Call) -> (Output, Vec<Artifact>) {
        match means {
            Means::Sandbox => {
                (Box::pin(self.in_sandbox(call)).await.unwrap_or_else(Output::error), Vec::new())
            }
            Means::Notes => (self.notebook.remember(call).await.unwrap_or_else(Output::error), Vec::new()),
            Means::Mcp { server_index, remote_name, safe_to_repeat } => {
                let Some(Some(connection)) = self.connections.get(*server_index) else {
                    return (Output::error("Not executed: the tool's server is down."), Vec::new());
                };
                let calling = connection.call(remote_name, &call.arguments, *safe_to_repeat);
                let McpResult { output, images } = Box::pin(calling).await;
                (output, images)
            }
        }
    }

    async fn in_sandbox(&self, call: &Call) -> Result<Output, String> {
        let sandbox = self.runner.sandbox.clone().map_err(|cause| {
            format!("Not executed: the file and command tools are off on this runner, because {cause}.")
        })?;

        let Runner { workspaces, host, .. } = self.runner;
        let cannot_open = |error: std::io::Error| {
            // The path is the operator's business, and not the tenant's.
            tracing::warn!(%error, "a workspace under TURNLOG_WORKSPACE_DIR cannot be opened");
            format!("Not executed: the runner cannot open the workspace: {}.", error.kind())
        };

        let effect = turnlog_tools::find(&call.name).map_or(Effect::Read, |tool| tool.effect);
        let guard = match effect {
            Effect::Read | Effect::Note => None,
            _ => Some(
                DiskGuard::begin(workspaces, &host.store, &self.key, self.session)
                    .await
                    .map_err(cannot_open)?,
            ),
        };
        let limits = Limits { disk: guard.as_ref().map(DiskGuard::room), ..self.limits };
        let workspace =
            workspaces.open(self.session, Commands::Sandboxed(sandbox), limits).await.map_err(cannot_open)?;

        let workspace =
            workspace.with_cutter(Cutter { redactor: self.redactor.clone(), keeps_words_whole: false });
        let running = workspace.run(&call.name, &call.arguments);
        Ok(match guard {
            Some(guard) => guard.run(running, effect == Effect::Command).await,
            None => running.await,
        })
    }
}
