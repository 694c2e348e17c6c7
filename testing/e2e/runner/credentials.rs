//! Secrets that belong to one end user, and OAuth tokens that expire.

use futures::future::join_all;
use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{ListSecretsRequest, PutSecretRequest};
use turnlog_scripted_model::{Gate, Request, ScriptedModel};
use turnlog_testbed::Service;

use super::backend::Backend;
use super::stage::{Chat, Stage, call, cluster, merged, say};
use crate::harness::{parse, soon};

async fn put(stage: &Stage, end_user: &str, more: Value) {
    let secret = merged(json!({"name": "calendar", "endUser": end_user}), more);
    stage.client.admin().put_secret(parse::<PutSecretRequest>(secret)).await.unwrap();
}

/// A chat whose agent calls the backend once, with its end user's credential.
async fn chat(stage: &Stage, backend: &Backend) -> Chat {
    let spec = backend.as_tool(json!({"headers": {"authorization": "Bearer {{user_secrets.calendar}}"}}));
    let script = |request: &Request| match request.tool_results().len() {
        0 => call("c1", "order", json!({})),
        _ => say("Done."),
    };
    stage.chat_with(spec, ScriptedModel::with(script).await.unwrap()).await
}

/// What the model is told of that call.
async fn result(stage: &Stage, backend: &Backend, end_user: &str) -> String {
    let chat = chat(stage, backend).await;
    chat.completion_of(&chat.send_with("Go", json!({"endUser": end_user})).await).await;
    chat.results().await.remove(0)
}

fn bearers(backend: &Backend) -> Vec<String> {
    backend.received().iter().map(|request| request.header("authorization").replace("Bearer ", "")).collect()
}

fn expired(issuer: &Backend) -> Value {
    let oauth = json!({
        "tokenUrl": issuer.url, "refreshToken": "refresh-1", "clientId": "shop", "clientSecretName": "key",
        "expireTime": "2020-01-01T00:00:00Z",
    });
    json!({"value": "expired-access", "oauth": oauth})
}

#[tokio::test]
async fn a_credential_is_used_for_its_owners_runs_alone_and_is_never_shown() {
    let (stage, backend) = tokio::join!(Stage::start(), Backend::start(&[]));
    put(&stage, "", json!({"value": "the-tenants-own"})).await;
    put(&stage, "ada", json!({"value": "adas-token"})).await;
    put(&stage, "bob", json!({"value": "bobs-token"})).await;

    for end_user in ["ada", "bob"] {
        assert_eq!(result(&stage, &backend, end_user).await, "Bearer [redacted] {}");
    }
    for end_user in ["eve", ""] {
        let told = result(&stage, &backend, end_user).await;
        assert_eq!(told, "Not executed: the user's credential `calendar` has not been set.");
    }
    assert_eq!(bearers(&backend), ["adas-token", "bobs-token"]);

    let listed =
        stage.client.admin().list_secrets(ListSecretsRequest { end_user: "ada".into() }).await.unwrap();
    assert_eq!(Vec::from_iter(listed.get_ref().secrets.iter().map(|secret| &*secret.name)), ["calendar"]);
}

#[tokio::test]
async fn an_expired_token_is_renewed_once_however_many_runners_want_it() {
    let (stage, gate) = (Stage::on(cluster().replicas(Service::AgentRunner, 2)).await, Gate::new());
    let renewed = json!({"access_token": "new-access", "expires_in": 3_600}).to_string();
    let (issuer, backend) =
        (Backend::behind(gate.clone(), &[(200, &renewed)]).await, Backend::start(&[]).await);
    put(&stage, "ada", expired(&issuer)).await;

    let chats = join_all((0..8).map(|_| chat(&stage, &backend))).await;
    let run_ids = join_all(chats.iter().map(|chat| chat.send_with("Go", json!({"endUser": "ada"})))).await;
    soon("the renewal", gate.reached(1)).await;
    for chat in &chats {
        chat.first("the call", |event| matches!(event.body, Some(Body::ToolStarting(_)))).await;
    }
    gate.open();
    join_all(chats.iter().zip(&run_ids).map(|(chat, run_id)| chat.completion_of(run_id))).await;

    assert_eq!(bearers(&backend), ["new-access"; 8]);
    let [renewal] = &issuer.received()[..] else { panic!("{:?}", issuer.received()) };
    assert_eq!(renewal.body, "grant_type=refresh_token&refresh_token=refresh-1");
    assert!(renewal.header("authorization").starts_with("Basic "));
}

#[tokio::test]
async fn a_new_refresh_token_is_kept_a_failure_loses_nothing_and_a_revoked_one_is_not_tried_again() {
    let (stage, backend) = tokio::join!(Stage::start(), Backend::start(&[]));
    let brief =
        json!({"access_token": "brief-access", "refresh_token": "refresh-2", "expires_in": 0}).to_string();
    let issuer =
        Backend::start(&[(200, &brief), (500, "down"), (400, r#"{"error": "invalid_grant"}"#)]).await;
    put(&stage, "ada", expired(&issuer)).await;

    for told in ["Bearer [redacted]", "answered HTTP 500", "must connect again", "must connect again"] {
        let result = result(&stage, &backend, "ada").await;
        assert!(result.contains(told), "{result}");
    }
    let used =
        Vec::from_iter(issuer.received().iter().map(|got| got.body.rsplit('=').next().unwrap().to_owned()));
    assert_eq!(used, ["refresh-1", "refresh-2", "refresh-2"]);
    assert_eq!(bearers(&backend), ["brief-access"]);
}
