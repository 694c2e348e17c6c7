//! The data that a release pins. A feature that stores something new adds it here.
//!
//! `acme` writes its own events and has agents, `globex` imports, and `initech` is suspended.

use std::fs;

use serde_json::{Value, json};
use turnlog_client::v1::RunStatus;
use turnlog_scripted_model::ScriptedModel;
use turnlog_testbed::Cluster;

use super::call::Call;
use super::dump::FILLER;
use super::{MODEL_KEY, Manifest, NOTE, ROOT};
use crate::harness::events::Producer;
use crate::harness::{eventually, run};

/// For each source, a file under testing/recordings.
const RECORDINGS: [(&str, &str); 5] = [
    ("ksadk", "ksadk/a2ui_surface.jsonl"),
    ("opencode", "opencode/permission.sse"),
    ("claude-code", "claude-code/tool.jsonl"),
    ("codex", "codex/command.jsonl"),
    ("ag-ui", "ag-ui/tool.sse"),
];
const ACTIONS: &str = r#"{"started_at": "2026-03-01T09:30:00Z"}
{"ts": "2026-03-01T09:30:02Z", "cmd": "tap", "args": {"x": 40}, "result": "ok"}
{"ended_at": "2026-03-01T09:31:00Z"}
"#;
const EVERY_BODY: &str = include_str!("every-body.jsonl");

/// Fills a deployment, and keeps the calls whose answers are to be pinned.
pub struct Seeder<'a> {
    pub cluster: &'a Cluster,
    pub manifest: &'a mut Manifest,
    pub calls: &'a mut Vec<Call>,
}

impl Seeder<'_> {
    /// All that is over and done.
    pub async fn past(&mut self, model: &ScriptedModel) {
        self.access().await;
        self.agents(model).await;
        self.own_sessions().await;
        self.imports().await;

        let run_id = self.ask_to_remember("noted", NOTE).await;
        let client = self.cluster.client(&self.manifest.keys["acme"]).unwrap();
        approve(self.cluster, self.manifest, "noted", &run_id).await;
        let is_completed = async || run(&client, "noted", &run_id).await.status() == RunStatus::Completed;
        eventually("the run's end", async || is_completed().await.then_some(())).await;
    }

    /// A run that has just ended, and runs that wait for a producer, a person and a worker.
    pub async fn present(&mut self) {
        self.append("acme", "fresh", json!(Producer::new("r").turn("Is it sealed?", "Not yet."))).await;

        let mut producer = Producer::new("r");
        let events = [producer.start(), producer.open("answer"), producer.delta("answer", "Before, ")];
        self.call("acme", "Ingest/Append", json!({"sessionId": "open", "events": events})).await;
        let lease =
            json!({"sessionId": "open", "runId": "r", "holder": "producer", "idempotencyKey": "claim"});
        self.call("acme", "Ingest/AcquireLease", lease).await;

        self.ask_to_remember("waiting", "The gate sticks.").await;
        self.send_message("waiting", "gardener", "What do you know?").await;
        self.send_message("unclaimed", "outside", "Is anybody there?").await;

        // Nothing is deleted from here on, so it is never called.
        let webhook = json!({"url": "http://127.0.0.1:9/hook", "types": ["session.deleted"]});
        self.call("acme", "Admin/CreateWebhook", webhook).await;
    }

    async fn access(&mut self) {
        for tenant in ["acme", "globex", "initech"] {
            let created = self.call("operator", "Admin/CreateTenant", json!({"name": tenant})).await;
            self.keep_key(tenant, &created["apiKey"]);
        }
        self.call("operator", "Admin/SuspendTenant", json!({"name": "initech"})).await;

        let reader =
            json!({"name": "reader", "scope": "KEY_SCOPE_READ", "expireTime": "2200-01-01T00:00:00Z"});
        let reader = self.call("acme", "Admin/CreateKey", reader).await;
        self.keep_key("reader", &reader["apiKey"]);
        let revoked =
            self.call("acme", "Admin/CreateKey", json!({"name": "old", "scope": "KEY_SCOPE_WRITE"})).await;
        self.keep_key("revoked", &revoked["apiKey"]);
        self.call("acme", "Admin/RevokeKey", json!({"keyId": revoked["key"]["keyId"]})).await;

        // No token lasts until the next release. Only one whose signature holds is told that it has expired.
        let grant = json!({"sessionId": "every-body", "rights": ["TOKEN_RIGHT_READ"]});
        let token = self.call("acme", "Admin/CreateToken", json!({"grant": grant, "lifetimeMs": 1})).await;
        self.keep_key("token", &token["token"]);

        let limits =
            json!({"eventsPerSecond": "100000", "storedBytes": "1000000000", "concurrentRuns": "50"});
        self.call("operator", "Admin/SetQuotas", json!({"tenant": "acme", "limits": limits})).await;
        let budget = json!({"endUser": "ada", "period": "BUDGET_PERIOD_MONTH", "maxCostUsd": 5.0});
        self.call("acme", "Admin/SetBudget", json!({"budget": budget})).await;
        self.call("acme", "Admin/SetRetention", json!({"retention": {"idleSeconds": 90 * 24 * 3_600}})).await;
    }

    async fn agents(&self, model: &ScriptedModel) {
        for tenant in ["acme", "globex"] {
            self.call(tenant, "Admin/PutSecret", json!({"name": "model", "value": MODEL_KEY})).await;
            self.call(
                tenant,
                "Admin/ApplyAgent",
                json!({"name": "outside", "spec": {"description": "Ours"}}),
            )
            .await;
        }
        for prompt in ["You garden.", "You garden, and keep notes."] {
            let spec = json!({
                "provider": "openai-chat", "baseUrl": model.base_url(), "model": "m", "apiKeySecret": "model",
                "systemPrompt": prompt, "tools": ["remember"], "policy": {"remember": "TOOL_POLICY_ASK"},
            });
            self.call("acme", "Admin/ApplyAgent", json!({"name": "gardener", "spec": spec})).await;
        }
    }

    async fn own_sessions(&mut self) {
        let events: Value =
            EVERY_BODY.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
        self.append("acme", "every-body", events).await;
        let feedback = json!({"sessionId": "every-body", "runId": "r1", "name": "thumbs", "value": 1});
        self.call("acme", "Control/PutFeedback", feedback).await;
        let fork = json!({"sessionId": "every-body", "atSeq": "20", "newSessionId": "fork", "idempotencyKey": "fork"});
        self.retriable(Call::method("acme", "Control/Fork", fork)).await;

        let large = json!([
            {"eventId": "1", "runId": "r", "runStarted": {}},
            {"eventId": "2", "runId": "r", "itemStarted": {"itemId": "log", "kind": "ITEM_KIND_TOOL_RESULT",
                "parts": [{"toolResult": {"callId": "c", "text": FILLER.repeat(70_000)}}]}},
            {"eventId": "3", "runId": "r", "itemCompleted": {"itemId": "log"}},
            {"eventId": "4", "runId": "r", "runCompleted": {}},
        ]);
        self.call("acme", "Ingest/Append", json!({"sessionId": "large", "events": large})).await;

        let mut producer = Producer::new("r");
        let events = [producer.start(), producer.open("twice"), producer.open("twice")];
        let violation = json!({"sessionId": "violated", "events": events, "receiptsOnFailure": true});
        self.retriable(Call::method("acme", "Ingest/Append", violation)).await;

        self.append("acme", "deleted", json!(Producer::new("r").turn("Forget this.", "I will."))).await;
        self.call("acme", "Control/DeleteSession", json!({"sessionId": "deleted"})).await;

        let blob = self.retriable(Call { body: json!("Uploaded."), ..Call::get("acme", "/v1/blobs") }).await;
        self.calls.push(Call::get("acme", format!("/v1/blobs/{}", blob["blobId"].as_str().unwrap())));
    }

    async fn imports(&mut self) {
        for source in turnlog_sources::names() {
            let input = match source {
                "turnlog" => EVERY_BODY.to_owned(),
                "recording" => ACTIONS.to_owned(),
                _ => {
                    let (_, file) = RECORDINGS.iter().find(|(name, _)| *name == source).expect(source);
                    fs::read_to_string(format!("{ROOT}/testing/recordings/{file}")).unwrap()
                }
            };
            let path = format!("/v1/import?source={source}&session={source}");
            self.retriable(Call { body: json!(input), ..Call::get("globex", path) }).await;
        }
    }

    /// Gives the id of a run that waits for an approval, and holds no worker.
    async fn ask_to_remember(&mut self, session_id: &str, note: &str) -> String {
        let run_id = self.send_message(session_id, "gardener", &format!("Remember: {note}")).await;
        let client = self.cluster.client(&self.manifest.keys["acme"]).unwrap();

        let waits = async || {
            let run = run(&client, session_id, &run_id).await;
            (!run.pending_interactions.is_empty() && run.lease_holder.is_empty()).then_some(())
        };
        eventually("a run to wait for its approval", waits).await;
        run_id
    }

    async fn send_message(&mut self, session_id: &str, agent: &str, text: &str) -> String {
        let message = json!({"sessionId": session_id, "agent": agent, "parts": [{"text": text}], "idempotencyKey": text});
        let sent = self.retriable(Call::method("acme", "Control/SendMessage", message)).await;
        sent["runId"].as_str().unwrap().to_owned()
    }

    async fn append(&mut self, key: &str, session_id: &str, events: Value) {
        self.retriable(Call::method(
            key,
            "Ingest/Append",
            json!({"sessionId": session_id, "events": events}),
        ))
        .await;
    }

    /// Makes a write, and pins what a retry of it is told.
    async fn retriable(&mut self, call: Call) -> Value {
        self.calls.push(call.clone());
        call.succeed(self.cluster, self.manifest).await
    }

    async fn call(&self, key: &str, method: &str, body: Value) -> Value {
        Call::method(key, method, body).succeed(self.cluster, self.manifest).await
    }

    fn keep_key(&mut self, name: &str, key: &Value) {
        self.manifest.keys.insert(name.to_owned(), key.as_str().unwrap().to_owned());
    }
}

/// Approves what a run of `acme` waits for.
pub async fn approve(cluster: &Cluster, manifest: &Manifest, session_id: &str, run_id: &str) {
    let waiting = run(&cluster.client(&manifest.keys["acme"]).unwrap(), session_id, run_id).await;
    let answer = json!({
        "sessionId": session_id, "runId": run_id, "decision": "DECISION_APPROVED",
        "interactionId": waiting.pending_interactions[0].interaction_id,
    });
    Call::method("acme", "Control/Answer", answer).succeed(cluster, manifest).await;
}
