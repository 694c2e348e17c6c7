//! Something of every kind for a case to aim at, with its owner's mark in all that can hold text.

use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::*;
use turnlog_testbed::Cluster;

use crate::access::{append, new_key};
use crate::data::notes::put_note;
use crate::harness::{log, parse};
use crate::workers::worker::apply;

pub const END_USER: &str = "ada";
/// This is in the prompts and in what else a browser must not see.
pub const STEERING: &str = "behind-the-scenes";

/// What a case's placeholders stand for.
pub struct Names {
    pub name: String,
    blob_id: String,
    key_id: String,
    pub webhook_id: String,
}

impl Names {
    /// Names that no tenant has.
    pub fn unused(name: String) -> Names {
        Names { name, blob_id: "0".repeat(64), key_id: "0".repeat(16), webhook_id: "none".into() }
    }

    pub fn fill(&self, text: &str) -> String {
        text.replace("$RESPONSE", "resp_2_$NAME-own")
            .replace("$NAME", &self.name)
            .replace("$BLOB", &self.blob_id)
            .replace("$KEY", &self.key_id)
            .replace("$HOOK", &self.webhook_id)
    }

    /// Makes the sessions those of another end user.
    pub async fn give_to(&self, owner: &Client, end_user: &str) {
        for session_id in ["", "-idle", "-waiting"].map(|suffix| format!("{}{suffix}", self.name)) {
            let update = parse(json!({"eventId": "given", "sessionUpdated": {"endUser": end_user}}));
            owner.append(&session_id, [update]).await.unwrap();
            owner.get_session(&session_id).await.unwrap();
        }
    }

    /// All that the owner is told of these things, to compare before and after.
    pub async fn state(&self, owner: &Client) -> String {
        let mut state = String::new();
        for session_id in ["", "-idle", "-waiting", "-own"].map(|suffix| format!("{}{suffix}", self.name)) {
            let request = ListRunsRequest { session_id: session_id.clone(), ..Default::default() };
            let runs: Vec<Run> = owner.list_runs(request).try_collect().await.unwrap();
            state += &format!("{:?}\n{runs:?}\n", log(owner, &session_id).await);
        }
        let secrets = owner.admin().list_secrets(ListSecretsRequest { end_user: self.name.clone() }).await;
        state + &format!("{:?} {:?}", secrets.unwrap().into_inner(), owner.blob(&self.blob_id).await.unwrap())
    }
}

pub async fn seed(cluster: &Cluster, client: &Client, name: String, mark: &str) -> Names {
    let words = format!("words of {mark}");
    let spec = AgentSpec { description: words.clone(), system_prompt: STEERING.into(), ..Default::default() };
    apply(client, &name, spec).await;
    for end_user in ["", &name].map(str::to_owned) {
        let secret = PutSecretRequest { name: name.clone(), value: words.clone(), end_user, oauth: None };
        client.admin().put_secret(secret).await.unwrap();
    }
    let (_, key_id) = new_key(client, &words, KeyScope::Read).await;
    let blob = PutBlobRequest { content: format!("{words} in {name}").into() };
    let blob_id = client.ingest().put_blob(blob).await.unwrap().into_inner().blob_id;

    let mut events = json!([
        {"sessionUpdated": {"title": words, "endUser": END_USER, "agent": name}},
        {"runId": "done", "runStarted": {}},
        {"runId": "done", "itemStarted": {"itemId": "said", "kind": 1, "role": "ROLE_USER", "parts": [
            {"partId": "text", "text": words}, {"partId": "file", "artifact": {"blobId": blob_id}},
        ]}},
        {"runId": "done", "itemCompleted": {"itemId": "said"}},
        {"runId": "done", "itemStarted": {"itemId": "prompt", "kind": 1, "role": "ROLE_SYSTEM", "parts": [
            {"text": format!("words {STEERING}")},
        ]}},
        {"runId": "done", "itemCompleted": {"itemId": "prompt"}},
        {"runId": "done", "usageReported": {"model": words, "usage": {"inputTokens": 1}}},
        {"runId": "done", "continuationCreated": {"continuationId": words, "kind": 1}},
        {"runId": "done", "runCompleted": {}},
    ]);
    let waiting = format!("{name}-waiting");
    for session_id in [&format!("{name}-idle"), &waiting] {
        append(client, session_id, events.clone()).await;
    }

    events.as_array_mut().unwrap().extend([
        json!({"linesKept": {"parts": [{"text": format!("{words:?}\n")}]}}),
        json!({"runId": "r", "runStarted": {}}),
        json!({"runId": "r", "interactionRequested": {"interactionId": "ask", "kind": 1, "prompt": words}}),
        json!({"runId": "r", "interactionRequested": {"interactionId": "tool", "kind": 3, "callId": "call"}}),
    ]);
    append(client, &name, events).await;
    let own = json!([
        {"sessionUpdated": {"title": words, "endUser": name}},
        {"runId": "response", "runStarted": {"agent": words, "assignment": {"responseRecord": "{}"}}},
        {"runId": "response", "runCompleted": {}},
    ]);
    append(client, &format!("{name}-own"), own).await;
    let budget = json!({"budget": {"endUser": name, "period": 1, "maxTokens": 1_000}});
    client.admin().set_budget(parse::<SetBudgetRequest>(budget)).await.unwrap();
    put_note(cluster, mark, &name, &words).await;
    let lease = json!({"sessionId": name, "runId": "r", "holder": STEERING, "periodMs": 3_600_000});
    client
        .ingest()
        .acquire_lease(serde_json::from_value::<AcquireLeaseRequest>(lease).unwrap())
        .await
        .unwrap();

    for session_id in [&name, &waiting] {
        let options = json!({"systemPrompt": STEERING});
        let message = json!({"sessionId": session_id, "idempotencyKey": "queued", "parts": [{"text": words}], "options": options});
        client
            .control()
            .send_message(serde_json::from_value::<SendMessageRequest>(message).unwrap())
            .await
            .unwrap();
    }
    Names { blob_id, key_id, ..Names::unused(name) }
}
