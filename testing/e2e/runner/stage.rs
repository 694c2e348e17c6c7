//! A cluster with a runner, and a session with an agent whose model is scripted.

use std::collections::BTreeSet;

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    AnswerRequest, ApplyAgentRequest, Decision, DeleteSecretRequest, Event, Message, MessageKind,
    PendingInteraction, PutSecretRequest, Role, Run, RunStatus, SendMessageRequest,
};
use turnlog_scripted_model::{Reply, Request, ScriptedModel, ScriptedTools};
use turnlog_testbed::{Builder, Cluster, Service};
use uuid::Uuid;

use crate::harness::{self, eventually, soon};

pub const KEY: &str = "sk-test-0123456789abcdef";
/// A secret that is deleted as soon as an agent names it.
const MISSING: &str = "missing";
pub const PROVIDERS: [&str; 3] = ["openai-chat", "openai-responses", "anthropic"];

pub struct Stage {
    pub cluster: Cluster,
    pub client: Client,
}

pub fn cluster() -> Builder {
    harness::cluster().replicas(Service::AgentRunner, 1)
}

impl Stage {
    pub async fn start() -> Stage {
        Stage::on(cluster()).await
    }

    pub async fn on(builder: Builder) -> Stage {
        let (cluster, tenant) = harness::start_with(builder).await;
        Stage::set(cluster, tenant.client).await
    }

    pub async fn set(cluster: Cluster, client: Client) -> Stage {
        let stage = Stage { cluster, client };
        stage.put_secret("key", KEY).await;
        stage
    }

    pub async fn put_secret(&self, name: &str, value: &str) {
        let secret = PutSecretRequest { name: name.into(), value: value.into(), ..Default::default() };
        self.client.admin().put_secret(secret).await.unwrap();
    }

    /// A new session, whose agent has these fields over the defaults, and whose model gives these replies.
    pub async fn chat(&self, spec: Value, replies: impl IntoIterator<Item = Reply>) -> Chat {
        self.chat_with(spec, ScriptedModel::replying(replies).await.unwrap()).await
    }

    pub async fn chat_with(&self, spec: Value, model: ScriptedModel) -> Chat {
        self.named(&Uuid::new_v4().to_string(), spec, model).await
    }

    pub async fn named(&self, name: &str, spec: Value, model: ScriptedModel) -> Chat {
        let chat = Chat { client: self.client.clone(), id: name.to_owned(), model };
        chat.become_agent(spec).await;
        chat
    }
}

/// An MCP server, and the fields of an agent that may call its tools freely.
pub async fn office() -> (ScriptedTools, Value) {
    let tools = ScriptedTools::start(KEY).await.unwrap();
    let server = json!({"name": "office", "url": tools.url, "tokenSecret": "key"});
    (tools, json!({"mcpServers": [server], "policy": {"*": "TOOL_POLICY_ALLOW"}}))
}

pub fn merged(mut fields: Value, more: Value) -> Value {
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

pub fn say(text: &str) -> Reply {
    Reply::new().text(text)
}

pub fn call(id: &str, name: &str, arguments: Value) -> Reply {
    Reply::new().call(id, name, arguments)
}

/// An `openai-chat` response with this one delta, which then ends for this reason.
pub fn ended_by(finish_reason: &str, delta: Value) -> Reply {
    let chunk = json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]});
    Reply::verbatim(200)
        .header("content-type", "text/event-stream")
        .raw(format!("data: {chunk}\n\ndata: [DONE]\n\n"))
}

/// The arguments that make `office__echo` return a text.
pub fn echo(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// A session. Its agent has the same name.
pub struct Chat {
    pub client: Client,
    pub id: String,
    pub model: ScriptedModel,
}

impl Chat {
    pub async fn become_agent(&self, spec: Value) {
        let (url, is_missing) = (self.model.base_url(), spec["apiKeySecret"] == MISSING);
        let defaults =
            json!({"provider": "openai-chat", "baseUrl": url, "model": "m", "apiKeySecret": "key"});
        let spec = Some(serde_json::from_value(merged(defaults, spec)).unwrap());
        let mut admin = self.client.admin();
        if is_missing {
            admin
                .put_secret(PutSecretRequest {
                    name: MISSING.into(),
                    value: KEY.into(),
                    ..Default::default()
                })
                .await
                .unwrap();
        }
        admin.apply_agent(ApplyAgentRequest { name: self.id.clone(), spec }).await.unwrap();
        if is_missing {
            admin
                .delete_secret(DeleteSecretRequest { name: MISSING.into(), ..Default::default() })
                .await
                .unwrap();
        }
    }

    /// Sends a message with these further fields, and gives the id of its run.
    pub async fn send_with(&self, text: &str, fields: Value) -> String {
        let message = json!({"sessionId": self.id, "agent": self.id, "parts": [{"text": text}]});
        let request: SendMessageRequest = serde_json::from_value(merged(message, fields)).unwrap();
        self.client.control().send_message(request).await.unwrap().into_inner().run_id
    }

    pub async fn send(&self, text: &str) -> String {
        self.send_with(text, json!({})).await
    }

    /// Sends a message, and waits for its run to end.
    pub async fn turn(&self, text: &str) -> Run {
        self.end_of(&self.send(text).await).await
    }

    /// Like `turn`, for a run that must complete.
    pub async fn good_turn(&self, text: &str) -> Run {
        self.completion_of(&self.send(text).await).await
    }

    pub async fn run(&self, run_id: &str) -> Run {
        harness::run(&self.client, &self.id, run_id).await
    }

    pub async fn end_of(&self, run_id: &str) -> Run {
        self.first("the run's end", |event| event.run_id == run_id && event.ends_run()).await;
        self.run(run_id).await
    }

    pub async fn completion_of(&self, run_id: &str) -> Run {
        let run = self.end_of(run_id).await;
        assert_eq!(run.status(), RunStatus::Completed, "{run:?}");
        run
    }

    /// Waits until the log has such an event.
    pub async fn first(&self, what: &str, is_it: impl Fn(&Event) -> bool) -> Event {
        let mut events =
            self.client.subscribe(&self.id, 0).try_filter(|event| std::future::ready(is_it(event)));
        soon(what, events.try_next()).await.unwrap().unwrap()
    }

    /// Waits until this text has been streamed into the log.
    pub async fn streamed(&self, text: &str) {
        self.first(text, |event| event.is_delta() && event.parts()[0].payload().contains(text)).await;
    }

    pub async fn pending(&self, run_id: &str) -> PendingInteraction {
        eventually("an interaction", async || self.run(run_id).await.pending_interactions.pop()).await
    }

    /// Answers the interaction that the run waits for, once there is one.
    pub async fn resolve(&self, run_id: &str, decision: Decision, data: &str) {
        let request = self.answer(run_id, &self.pending(run_id).await, decision, data);
        self.client.control().answer(request).await.unwrap();
    }

    pub fn answer(
        &self,
        run_id: &str,
        to: &PendingInteraction,
        decision: Decision,
        data: &str,
    ) -> AnswerRequest {
        AnswerRequest {
            session_id: self.id.clone(),
            run_id: run_id.to_owned(),
            interaction_id: to.interaction_id.clone(),
            scope_id: to.scope_id.clone(),
            decision: decision.into(),
            data: data.to_owned(),
            ..AnswerRequest::default()
        }
    }

    pub async fn log(&self) -> Vec<Event> {
        harness::log(&self.client, &self.id).await
    }

    pub async fn history(&self) -> Vec<Message> {
        harness::history(&self.client, &self.id).await
    }

    /// All that people see the agent say.
    pub async fn said(&self) -> String {
        let is_said =
            |message: &&Message| (message.role(), message.kind()) == (Role::Assistant, MessageKind::Message);
        self.history().await.iter().filter(is_said).map(harness::text).collect()
    }

    /// The requests that the model got. Each must be valid, and the log must give it again byte for byte.
    pub async fn requests(&self) -> Vec<Request> {
        let requests = self.model.requests();
        let mut rebuilt = BTreeSet::new();
        for event in
            self.log().await.iter().filter(|event| matches!(event.body, Some(Body::ModelRequested(_))))
        {
            let request = self.client.model_request(&self.id, event.seq).await.unwrap();
            assert!(request.exact);
            rebuilt.insert(request.body);
        }

        for request in &requests {
            assert!(rebuilt.contains(&request.body), "the log does not give {:.2000}", request.body);
            check(request);
        }
        requests
    }

    pub async fn last_request(&self) -> Request {
        self.requests().await.pop().unwrap()
    }

    /// The tool results that the model was last sent, in order.
    pub async fn results(&self) -> Vec<String> {
        self.last_request().await.tool_results().into_iter().map(|(_, text)| text).collect()
    }
}

/// Each call has an id of its own and one result, and the model is not the last to have spoken.
fn check(request: &Request) {
    let (calls, results) = (request.call_ids(), request.tool_results());
    assert_eq!(calls, results.iter().map(|(id, _)| *id).collect::<Vec<_>>(), "{}", request.body);
    assert_eq!(calls.len(), BTreeSet::from_iter(&calls).len(), "{}", request.body);
    assert_ne!(request.history().last().unwrap()["role"], "assistant", "{}", request.body);
}

/// The messages of an `openai-chat` request, each as `role: text`.
pub fn lines(request: &Request) -> Vec<String> {
    let line = |message: &Value| {
        format!("{}: {}", message["role"].as_str().unwrap(), message["content"].as_str().unwrap_or_default())
    };
    request.history().iter().map(line).collect()
}
