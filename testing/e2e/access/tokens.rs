//! A browser token's life: minting, travelling in a query, and ending.

mod errors;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use turnlog_client::v1::TokenRight::{Cancel, Read};
use turnlog_client::v1::*;
use turnlog_testbed::Service;

use super::{http, mint, new_key, outcome, revoke, until_refused, whole};
use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, reason, start, start_with};
use crate::traces::traced_cluster;

fn request(json: Value) -> CreateTokenRequest {
    serde_json::from_value(json).unwrap()
}

#[tokio::test]
async fn a_token_works_on_any_replica_until_it_expires_or_its_key_is_revoked() {
    let (cluster, tenant) = start_with(cluster().replicas(Service::Projector, 2)).await;
    let (api_key, key_id) = new_key(&tenant.client, "minter", KeyScope::Write).await;
    let minter = cluster.client(&api_key).unwrap();
    let follow = |replica, token: &str| {
        let url = cluster.replica(Service::Projector, replica).url();
        http().get(format!("{url}/v1/sessions/s/stream?access_token={token}&format=ag-ui")).send()
    };

    let token = mint(&minter, json!({"sessionId": "s"}), &[Read, Cancel]).await;
    let streams = [follow(0, &token).await.unwrap(), follow(1, &token).await.unwrap()];
    tenant.client.append("s", Producer::new("r").turn("When?", "In May.")).await.unwrap();

    let brief = request(json!({"grant": {"sessionId": "s", "rights": [1]}, "lifetimeMs": 3_000}));
    let brief = minter.admin().create_token(brief).await.unwrap().into_inner().token;
    assert!(whole(follow(1, &brief).await.unwrap()).await.contains("token_expired"));
    assert_eq!(follow(0, &brief).await.unwrap().status(), 401);

    revoke(&tenant.client, &key_id).await;
    for stream in streams {
        let body = whole(stream).await;
        assert!(body.contains("In May.") && body.contains("\n\n: key_revoked: "), "{body}");
    }
    until_refused(&cluster.client(&token).unwrap(), Some("key_revoked")).await;
}

#[tokio::test]
async fn a_token_is_minted_only_within_its_keys_scope_and_cannot_be_altered() {
    let (cluster, tenant) = start().await;
    let reader = cluster.client(&new_key(&tenant.client, "reader", KeyScope::Read).await.0).unwrap();
    let inside = cluster.client_builder(cluster.admin_key()).tenant("acme").build().unwrap();
    let grant = json!({"sessionId": "mine", "rights": [1]});

    let refusals = [
        (&reader, json!({"grant": {"sessionId": "s", "rights": [1, 2]}}), "insufficient_scope"),
        (&reader, json!({"grant": {"rights": [1]}}), "invalid_request"),
        (&reader, json!({"grant": {"sessionId": "s"}}), "invalid_request"),
        (&reader, json!({"grant": {"sessionId": "s", "rights": [1, 0]}}), "invalid_request"),
        (&reader, json!({"grant": grant, "lifetimeMs": 3_600_001}), "limit_exceeded"),
        (
            &reader,
            json!({"grant": {"endUser": "a", "rights": [1], "agents": vec!["a"; 2_000]}}),
            "limit_exceeded",
        ),
        (&inside, json!({"grant": grant}), "wrong_key"),
    ];
    for (client, asked, expected) in refusals {
        assert_eq!(reason(client.admin().create_token(request(asked)).await), expected);
    }

    tenant.client.append("hers", [Producer::new("r").start()]).await.unwrap();
    let token = mint(&reader, grant, &[Read]).await;
    let (claims, signature) = token.strip_prefix("tlt_").unwrap().split_once('.').unwrap();
    let mut claims = BASE64_URL_SAFE_NO_PAD.decode(claims).unwrap();
    let at = claims.windows(4).rposition(|bytes| bytes == b"mine").unwrap();
    claims[at..at + 4].copy_from_slice(b"hers");
    let claims = BASE64_URL_SAFE_NO_PAD.encode(claims);

    for altered in
        [format!("tlt_{claims}.{signature}"), format!("tlt_{claims}."), "tlt_.".into(), "tlt_é".into()]
    {
        let url = format!(
            "{}/v1/sessions/hers/stream?format=ag-ui&access_token={altered}",
            cluster.projector_url()
        );
        assert_eq!(outcome(http().get(url)).await, "invalid_key");
    }
}

#[tokio::test]
async fn only_a_token_may_be_in_a_query_only_for_a_stream_or_a_blob_and_it_reaches_no_log_or_span() {
    let (cluster, client, spans) = traced_cluster(cluster().env("RUST_LOG", "trace")).await;
    let (api_key, _) = new_key(&client, "key", KeyScope::Read).await;
    let token = mint(&client, json!({"sessionId": "s"}), &[Read]).await;
    client.append("s", Producer::new("r").turn("When?", "In May.")).await.unwrap();

    let by_http_2 = reqwest::Client::builder().no_proxy().http2_prior_knowledge().build().unwrap();
    let stream = "sessions/s/stream?format=ag-ui&follow=false";
    let calls = [
        (stream, token.as_str(), "ok"),
        (stream, &api_key, "invalid_key"),
        (stream, cluster.admin_key(), "invalid_key"),
        ("sessions/s/stream?unknown=1", &token, "invalid_request"),
        ("sessions/s/export?format=messages", &token, "invalid_key"),
        ("blobs/00?", &token, "not_found"),
    ];
    for (path, secret, expected) in calls {
        let url = format!("{}/v1/{path}&access_token={secret}", cluster.projector_url());
        assert_eq!(
            [outcome(http().get(&url)).await, outcome(by_http_2.get(&url)).await],
            [expected; 2],
            "{path}"
        );
    }

    let exported =
        || Some(format!("{:?}", spans.lock().unwrap())).filter(|spans| spans.contains("GET /v1/blobs/"));
    let mut seen = eventually("the last call's span", async || exported()).await;
    seen.extend(cluster.replicas().iter().map(|replica| replica.log()));
    for secret in [token.as_str(), &api_key, cluster.admin_key()] {
        assert!(!seen.contains(&secret[secret.len() - 24..]), "{secret} was logged or traced");
    }
}
