//! A tenant with one hosted agent, and the customers who chat with it.

use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::TokenRight::{Answer, Cancel, Manage, Read, Send};
use turnlog_client::v1::{TokenRight, Usage};
use turnlog_scripted_model::{Reply, Request, ScriptedModel, ScriptedTools};
use turnlog_testbed::Builder;

use crate::access::mint;
use crate::cli::user::Outcome;
use crate::front_ends::frames;
use crate::harness::{http, soon};
use crate::runner::stage::{Chat, Stage, call, cluster, lines, merged, office, say};

/// What each of the model's responses costs.
pub const RESPONSE_TOKENS: u64 = 110;

pub struct Shop {
    pub stage: Stage,
    /// Its id is the agent's name.
    pub agent: Chat,
    /// `office__count` stands for a refund.
    pub tools: ScriptedTools,
    pub api_key: String,
}

/// What the model does with the first word of a message. Its plain answers are numbered.
fn script(request: &Request, answer_count: &AtomicUsize) -> Reply {
    let said = lines(request).pop().unwrap();
    let (word, rest) = said.trim_start_matches("user: ").split_once(' ').unwrap_or_default();
    let call_id = format!("c{}", request.call_ids().len());

    let reply = match word {
        _ if request.tool_names().is_empty() => say("\"A written title\"\n"),
        "tool:" => say(&format!("The tool said: {rest}")),
        "Refund" => call(&call_id, "office__count", json!({})),
        "Choose" => call(&call_id, "ask", json!({"question": "Which one?"})),
        "Write" => call(&call_id, "write", json!({"path": "a.txt", "content": rest})),
        "Remember" => call(&call_id, "remember", json!({"note": rest})),
        "Hang" => say("Hmm").stall(),
        _ => say(&format!("Answer {}", answer_count.fetch_add(1, Ordering::SeqCst) + 1)),
    };
    reply.usage(Usage { input_tokens: 100, output_tokens: 10, ..Usage::default() })
}

impl Shop {
    pub async fn open() -> Shop {
        Shop::on(cluster(), json!({})).await
    }

    pub async fn on(builder: Builder, more: Value) -> Shop {
        let (cluster, tenant) = crate::harness::start_with(builder).await;
        let (stage, (tools, spec)) = (Stage::set(cluster, tenant.client).await, office().await);
        tools.gate.open();

        let answer_count = AtomicUsize::new(0);
        let model = ScriptedModel::with(move |request| script(request, &answer_count)).await.unwrap();
        let policy = json!({"office__count": "TOOL_POLICY_ASK_STAFF", "*": "TOOL_POLICY_ALLOW"});
        let spec = merged(spec, json!({"tools": ["ask", "write", "remember"], "policy": policy}));
        let agent = stage.chat_with(merged(spec, more), model).await;
        Shop { stage, agent, tools, api_key: tenant.api_key }
    }

    pub async fn customer(&self, name: &str) -> Customer<'_> {
        self.customer_with(name, &[Read, Send, Cancel, Answer, Manage]).await
    }

    pub async fn customer_with(&self, name: &str, rights: &[TokenRight]) -> Customer<'_> {
        let token =
            mint(&self.stage.client, json!({"endUser": name, "agents": [self.agent.id]}), rights).await;
        Customer { client: self.stage.cluster.client(&token).unwrap(), shop: self, token }
    }

    /// What the model was last sent, as `role: text`.
    pub fn last_sent(&self) -> Vec<String> {
        let mut sent = lines(&self.agent.model.requests().pop().unwrap());
        sent.retain(|line| !line.starts_with("system"));
        sent
    }

    /// Runs the command line with the tenant's key.
    pub async fn command(&self, arguments: &[&str]) -> Outcome {
        crate::data::run(&self.stage.cluster, &self.api_key, arguments).await
    }
}

pub struct Customer<'a> {
    shop: &'a Shop,
    pub token: String,
    pub client: Client,
}

/// A user's message as `useChat` sends it.
pub fn said(id: &str, text: &str) -> Value {
    json!({"id": id, "role": "user", "parts": [{"type": "text", "text": text}]})
}

impl Customer<'_> {
    fn route(&self, path: &str) -> String {
        format!("{}/v1/agents/{}/{path}", self.shop.stage.cluster.ingest_url(), self.shop.agent.id)
    }

    async fn send(&self, request: RequestBuilder) -> Response {
        soon("a response", request.bearer_auth(&self.token).send()).await.unwrap()
    }

    pub async fn post(&self, protocol: &str, body: Value) -> Response {
        self.send(http().post(self.route(protocol)).json(&body)).await
    }

    pub async fn get(&self, path: &str) -> Response {
        self.send(http().get(format!("{}{path}", self.shop.stage.cluster.projector_url()))).await
    }

    pub async fn resume(&self, session_id: &str, query: &str) -> Response {
        self.send(http().get(self.route(&format!("ai-sdk/{session_id}/stream{query}")))).await
    }

    /// Sends one message on the AI SDK's route, and gives the response unread.
    pub async fn begin(&self, session_id: &str, message: Value) -> Response {
        self.post("ai-sdk", json!({"id": session_id, "messages": [message]})).await
    }

    /// Likewise, and reads the response to its end.
    pub async fn say(&self, session_id: &str, id: &str, text: &str) -> Vec<Value> {
        frames(self.begin(session_id, said(id, text)).await).await
    }

    pub async fn load(&self, session_id: &str, format: &str) -> Vec<Value> {
        let response = self.get(&format!("/v1/sessions/{session_id}/export?format={format}")).await;
        response.error_for_status().unwrap().json().await.unwrap()
    }

    /// The words of each message that a reloaded page has.
    pub async fn reloaded(&self, session_id: &str) -> Vec<String> {
        self.load(session_id, "ai-sdk-messages").await.iter().map(words).collect()
    }
}

pub fn words(message: &Value) -> String {
    message["parts"].as_array().unwrap().iter().filter_map(|part| part["text"].as_str()).collect()
}

/// The id of the message, and so of the run, that a response began with.
pub fn run_id(frames: &[Value]) -> String {
    frames[0]["messageId"].as_str().unwrap().to_owned()
}
