//! Users who talk to an agent. For each message it reads twice beside a sub-agent that reads too, and then has another
//! sub-agent call a tool that is not safe to repeat. Others talk to a plain agent until their budget is spent.

use std::future::ready;
use std::time::Duration;

use anyhow::{Result, bail};
use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    ApplyAgentRequest, Part, PutSecretRequest, SendMessageRequest, SetBudgetRequest, Usage,
};
use turnlog_client::{Client, Error};
use turnlog_scripted_model::{Reply, Request, ScriptedModel, ScriptedTools};

use super::Script;

const AGENT: &str = "lead";
const PLAIN_AGENT: &str = "plain";
const ANSWER_TOKENS: u64 = 100;
/// What each end user may spend.
pub const BUDGET_TOKENS: u64 = 3 * ANSWER_TOKENS;
const TOKEN: &str = "the-tool-server's-token";
const ROUNDS: usize = 2;
/// The second waits in the queue for the first.
const MESSAGES_PER_ROUND: usize = 2;
const WORD_PAUSE: Duration = Duration::from_millis(30);
/// A fair part of a run, so that many faults strike while the tool runs.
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

        let secret = PutSecretRequest { name: "token".into(), value: TOKEN.into(), ..Default::default() };
        client.admin().put_secret(secret).await?;

        let budget =
            json!({"eachEndUser": true, "period": "BUDGET_PERIOD_MONTH", "maxTokens": BUDGET_TOKENS});
        client.admin().set_budget(SetBudgetRequest { budget: Some(serde_json::from_value(budget)?) }).await?;

        for (name, mode, agents) in [
            (PLAIN_AGENT, "AGENT_MODE_NORMAL", &[][..]),
            ("reader", "AGENT_MODE_READ_ONLY", &[]),
            ("counter", "AGENT_MODE_NORMAL", &[]),
            (AGENT, "AGENT_MODE_NORMAL", &["reader", "counter"]),
        ] {
            let spec = json!({
                "provider": "openai-chat",
                "baseUrl": model.base_url(),
                "model": name,
                "mode": mode,
                "agents": agents,
                "mcpServers": [{"name": "office", "url": tools.url, "tokenSecret": "token"}],
                "policy": {"*": "TOOL_POLICY_ALLOW"},
            });
            let spec = Some(serde_json::from_value(spec)?);
            client.admin().apply_agent(ApplyAgentRequest { name: name.into(), spec }).await?;
        }
        Ok(Backend { tools, _model: model })
    }

    /// For each time that the unsafe tool ran, the message that it ran for.
    pub fn tool_runs(&self) -> Vec<String> {
        self.tools.calls().iter().filter_map(|arguments| arguments.get("for")).map(Value::to_string).collect()
    }
}

fn reply(request: &Request) -> Reply {
    let say = |words: &str| {
        words.split_inclusive(' ').fold(Reply::new(), |reply, word| reply.text(word).pause(WORD_PAUSE))
    };

    if request.json["model"] == PLAIN_AGENT {
        return say("That costs a little.").usage(Usage { input_tokens: ANSWER_TOKENS, ..Usage::default() });
    }
    let Some(message) = request.history().last().filter(|last| last["role"] == "user") else {
        return say("There, it is done.");
    };

    let read = |page: u32| ("office__peek", json!({"page": page, "pause_ms": TOOL_MS / 2}));
    let task = |agent: &'static str| (agent, json!({"prompt": message["content"]}));
    let calls = match request.json["model"].as_str() {
        Some("reader") => vec![read(1), read(2)],
        Some("counter") => vec![("office__count", json!({"for": message["content"], "pause_ms": TOOL_MS}))],
        _ => vec![read(1), read(2), task("reader"), task("counter")],
    };
    calls.into_iter().enumerate().fold(say("Let me see."), |reply, (number, (tool, arguments))| {
        reply.call(&format!("call-{}-{number}", request.index), tool, arguments)
    })
}

impl Script<'_> {
    pub(super) async fn converse(&mut self) -> Result<()> {
        for _ in 0..ROUNDS {
            let mut last_run_id = String::new();
            for _ in 0..MESSAGES_PER_ROUND {
                last_run_id = self.send_message(AGENT, "", self.account.run_ids.len()).await?;
                self.account.run_ids.push(last_run_id.clone());
            }

            self.end_of(&last_run_id).await?;
        }
        Ok(())
    }

    pub(super) async fn spend(&mut self) -> Result<()> {
        let end_user = self.account.session_id.clone();
        self.account.is_spender = true;

        for number in 0..=(BUDGET_TOKENS / ANSWER_TOKENS) as usize {
            let run_id = self.send_message(PLAIN_AGENT, &end_user, number).await?;
            match self.end_of(&run_id).await? {
                Some(Body::RunCompleted(end)) if end.budget_reached => return Ok(()),
                Some(Body::RunCompleted(_)) => {}
                other => bail!("a run ended as {other:?}"),
            }
        }
        bail!("its budget stopped no run")
    }

    async fn end_of(&mut self, run_id: &str) -> Result<Option<Body>> {
        let events = self.any_client().subscribe(&self.account.session_id, 0);
        let mut endings = events.try_filter(|event| ready(event.run_id == run_id && event.ends_run()));
        Ok(endings.try_next().await?.and_then(|event| event.body))
    }

    /// Gives the id of the run that is to answer it.
    async fn send_message(&mut self, agent: &str, end_user: &str, number: usize) -> Result<String> {
        let text = format!("{} message {number}", self.account.session_id);
        let request = SendMessageRequest {
            session_id: self.account.session_id.clone(),
            agent: agent.to_owned(),
            end_user: end_user.to_owned(),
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
