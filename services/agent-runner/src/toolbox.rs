//! The tools that the runner carries out itself: in the sandbox, on MCP servers, by HTTP, and the notes.

use futures::FutureExt;
use turnlog_core::{SessionKey, template};
use turnlog_proto::v1::{Artifact, HttpTool, McpServer};
use turnlog_redact::Redactor;
use turnlog_store::SessionRef;
use turnlog_tools::{Commands, Cutter, Effect, Limits, Output};

use crate::Runner;
use crate::credentials::{CredentialError, Credentials};
use crate::failure::Failure;
use crate::http_tool::HttpCall;
use crate::mcp::{self, ConnectError, Connection, McpResult, McpTool, Server};
use crate::notes::Notebook;
use crate::offer::Means;
use crate::turn::Call;
use crate::workspaces::DiskGuard;

/// What the tools of one run work with.
pub struct Toolbox<'a> {
    runner: &'a Runner,
    credentials: Credentials<'a>,
    key: SessionKey,
    session: SessionRef,
    notebook: Notebook,
    limits: Limits,
    redactor: Redactor,
    connections: Vec<Option<(McpServer, Connection)>>,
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
        credentials: Credentials<'a>,
        key: SessionKey,
        session: SessionRef,
        notebook: Notebook,
        limits: Limits,
        redactor: Redactor,
    ) -> Toolbox<'a> {
        Toolbox {
            runner: credentials.runner,
            credentials,
            key,
            session,
            notebook,
            limits,
            redactor,
            connections: Vec::new(),
        }
    }

    /// Connects to each server. One that is set up wrongly fails the run, and one that is down does not.
    pub async fn connect(&mut self, servers: &[McpServer]) -> Result<Listed, Failure> {
        let mut listed = Listed::default();

        for server in servers {
            let mut server = server.clone();
            if !server.token_secret.is_empty() {
                let value = format!("Bearer {{{{{}.{}}}}}", template::SECRETS, server.token_secret);
                server.headers.insert("authorization".to_owned(), value);
            }

            let (connection, tools) = match self.reach(&server).await? {
                Ok((connection, tools)) => (Some((server, connection)), tools),
                Err(absence) => {
                    listed.absences.push(absence);
                    (None, Vec::new())
                }
            };
            listed.tools.push(tools);
            self.connections.push(connection);
        }
        Ok(listed)
    }

    async fn reach(
        &self,
        server: &McpServer,
    ) -> Result<Result<(Connection, Vec<McpTool>), mcp::Error>, Failure> {
        let McpServer { name, url, headers: templates, .. } = server;
        self.runner.admit(&format!("the MCP server `{name}`"), url).await?;
        let headers = match self.credentials.headers(url, templates, None).await {
            Ok(headers) => headers,
            Err(CredentialError::OfUser(cause)) => return Ok(Err(mcp::Error::new(name, cause))),
            Err(CredentialError::Other(failure)) => return Err(failure),
        };

        let Limits { default_timeout: timeout, max_output_bytes, .. } = self.limits;
        let server =
            Server { name, url, headers: &headers, timeout, max_output_bytes, redactor: &self.redactor };
        // One person's credential that no longer works must not fail each of their turns.
        let is_personal =
            templates.values().any(|value| template::names(value, template::USER_SECRETS).next().is_some());

        match mcp::reach(&self.runner.http, server).await {
            Ok(reached) => Ok(Ok(reached)),
            Err(ConnectError::Setup(error)) if !is_personal => Err(error.into()),
            Err(ConnectError::Setup(error) | ConnectError::Down(error)) => Ok(Err(error)),
        }
    }

    /// Runs a call. Every failure is an error result for the model.
    pub async fn run(&self, means: &Means, call: &Call) -> (Output, Vec<Artifact>) {
        let output = match means {
            Means::Sandbox => Box::pin(self.in_sandbox(call)).await,
            Means::Notes => self.notebook.remember(call).await,
            Means::Http(tool) => self.by_http(tool, call).boxed().await.map_err(CredentialError::told),
            Means::Mcp { server_index, remote_name, safe_to_repeat } => {
                match self.on_server(*server_index, remote_name, call, *safe_to_repeat).boxed().await {
                    Ok(McpResult { output, images }) => return (output, images),
                    Err(cause) => Err(cause),
                }
            }
            Means::SubAgent { .. } => Err("Not executed: a sub-agent is no tool of the runner's.".to_owned()),
        };
        (output.unwrap_or_else(Output::error), Vec::new())
    }

    async fn on_server(
        &self,
        index: usize,
        remote_name: &str,
        call: &Call,
        safe_to_repeat: bool,
    ) -> Result<McpResult, String> {
        let Some(Some((server, connection))) = self.connections.get(index) else {
            return Err("Not executed: the tool's server is down.".to_owned());
        };
        let headers = self
            .credentials
            .headers(&server.url, &server.headers, Some(call))
            .await
            .map_err(CredentialError::told)?;
        Ok(connection.call(remote_name, &call.arguments, safe_to_repeat, &headers).await)
    }

    async fn by_http(&self, tool: &HttpTool, call: &Call) -> Result<Output, CredentialError> {
        self.runner.admit(&format!("the address of `{}`", tool.name), &tool.url).await?;
        let headers = self.credentials.headers(&tool.url, &tool.headers, Some(call)).await?;

        let call = HttpCall {
            tool,
            arguments: call.arguments_json(),
            headers,
            limits: self.limits,
            redactor: &self.redactor,
        };
        Ok(call.send(&self.runner.http).await)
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
