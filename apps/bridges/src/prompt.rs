//! What a run asks of a backend: the user's message, and the agent's settings.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use turnlog_client::Client;
use turnlog_client::v1::artifact::Location;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{AgentMode, ClaimedRun, Part, ToolPolicy};

use crate::stop::Stop;

/// A piece of a user's message.
pub enum Piece {
    Text(String),
    File { name: String, media_type: String, base64: String },
}

pub async fn pieces(client: &Client, parts: &[Part]) -> Result<Vec<Piece>, Stop> {
    let mut pieces = Vec::new();
    for part in parts {
        let Some(Content::Artifact(artifact)) = &part.content else {
            pieces.push(Piece::Text(part.payload().to_owned()));
            continue;
        };

        pieces.push(match &artifact.location {
            Some(Location::BlobId(blob_id)) => Piece::File {
                name: artifact.name.clone(),
                media_type: artifact.media_type.clone(),
                base64: BASE64_STANDARD.encode(client.blob(blob_id).await?),
            },
            // As a file, the backend would read it with no permission asked.
            Some(Location::Uri(uri)) => Piece::Text(uri.clone()),
            _ => Piece::Text(artifact.data.clone()),
        });
    }
    Ok(pieces)
}

/// What a backend takes over from the agent.
#[derive(Default)]
pub struct AgentSettings {
    pub model: Option<String>,
    pub system_prompt: Option<String>,
}

impl AgentSettings {
    /// Refuses a run that asks for a restriction which only the backend's own settings could impose.
    pub fn of(claimed: &ClaimedRun) -> Result<AgentSettings, Stop> {
        let spec = claimed.agent.clone().and_then(|agent| agent.spec).unwrap_or_default();
        let assignment = claimed.assignment.clone().unwrap_or_default();
        let options = assignment.options.unwrap_or_default();

        let mode = if options.mode() == AgentMode::Unspecified { spec.mode() } else { options.mode() };
        let restrains = |policy: &i32| {
            [ToolPolicy::Ask, ToolPolicy::AskStaff, ToolPolicy::Deny].map(i32::from).contains(policy)
        };
        let limits = spec.limits.unwrap_or_default();
        let has_budget = [limits.max_steps, options.max_steps, limits.max_time_ms] != [0; 3]
            || limits.max_tokens > 0
            || limits.max_cost_usd > 0.0;
        let unsupported = [
            (assignment.compact_only, "compact on request"),
            (matches!(mode, AgentMode::ReadOnly | AgentMode::DryRun), "enforce a mode"),
            (spec.policy.values().chain(options.policy.values()).any(restrains), "enforce a tool policy"),
            (has_budget, "enforce a budget of steps, tokens, cost or time"),
            (
                !(spec.output_schema.is_empty() && options.output_schema.is_empty()),
                "enforce an output schema",
            ),
        ];
        if let Some((_, what)) = unsupported.iter().find(|(is_asked, _)| *is_asked) {
            return Err(Stop::failed(
                "unsupported",
                format!("a bridge cannot {what}: that is up to its backend"),
            ));
        }

        let given = |text: String| (!text.is_empty()).then_some(text);
        let prompt = [options.system_prompt.unwrap_or(spec.system_prompt), options.instructions];
        let system_prompt = given(prompt.into_iter().filter_map(given).collect::<Vec<_>>().join("\n\n"));
        Ok(AgentSettings { model: given(options.model).or(given(spec.model)), system_prompt })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_budget_is_refused_and_not_ignored() {
        let is_taken = |limit: &str| {
            let claimed = serde_json::from_value(json!({"agent": {"spec": {"limits": {limit: 1}}}}));
            AgentSettings::of(&claimed.unwrap()).is_ok()
        };
        assert_eq!(["maxSteps", "maxTokens", "maxCostUsd", "maxTimeMs"].map(is_taken), [false; 4]);
        assert!(is_taken("idleTimeoutMs"));
    }

    #[test]
    fn a_message_changes_the_model_and_adds_instructions_and_its_schema_is_refused() {
        let settings = |options| {
            let agent = json!({"spec": {"model": "own", "systemPrompt": "Help."}});
            let claimed = serde_json::from_value(json!({"agent": agent, "assignment": {"options": options}}));
            AgentSettings::of(&claimed.unwrap()).ok().and_then(|given| given.model.zip(given.system_prompt))
        };
        assert_eq!(settings(json!({})), Some(("own".into(), "Help.".into())));
        assert_eq!(
            settings(json!({"model": "other", "instructions": "Be brief."})),
            Some(("other".into(), "Help.\n\nBe brief.".into()))
        );
        assert_eq!(settings(json!({"outputSchema": "{}"})), None);
    }
}
