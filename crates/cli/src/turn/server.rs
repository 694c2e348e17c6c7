//! An agent that is like another, but for its server or its model.

use std::env;

use anyhow::{Context, Result, ensure};
use turnlog_client::Client;
use turnlog_client::v1::{Agent, AgentSpec, ApplyAgentRequest, PutSecretRequest};
use turnlog_core::agent::UNREDACTED_PREFIX;

use super::agent::is_dummy;
use super::fingerprint;

/// What to change. What is not given stays.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ServerChange {
    pub provider: Option<String>,
    pub base_url: Option<String>,
    pub model: Option<String>,
}

impl ServerChange {
    /// Stores the changed agent under a name of its own, so that the first stays as it is for its other users.
    /// There is none if nothing would change.
    pub async fn apply(self, client: &Client, old: &AgentSpec) -> Result<Option<Agent>> {
        let mut spec = self.change(old);
        if spec == *old {
            return Ok(None);
        }
        turnlog_core::agent::check_spec(&spec)?;

        // A key is for the one server that it was stored with.
        if (&spec.provider, &spec.base_url) != (&old.provider, &old.base_url) {
            spec.api_key_secret = store_key(client, &spec).await?;
        }
        spec.description = "Made on the spot by the command line.".to_owned();
        spec.prices = None;

        let name = format!("{}-{}", spec.provider, fingerprint(serde_json::to_vec(&spec)?));
        let applied = client.admin().apply_agent(ApplyAgentRequest { name, spec: Some(spec) }).await?;
        applied.into_inner().agent.context("the server gave no agent").map(Some)
    }

    fn change(self, old: &AgentSpec) -> AgentSpec {
        let mut spec = old.clone();
        if let Some(provider) = self.provider.filter(|provider| *provider != old.provider) {
            spec.provider = provider;
            spec.model_options.clear();
        }
        spec.base_url = self.base_url.unwrap_or(spec.base_url);
        spec.model = self.model.unwrap_or(spec.model);
        spec
    }
}

/// Stores the provider's key from the environment, and gives the secret's name, which is empty without one.
async fn store_key(client: &Client, spec: &AgentSpec) -> Result<String> {
    let variable = if spec.provider == "anthropic" { "ANTHROPIC_API_KEY" } else { "OPENAI_API_KEY" };
    let value = env::var(variable).unwrap_or_default().trim().to_owned();
    if value.is_empty() {
        ensure!(!spec.base_url.is_empty(), "set {variable}, or give the URL of a server that needs no key");
        return Ok(String::new());
    }

    let prefix = if is_dummy(&value) { UNREDACTED_PREFIX } else { "" };
    let name = format!("{prefix}{variable}-{}", fingerprint(&value));
    client.admin().put_secret(PutSecretRequest { name: name.clone(), value }).await?;
    Ok(name)
}
