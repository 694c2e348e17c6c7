//! Who may do what: keys, browser tokens, the operator, and TLS.

mod browser;
mod isolation;
mod keys;
mod operator;
mod ownership;
mod servers;
pub mod sign_in;
mod tls;
mod tokens;

use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use turnlog_client::Client;
use turnlog_client::v1::*;

use crate::harness::{eventually, http, soon};

pub async fn new_key(client: &Client, name: &str, scope: KeyScope) -> (String, String) {
    let request = CreateKeyRequest { name: name.into(), scope: scope.into(), expire_time: None };
    let created = client.admin().create_key(request).await.unwrap().into_inner();
    (created.api_key, created.key.unwrap().key_id)
}

async fn revoke(client: &Client, key_id: &str) {
    client.admin().revoke_key(RevokeKeyRequest { key_id: key_id.into() }).await.unwrap();
}

/// Mints a token. The grant is proto3 JSON, less its rights.
pub async fn mint(client: &Client, grant: Value, rights: &[TokenRight]) -> String {
    let rights = rights.iter().map(|right| *right as i32).collect();
    let grant = Some(TokenGrant { rights, ..serde_json::from_value(grant).unwrap() });
    let request = CreateTokenRequest { grant, lifetime_ms: 0 };
    client.admin().create_token(request).await.unwrap().into_inner().token
}

/// Appends events that are given as proto3 JSON, and numbers them within this call.
async fn append(client: &Client, session_id: &str, events: Value) {
    let events: Vec<Event> = serde_json::from_value(events).unwrap();
    let numbered = (1..).zip(events).map(|(number, event)| Event { event_id: format!("e{number}"), ..event });
    client.append(session_id, numbered).await.unwrap();
}

/// The reason in the answer to a plain HTTP call, or `ok`.
async fn outcome(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    if response.status().is_success() {
        return "ok".into();
    }
    response.json::<Value>().await.unwrap()["reason"].as_str().unwrap().to_owned()
}

/// The whole of a body, which must end by itself.
async fn whole(response: Response) -> String {
    soon("the end of a body", response.text()).await.unwrap()
}

/// Waits until both services give this client the same answer: a reason, or `None` for no refusal.
async fn until_refused(client: &Client, reason: Option<&str>) {
    eventually("the refusal to change", async || {
        let by_ingest = client.control().cancel(CancelRequest::default()).await.map(drop).map_err(Into::into);
        let by_projector = client.get_session("").await.map(drop);

        // A call that is let in is found to name no session.
        let expected = Some(reason.unwrap_or("invalid_request"));
        let agrees = |answer: turnlog_client::Result<()>| answer.unwrap_err().reason() == expected;
        (agrees(by_ingest) && agrees(by_projector)).then_some(())
    })
    .await;
}
