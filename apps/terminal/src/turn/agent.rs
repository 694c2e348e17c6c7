//! Which agent answers: a stored one, one made on the spot, or the session's own.

use std::collections::BTreeSet;
use std::env;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use turnlog_client::Client;
use turnlog_client::v1::{Agent, AgentSpec, ApplyAgentRequest, GetAgentRequest, PutSecretRequest, ToolPlace};
use turnlog_core::agent::UNREDACTED_PREFIX;
use turnlog_model::providers::{self, Provider};

use super::fingerprint;

const SYSTEM_PROMPT: &str = "You work in a folder on the user's computer, through tools. Paths are relative to that \
                             folder. Read a file before you change it, check your work, and answer briefly.";
/// Every provider's keys are longer than this.
const MAX_DUMMY_BYTES: usize = 19;

#[derive(Args)]
#[command(next_help_heading = "Agent")]
pub struct AgentChoice {
    /// A stored agent [default: the session's]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["model", "provider", "base_url"])]
    agent: Option<String>,

    /// Make an agent on the spot, with this model and all built-in tools
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,

    /// Its protocol. The key comes from OPENAI_API_KEY or ANTHROPIC_API_KEY [default: openai-chat with --base-url, else openai-responses]
    #[arg(long, requires = "model")]
    #[arg(value_parser = PossibleValuesParser::new(providers::names()))]
    provider: Option<String>,

    /// Its server, as the agent-runner reaches it [default: the provider's own]
    // An unset shell variable must not send a prompt that was meant for a local server to the provider.
    #[arg(long, value_name = "URL", requires = "model", value_parser = NonEmptyStringValueParser::new())]
    base_url: Option<String>,
}

impl AgentChoice {
    pub(super) async fn resolve(&self, client: &Client, session_id: Option<&str>) -> Result<Agent> {
        let name = match (&self.agent, &self.model) {
            (_, Some(model)) => return self.make(client, model).await,
            (Some(name), _) => name.clone(),
            (None, None) => agent_of(client, session_id).await?,
        };

        let found = client.admin().get_agent(GetAgentRequest { name, version: 0 }).await?;
        found.into_inner().agent.context("the server gave no agent")
    }

    async fn make(&self, client: &Client, model: &str) -> Result<Agent> {
        // OpenAI's newest models take tools only by Responses, which few other servers speak.
        let default = if self.base_url.is_some() { "openai-chat" } else { "openai-responses" };
        let mut spec = AgentSpec {
            provider: self.provider.as_deref().unwrap_or(default).to_owned(),
            base_url: self.base_url.clone().unwrap_or_default(),
            model: model.to_owned(),
            system_prompt: SYSTEM_PROMPT.to_owned(),
            tools: turnlog_tools::TOOLS.iter().map(|tool| tool.name.to_owned()).collect(),
            tool_place: ToolPlace::Client.into(),
            ..AgentSpec::default()
        };
        let key = take_key(&mut spec)?;
        store(client, spec, key).await
    }
}

/// The tools that an agent's sub-agents, and theirs, leave to the client.
pub(super) async fn client_tools_below(client: &Client, agent: &Agent) -> Result<Vec<String>> {
    let mut wanted = agent.spec.as_ref().map(|spec| spec.agents.clone()).unwrap_or_default();
    let (mut seen, mut tools) = (BTreeSet::new(), Vec::new());

    while let Some(name) = wanted.pop() {
        if seen.insert(name.clone()) {
            let found = client.admin().get_agent(GetAgentRequest { name, version: 0 }).await?.into_inner();
            let spec = found.agent.and_then(|agent| agent.spec).unwrap_or_default();
            tools.extend(spec.tools.iter().filter(|_| spec.tool_place() == ToolPlace::Client).cloned());
            wanted.extend(spec.agents);
        }
    }
    Ok(tools)
}

/// Stores an agent that is made on the spot, and its key if that is new.
///
/// Names follow from content, so that commands which run at once never replace each other's agent or key.
pub(super) async fn store(client: &Client, spec: AgentSpec, key: Option<PutSecretRequest>) -> Result<Agent> {
    let spec = AgentSpec { description: "Made on the spot by the command line.".to_owned(), ..spec };
    turnlog_core::agent::check_spec(&spec, &providers::names())?;

    if let Some(key) = key {
        client.admin().put_secret(key).await?;
    }
    let name = format!("{}-{}", spec.provider, fingerprint(serde_json::to_vec(&spec)?));
    let applied = client.admin().apply_agent(ApplyAgentRequest { name, spec: Some(spec) }).await?;
    applied.into_inner().agent.context("the server gave no agent")
}

/// Has `spec` name its provider's key from the environment, and gives the secret to store. Another server that
/// speaks the provider's protocol may need none.
pub(super) fn take_key(spec: &mut AgentSpec) -> Result<Option<PutSecretRequest>> {
    let variable = Provider::named(&spec.provider).context("the agent has no known provider")?.key_variable;
    let value = env::var(variable).unwrap_or_default().trim().to_owned();

    if value.is_empty() {
        ensure!(
            !spec.base_url.is_empty(),
            "set {variable}, or give the URL of a server that needs no key, as with --base-url"
        );
        spec.api_key_secret.clear();
        return Ok(None);
    }

    let prefix = if is_dummy(&value) { UNREDACTED_PREFIX } else { "" };
    spec.api_key_secret = format!("{prefix}{variable}-{}", fingerprint(&value));
    Ok(Some(PutSecretRequest { name: spec.api_key_secret.clone(), value, ..Default::default() }))
}

/// Whether a key from the environment is only there because some client demands one, as `not-needed` is. A key
/// that was generated is long, or mixes letters with digits.
pub(super) fn is_dummy(key: &str) -> bool {
    let is_mixed = key.contains(char::is_alphabetic) && key.contains(char::is_numeric);
    key.trim().len() <= MAX_DUMMY_BYTES && !is_mixed
}

async fn agent_of(client: &Client, session_id: Option<&str>) -> Result<String> {
    if let Some(session_id) = session_id
        && let Some(session) = client.find_session(session_id).await?
        && !session.agent.is_empty()
    {
        return Ok(session.agent);
    }
    bail!("no agent is named: give --agent NAME, or --model NAME with --provider and --base-url")
}

#[cfg(test)]
mod tests {
    use super::is_dummy;

    #[test]
    fn a_short_key_is_a_dummy_unless_it_mixes_letters_with_digits() {
        for key in ["placeholder", "EMPTY", "ollama", "not-needed", "sk-no-key-required", "12345678"] {
            assert!(is_dummy(key), "{key}");
        }
        for key in ["token-abc123", "correct-horse-battery-staple"] {
            assert!(!is_dummy(key), "{key}");
        }
    }
}
