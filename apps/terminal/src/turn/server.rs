//! An agent that is like another, but for its server or its model.

use anyhow::Result;
use turnlog_client::Client;
use turnlog_client::v1::{Agent, AgentSpec};
use turnlog_model::providers;

use super::agent::{store, take_key};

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
        turnlog_core::agent::check_spec(&spec, &providers::names())?;

        // A key is for the one server that it was stored with.
        let has_moved = (&spec.provider, &spec.base_url) != (&old.provider, &old.base_url);
        let key = if has_moved { take_key(&mut spec)? } else { None };
        store(client, AgentSpec { prices: None, ..spec }, key).await.map(Some)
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
