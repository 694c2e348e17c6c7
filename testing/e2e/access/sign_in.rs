//! The tokens of a tenant's identity provider. `scripts/interop sign-in` has the flow itself, with a real provider.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::routing::get;
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::TryStreamExt;
use futures::future::join_all;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use turnlog_client::Client;
use turnlog_client::v1::*;
use turnlog_testbed::Cluster;

use super::{append, until_refused};
use crate::cli::user::User;
use crate::harness::{cluster, parse, reason, soon, start, start_with};

/// Publishes one key, and signs with it.
pub struct Issuer {
    url: String,
    key: EncodingKey,
    fetch_count: Arc<AtomicUsize>,
}

impl Issuer {
    pub async fn start() -> Issuer {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (pair, fetch_count) = (Ed25519KeyPair::generate().unwrap(), Arc::new(AtomicUsize::new(0)));

        let x = BASE64_URL_SAFE_NO_PAD.encode(pair.public_key());
        let keys = json!({"keys": [
            {"kty": "of the future"},
            {"kty": "oct", "kid": "shared", "k": BASE64_URL_SAFE_NO_PAD.encode("public words")},
            {"kty": "OKP", "kid": "first", "crv": "Ed25519", "x": x},
        ]});
        let (configuration, counted) =
            (json!({"issuer": url, "jwks_uri": format!("{url}/keys")}), fetch_count.clone());
        let give_keys = async move || {
            counted.fetch_add(1, Ordering::Relaxed);
            Json(keys)
        };
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(Json(configuration)))
            .route("/keys", get(give_keys));
        tokio::spawn(async { axum::serve(listener, routes).await });

        Issuer { url, key: EncodingKey::from_ed_der(pair.to_pkcs8().unwrap().as_ref()), fetch_count }
    }

    /// Those in the group `support` may write.
    pub fn for_staff(&self, audience: &str) -> SetIdentityProviderRequest {
        let staff = json!([{"claim": "groups", "value": "support", "scope": "KEY_SCOPE_WRITE"}]);
        parse(json!({"provider": {"issuer": self.url, "audiences": [audience], "staff": staff}}))
    }

    fn claims(&self, more: &Value) -> Value {
        let now = get_current_timestamp();
        let mut claims = json!({"iss": self.url, "aud": "app", "sub": "u1", "iat": now, "exp": now + 600});
        claims.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        claims
    }

    fn sign(&self, key_id: &str, more: &Value) -> String {
        let header = Header { kid: Some(key_id.into()), ..Header::new(Algorithm::EdDSA) };
        jsonwebtoken::encode(&header, &self.claims(more), &self.key).unwrap()
    }
}

fn holder(cluster: &Cluster, jwt: &str) -> Client {
    let builder = Client::builder(cluster.ingest_url(), jwt).projector_url(cluster.projector_url());
    builder.tenant("acme").build().unwrap()
}

fn staff() -> Value {
    json!({"groups": ["support"], "email": "ada@acme.example", "email_verified": true})
}

#[tokio::test]
async fn staff_have_their_scope_and_are_named_whatever_they_claim() {
    let ((cluster, acme), issuer) = tokio::join!(start(), Issuer::start());
    acme.client.admin().set_identity_provider(issuer.for_staff("app")).await.unwrap();
    let ada = holder(&cluster, &issuer.sign("first", &staff()));

    let request = json!({"interactionId": "i", "kind": "INTERACTION_KIND_APPROVAL", "staffOnly": true});
    append(
        &ada,
        "s",
        json!([{"runId": "r", "runStarted": {}}, {"runId": "r", "interactionRequested": request}]),
    )
    .await;
    let answer = json!({
        "sessionId": "s", "runId": "r", "interactionId": "i", "decision": "DECISION_APPROVED", "actor": {"person": "bob"},
    });
    ada.control().answer(parse::<AnswerRequest>(answer)).await.unwrap();

    let resolution = crate::harness::history(&ada, "s").await.remove(0).resolution.unwrap();
    let expected =
        Actor { kind: ActorKind::Person.into(), id: "u1".into(), person: "ada@acme.example".into() };
    assert_eq!(resolution.actor.as_deref(), Some(&expected));

    ada.control().delete_session(DeleteSessionRequest { session_id: "s".into() }).await.unwrap();
    let newest = acme.client.list_audit_entries(Default::default()).try_next().await.unwrap().unwrap();
    assert_eq!((newest.actor.as_str(), newest.target.as_str()), ("person ada@acme.example", "s"));
    assert_eq!(reason(ada.admin().list_keys(ListKeysRequest::default()).await), "insufficient_scope");

    let outsider = holder(&cluster, &issuer.sign("first", &json!({})));
    assert_eq!(reason(outsider.get_session("s").await), "insufficient_scope");
}

#[tokio::test]
async fn an_end_user_has_only_her_own_sessions_and_her_token_ends_when_she_is_erased() {
    let ((cluster, acme), issuer) = tokio::join!(start(), Issuer::start());
    let command =
        ["sign-in", "set", &issuer.url, "--audience", "app", "--end-users", "sub", "--rights", "read"];
    let (url, projector_url) = (cluster.ingest_url().into(), cluster.projector_url().into());
    let user = User { url, projector_url, key: acme.api_key.clone(), client: acme.client.clone() };
    let shown = user.run(&command).await.success();
    assert!(shown.contains("named by sub; may read\n"), "{shown}");

    for (session_id, end_user) in [("hers", "u1"), ("his", "u2")] {
        append(&acme.client, session_id, json!([{"sessionUpdated": {"endUser": end_user}}])).await;
    }
    let client = holder(&cluster, &issuer.sign("first", &json!({})));
    assert_eq!(client.get_session("hers").await.unwrap().end_user, "u1");
    assert_eq!(reason(client.get_session("his").await), "session_not_found");
    assert_eq!(reason(client.control().cancel(CancelRequest::default()).await), "insufficient_rights");

    acme.client.admin().delete_end_user(DeleteEndUserRequest { end_user: "u1".into() }).await.unwrap();
    assert_eq!(reason(client.get_session("hers").await), "token_expired");
}

#[tokio::test]
async fn open_calls_end_with_their_token_their_rule_and_their_tenant() {
    let ((cluster, acme), issuer) = tokio::join!(start(), Issuer::start());
    acme.client.admin().set_identity_provider(issuer.for_staff("app")).await.unwrap();
    append(&acme.client, "s", json!([{"runId": "r", "runStarted": {}}])).await;
    let follow = async |claims: Value| {
        let mut events = holder(&cluster, &issuer.sign("first", &claims)).subscribe("s", 0);
        events.try_next().await.unwrap();
        events
    };

    let mut lasting = follow(staff()).await;
    let mut brief = follow(json!({"groups": "support", "exp": get_current_timestamp() + 10})).await;
    assert_eq!(reason(soon("the expiry", brief.try_next()).await), "token_expired");

    acme.client.admin().set_identity_provider(issuer.for_staff("another app")).await.unwrap();
    assert_eq!(reason(soon("the change", lasting.try_next()).await), "invalid_key");

    acme.client.admin().set_identity_provider(issuer.for_staff("app")).await.unwrap();
    let ada = holder(&cluster, &issuer.sign("first", &staff()));
    until_refused(&ada, None).await;
    let operator = cluster.client(cluster.admin_key()).unwrap();
    operator.admin().suspend_tenant(SuspendTenantRequest { name: "acme".into() }).await.unwrap();
    until_refused(&ada, Some("tenant_suspended")).await;
}

#[tokio::test]
async fn a_shared_secret_signs_nothing_and_unknown_keys_do_not_flood_the_issuer() {
    let ((cluster, acme), issuer) = tokio::join!(start(), Issuer::start());
    acme.client.admin().set_identity_provider(issuer.for_staff("app")).await.unwrap();
    let refusal =
        async |jwt: String| holder(&cluster, &jwt).admin().get_caller(GetCallerRequest {}).await.unwrap_err();

    let secret = EncodingKey::from_secret(b"public words").unwrap();
    for key_id in ["shared", "first"] {
        let header = Header { kid: Some(key_id.into()), ..Header::new(Algorithm::HS256) };
        let forged = jsonwebtoken::encode(&header, &issuer.claims(&staff()), &secret).unwrap();
        assert!(refusal(forged).await.message().contains("none of its issuer's keys"));
    }

    let before = issuer.fetch_count.load(Ordering::Relaxed);
    join_all((0..100).map(|number| refusal(issuer.sign(&format!("new {number}"), &staff())))).await;
    let fetch_count = issuer.fetch_count.load(Ordering::Relaxed) - before;
    assert!((1..10).contains(&fetch_count), "{fetch_count}");

    let unnamed = cluster.client(&issuer.sign("first", &staff())).unwrap();
    assert!(unnamed.get_session("s").await.unwrap_err().message().contains("turnlog-tenant"));
}

#[tokio::test]
async fn an_issuer_is_held_to_the_egress_rule_and_to_https() {
    let ((_cluster, acme), issuer) =
        tokio::join!(start_with(cluster().env("TURNLOG_EGRESS_ALLOW", "")), Issuer::start());
    let refusal = async |url: &str| {
        let mut request = issuer.for_staff("app");
        request.provider.as_mut().unwrap().issuer = url.to_owned();
        acme.client.admin().set_identity_provider(request).await.unwrap_err().message().to_owned()
    };

    for url in [issuer.url.clone(), issuer.url.replace("127.0.0.1", "localhost")] {
        assert!(refusal(&url).await.contains("TURNLOG_EGRESS_ALLOW"));
    }
    assert!(refusal("http://127.0.0.2").await.contains("is not an https URL"));
    assert_eq!(issuer.fetch_count.load(Ordering::Relaxed), 0);

    let stored = acme.client.admin().get_identity_provider(GetIdentityProviderRequest {}).await.unwrap();
    assert_eq!(stored.into_inner().provider, None);
}
