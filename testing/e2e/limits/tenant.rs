//! The limits on what a tenant keeps beside its sessions, and on what it asks.

use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use tonic::Status;
use turnlog_client::v1::*;

use super::{Edge, filler, padded};
use crate::data::notes::note_context;
use crate::harness::parse;
use crate::workers::claimer::host;
use crate::workers::worker::{message, register};

/// How many calls compete for the last place.
const RIVALS: usize = 8;

pub async fn agent(edge: &Edge<'_>) {
    let spec = |size| padded(size, |system_prompt| AgentSpec { system_prompt, ..Default::default() });
    let request = |size| ApplyAgentRequest { name: "large".into(), spec: Some(spec(size)) };
    edge.try_both(async |size| edge.client.admin().apply_agent(request(size)).await).await;

    register(&edge.client, AgentLimits::default()).await;
    let tool = |description| ClientTool {
        name: "a".into(),
        description,
        parameters: "{}".into(),
        ..Default::default()
    };
    let options =
        |size| padded(size, |text| RunOptions { client_tools: vec![tool(text)], ..Default::default() });
    let request =
        |size| SendMessageRequest { options: Some(options(size)), ..message("s", "Go.", BusyPolicy::Queue) };
    edge.try_both(async |size| edge.client.control().send_message(request(size)).await).await;
}

async fn put_secret(edge: &Edge<'_>, name: impl ToString, value: String) -> Result<(), Status> {
    edge.client
        .admin()
        .put_secret(PutSecretRequest { name: name.to_string(), value, ..Default::default() })
        .await
        .map(drop)
}

pub async fn secret(edge: &Edge<'_>) {
    edge.try_both(async |size| put_secret(edge, "large", filler(size)).await).await;
}

pub async fn secrets(edge: &Edge<'_>) {
    fill(edge, edge.limit.max, async |number| put_secret(edge, number, "old".into()).await).await;
    put_secret(edge, 0, "new".into()).await.unwrap();
}

async fn create_webhook(edge: &Edge<'_>, url_bytes: usize) -> Result<(), Status> {
    let url = format!("{:a<url_bytes$}", "http://127.0.0.1/");
    edge.client.admin().create_webhook(CreateWebhookRequest { url, ..Default::default() }).await.map(drop)
}

pub async fn webhooks(edge: &Edge<'_>) {
    fill(edge, edge.limit.max, async |_| create_webhook(edge, 0).await).await;
}

pub async fn identity_provider(edge: &Edge<'_>) {
    let issuer = crate::access::sign_in::Issuer::start().await;
    edge.try_both(async |size| {
        let mut request = issuer.for_staff("console");
        let provider = request.provider.as_mut().unwrap();
        provider.name_claim = "n".repeat(1_000);
        provider.name_claim = "n".repeat(size + 1_000 - prost::Message::encoded_len(provider));
        edge.client.admin().set_identity_provider(request).await
    })
    .await;
}

pub async fn webhook_url(edge: &Edge<'_>) {
    edge.try_both(async |size| create_webhook(edge, size).await).await;
}

pub async fn keys(edge: &Edge<'_>) {
    let request = || CreateKeyRequest { name: "k".into(), scope: KeyScope::Read.into(), expire_time: None };
    let create = async |_| edge.client.admin().create_key(request()).await.map(drop);
    let key = edge.client.admin().create_key(request()).await.unwrap().into_inner().key.unwrap();

    // The tenant has that key, and its first.
    fill(edge, edge.limit.max - 2, create).await;
    edge.client.admin().revoke_key(RevokeKeyRequest { key_id: key.key_id }).await.unwrap();
    create(0).await.unwrap();
}

/// Takes the places that are left. Of several calls for the last one, only one gets it.
async fn fill(edge: &Edge<'_>, room: usize, create: impl AsyncFn(usize) -> Result<(), Status>) {
    let calls = stream::iter(0..room - 1).map(|number| create(number));
    calls.buffer_unordered(RIVALS).try_collect::<Vec<()>>().await.unwrap();

    let rivals = join_all((room..room + RIVALS).map(|number| create(number))).await;
    assert_eq!(rivals.iter().flatten().count(), 1, "{rivals:?}");
    edge.refuses(create(room + RIVALS)).await;
}

async fn mint(edge: &Edge<'_>, agents: Vec<String>, lifetime_ms: usize) -> Result<String, Status> {
    let rights = vec![TokenRight::Read.into()];
    let grant = Some(TokenGrant { end_user: "ada".into(), rights, agents, ..Default::default() });
    let request = CreateTokenRequest { grant, lifetime_ms: lifetime_ms as u32 };
    Ok(edge.client.admin().create_token(request).await?.into_inner().token)
}

async fn assert_works(edge: &Edge<'_>, token: &str) {
    edge.cluster
        .client(token)
        .unwrap()
        .sessions()
        .list_sessions(ListSessionsRequest::default())
        .await
        .unwrap();
}

pub async fn token(edge: &Edge<'_>) {
    let names = |last_bytes| [vec![filler(256); 11], vec![filler(last_bytes)]].concat();
    let (mut last_bytes, mut longest) = (1, String::new());
    while let Ok(token) = mint(edge, names(last_bytes), 0).await {
        (last_bytes, longest) = (last_bytes + 1, token);
    }

    // Base64 skips some lengths.
    assert!([edge.limit.max - 1, edge.limit.max].contains(&longest.len()), "{}", longest.len());
    assert_works(edge, &longest).await;
    edge.refuses(mint(edge, names(last_bytes), 0)).await;
}

pub async fn token_lifetime(edge: &Edge<'_>) {
    let token = edge.try_both(async |lifetime_ms| mint(edge, Vec::new(), lifetime_ms).await).await;
    assert_works(edge, &token).await;
}

/// Only a runner writes notes, so the test stands in for one.
async fn remember(edge: &Edge<'_>, notes: &[String]) -> Result<Vec<String>, Status> {
    let store = host(edge.cluster, None).await.store;
    let context = note_context(&store, edge.tenant, "repo").await;
    for note in notes {
        store.add_note(&context, note).await?;
    }
    Ok(store.prompt_notes(&context).await?)
}

async fn open_session(edge: &Edge<'_>) {
    edge.client.append("repo", [parse(json!({"eventId": "e", "sessionUpdated": {}}))]).await.unwrap();
}

pub async fn note(edge: &Edge<'_>) {
    open_session(edge).await;
    edge.try_both(async |size| remember(edge, &[filler(size)]).await).await;
}

/// This limit refuses nothing: the oldest note makes room.
pub async fn notes(edge: &Edge<'_>) {
    open_session(edge).await;
    let notes: Vec<String> = (0..=edge.limit.max).map(|number| number.to_string()).collect();
    let (fitting, more) = notes.split_at(edge.limit.max);
    assert_eq!(remember(edge, fitting).await.unwrap(), fitting);
    assert_eq!(remember(edge, more).await.unwrap(), notes[1..]);
}

pub async fn query(edge: &Edge<'_>) {
    let request = |size| SearchMessagesRequest { query: filler(size), ..Default::default() };
    edge.try_both(async |size| edge.client.sessions().search_messages(request(size)).await).await;
}
