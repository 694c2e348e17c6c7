//! Users who talk to an agent. It answers each message after one call of a tool that is not safe to repeat.

use std::future::ready;
use std::time::Duration;

use anyhow::Result;
use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::v1::{ApplyAgentRequest, Part, PutSecretRequest, SendMessageRequest};
use turnlog_client::{Client, Error};
use turnlog_scripted_model::{Reply, Request, ScriptedModel, ScriptedTools};

use super::Script;

const AGENT: &str = "counter";
const TOKEN: &str = "the-tool-server's-token";
const ROUNDS: usize = 2;
/// The second waits in the queue for the first.
const MESSAGES_PER_ROUND: usize = 2;
const WORD_PAUSE: Duration = Duration::from_millis(30);
/// A third or so of a run, so that many faults strike while the tool runs.
const TOOL_MS: u64 = 200;

/// The model and the tool.
pub(super) struct Backend {
    tools: ScriptedTools,
    _model: ScriptedModel,
}

impl Backend {
    pub async fn start(client: &Client) -> Result<Backend> {
        let (model, tools) = (ScriptedModel::with(reply).await?, ScriptedTools::start(TOKEN).await?);
        tools.gate.open();

        let spec = json!({
            "provider": "openai-chat",
            "baseUrl": model.base_url(),
            "model": "scripted",
            "mcpServers": [{"name": "office", "url": tools.url, "tokenSecret": "token"}],
            "policy": {"*": "TOOL_POLICY_ALLOW"},
        });
        client.admin().put_secret(PutSecretRequest { name: "token".into(), value: TOKEN.into() }).await?;
        let spec = Some(serde_json::from_value(spec)?);
        client.admin().apply_agent(ApplyAgentRequest { name: AGENT.into(), spec }).await?;
        Ok(Backend { tools, _model: model })
    }

    /// For each time that the tool ran, the message that it ran for.
    pub fn tool_runs(&self) -> Vec<String> {
        self.tools.calls().iter().map(|arguments| arguments["for"].to_string()).collect()
    }
}

fn reply(request: &Request) -> Reply {
    let say = |words: &str| {
        words.split_inclusive(' ').fold(Reply::new(), |reply, word| reply.text(word).pause(WORD_PAUSE))
    };

    match request.history().last().filter(|last| last["role"] == "user") {
        Some(message) => {
            let arguments = json!({"for": message["content"], "pause_ms": TOOL_MS});
            say("Let me count that for you.").call(
                &format!("call-{}", request.index),
                "office__count",
                arguments,
            )
        }
        None => say("There, it has been counted."),
    }
}

impl Script<'_> {
    pub(super) async fn converse(&mut self) -> Result<()> {
        for _ in 0..ROUNDS {
            let mut last_run_id = String::new();
            for _ in 0..MESSAGES_PER_ROUND {
                last_run_id = self.send_message().await?;
                self.account.run_ids.push(last_run_id.clone());
            }

            let events = self.any_client().subscribe(&self.account.session_id, 0);
            events.try_any(|event| ready(event.run_id == last_run_id && event.ends_run())).await?;
        }
        Ok(())
    }

    /// Gives the id of the run that is to answer it.
    async fn send_message(&mut self) -> Result<String> {
        let text = format!("{} message {}", self.account.session_id, self.account.run_ids.len());
        let request = SendMessageRequest {
            session_id: self.account.session_id.clone(),
            agent: AGENT.to_owned(),
            parts: vec![Part::text("", &text)],
            idempotency_key: text,
            ..Default::default()
        };

        loop {
            match self.any_client().control().send_message(request.clone()).await.map_err(Error::from) {
                Err(error) if error.is_unavailable() => self.pause(100).await,
                sent => return Ok(sent?.into_inner().run_id),
            }
        }
    }
}
