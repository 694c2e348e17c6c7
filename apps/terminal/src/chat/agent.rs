//! `/agent` and `/srv`: who answers.

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use turnlog_client::v1::{AgentSpec, GetAgentRequest, ListAgentsRequest};
use turnlog_command_line::display::text::{LINE_COLUMNS, clip, joined, one_line};
use turnlog_command_line::output;
use turnlog_core::printable;

use super::Talk;
use super::command::AgentChange;
use crate::turn::ServerChange;

impl Talk {
    /// Who answers, as a sentence.
    pub(super) fn introduction(&self) -> String {
        format!("The agent is {}: {}.", self.conversation.agent().name, describe_server(&self.spec()))
    }

    pub(super) async fn change_agent(&mut self, change: AgentChange) -> Result<()> {
        if change == AgentChange::default() {
            return self.show_agent().await;
        }

        let was_outside = self.spec().provider.is_empty();
        let old_name = self.conversation.agent().name.clone();
        if let Some(name) = change.name {
            let found =
                self.conversation.client.admin().get_agent(GetAgentRequest { name, version: 0 }).await?;
            let agent = found.into_inner().agent.context("the server gave no agent")?;
            self.conversation = self.conversation.with_agent(&self.options, agent).await?;
        }

        let system_prompt = change.system_prompt.filter(|prompt| !prompt.is_empty());
        let prompt = if system_prompt.is_some() { "your prompt" } else { "its own prompt" };
        self.set_options(system_prompt);

        let is_same_backend = was_outside && old_name == self.conversation.agent().name;
        let history = if self.spec().provider.is_empty() && !is_same_backend {
            "The session keeps the history, but a bridge sends its backend only new messages."
        } else {
            "The history is kept."
        };
        output::note(format!("{} It has {prompt}. {history}", self.introduction()));
        Ok(())
    }

    /// The history goes only once the new agent is ready, and the agent changes only once the history has gone.
    pub(super) async fn change_server(&mut self, change: ServerChange) -> Result<()> {
        let spec = self.spec();
        if change == ServerChange::default() {
            return output::line(one_line(&self.introduction()));
        }
        ensure!(
            !spec.provider.is_empty(),
            "a bridge or a worker chooses this agent's server; /agent changes the agent"
        );

        let Some(agent) = change.apply(&self.conversation.client, &spec).await? else {
            output::note("That is the server and the model already, so the history is kept.");
            return Ok(());
        };
        let changed = self.conversation.with_agent(&self.options, agent).await?;
        let cleared_seq = self.clear_context().await?;

        let system_prompt = self.conversation.run_options.system_prompt.take();
        self.conversation = changed;
        self.set_options(system_prompt);
        output::note(self.introduction());
        self.tell_what_went(cleared_seq).await
    }

    async fn show_agent(&self) -> Result<()> {
        let prompt = match (&self.conversation.run_options.system_prompt, self.spec().system_prompt) {
            (Some(prompt), _) => format!("Its prompt, in this chat alone: {prompt}"),
            (None, prompt) if prompt.is_empty() => "It has no prompt.".to_owned(),
            (None, prompt) => format!("Its prompt: {prompt}"),
        };
        output::line(printable(&format!("{}\n{}", self.introduction(), prompt.trim_end())))?;

        let agents = self.conversation.client.list_agents(ListAgentsRequest::default());
        let names = joined(", ", agents.map_ok(|agent| agent.name).try_collect::<Vec<_>>().await?);
        output::line(format!("Agents: {}", clip(&names, 4 * LINE_COLUMNS)))
    }
}

fn describe_server(spec: &AgentSpec) -> String {
    match (spec.provider.as_str(), spec.base_url.as_str()) {
        ("", _) => "a bridge or a worker answers for it".to_owned(),
        (provider, "") => format!("{} at the provider's own server ({provider})", spec.model),
        (provider, base_url) => format!("{} at {base_url} ({provider})", spec.model),
    }
}
