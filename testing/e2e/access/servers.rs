//! TLS and credentials towards real Postgres and NATS servers that accept nothing less.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use nkeys::KeyPair;
use serde_json::{Value, json};
use turnlog_local::{Nats, Postgres};
use turnlog_testbed::{Builder, Certificates};

use crate::cli::user::{bare_command, read_until};
use crate::harness::events::Producer;
use crate::harness::{cluster, history, soon, start_with};

/// Stores a turn and reads it back, which takes both servers, and looks for `secret` in the fullest logs.
async fn works_and_never_logs(builder: Builder, secret: &str) {
    let (cluster, tenant) = start_with(builder.env("RUST_LOG", "trace")).await;
    tenant.client.append("s", Producer::new("r").turn("When?", "In May.")).await.unwrap();
    assert_eq!(history(&tenant.client, "s").await.len(), 2);

    for replica in cluster.replicas() {
        let log = replica.log();
        assert!(log.contains("async_nats") && !log.contains(secret), "{secret} was logged");
    }
}

/// Waits for a service with these settings to say why it cannot connect, with no secret in what it says.
async fn complains(settings: &[(&str, &str)], cause: &str, secret: &str) {
    let mut command = bare_command(&["serve", "reducer", "--listen", "127.0.0.1:0"]);
    let mut service = command.envs(settings.iter().copied()).spawn().unwrap();
    assert!(!soon(cause, read_until(&mut service.stderr, cause)).await.contains(secret));
}

#[tokio::test]
async fn both_servers_are_verified_and_nats_gets_a_client_certificate_and_a_password() {
    let (ours, foreign) = (Certificates::create().unwrap(), Certificates::create().unwrap());
    let Certificates { ca_file, cert_file, key_file, .. } = &ours;
    let folder = tempfile::tempdir().unwrap();

    let mut postgres = Postgres::start(folder.path().join("postgres")).await.unwrap();
    let [cert_pem, key_pem] = [cert_file, key_file].map(|path| fs::read_to_string(path).unwrap());
    postgres.require_tls(&cert_pem, &key_pem).await.unwrap();
    let database_url =
        |ca_file: &str| format!("{}?sslmode=verify-full&sslrootcert={ca_file}", postgres.url());

    let config = format!(
        "tls {{ cert_file: {cert_file:?}, key_file: {key_file:?}, ca_file: {ca_file:?}, verify: true }}
         authorization {{ user: turnlog, password: \"opensesame/@,\" }}"
    );
    let nats = Nats::start_configured(folder.path().join("nats"), &config).await.unwrap();
    let nats_url = |password: &str| nats.url().replace("nats://", &format!("tls://turnlog:{password}@"));

    let (good_database, good_nats) = (database_url(ca_file), nats_url("opensesame%2F%40%2C"));
    let settings = [
        ("DATABASE_URL", good_database.as_str()),
        ("NATS_URL", &good_nats),
        ("TURNLOG_NATS_CA_FILE", ca_file),
        ("TURNLOG_NATS_CERT_FILE", cert_file),
        ("TURNLOG_NATS_KEY_FILE", key_file),
    ];
    let builder = settings.iter().fold(cluster(), |builder, (name, value)| builder.env(*name, *value));
    works_and_never_logs(builder, "opensesame").await;

    let mistakes = [
        ("DATABASE_URL", database_url(&foreign.ca_file), "invalid peer certificate"),
        ("DATABASE_URL", format!("{}?sslmode=disable", postgres.url()), "no encryption"),
        ("TURNLOG_NATS_CA_FILE", foreign.ca_file.clone(), "invalid peer certificate"),
        ("NATS_URL", nats_url("opensesame"), "authorization violation"),
    ];
    for (name, value, cause) in mistakes {
        complains(&[&settings[..], &[(name, value.as_str())]].concat(), cause, "opensesame").await;
    }
}

#[tokio::test]
async fn nats_takes_a_token_in_its_address() {
    let folder = tempfile::tempdir().unwrap();
    let nats = Nats::start_configured(&folder, "authorization { token: opensesame }").await.unwrap();
    works_and_never_logs(cluster().env("NATS_URL", nats.url().replace("//", "//opensesame@")), "opensesame")
        .await;
}

#[tokio::test]
async fn nats_takes_a_credentials_file() {
    let (operator, account, user) = (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_user());
    let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1, "imports": -1, "exports": -1});
    let config = format!(
        "operator: {:?}\nresolver: MEMORY\nresolver_preload {{ {}: {:?} }}",
        jwt(&operator, &operator, json!({"type": "operator"})),
        account.public_key(),
        jwt(&operator, &account, json!({"type": "account", "limits": limits})),
    );
    let folder = tempfile::tempdir().unwrap();
    let nats = Nats::start_configured(&folder, &config).await.unwrap();

    let (user_jwt, seed) = (
        jwt(&account, &user, json!({"type": "user", "subs": -1, "data": -1, "payload": -1})),
        user.seed().unwrap(),
    );
    let block =
        |name: &str, text: &str| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
    let creds_file = folder.path().join("user.creds");
    fs::write(&creds_file, block("NATS USER JWT", &user_jwt) + &block("USER NKEY SEED", &seed)).unwrap();

    let builder =
        cluster().env("NATS_URL", nats.url()).env("TURNLOG_NATS_CREDS_FILE", creds_file.to_str().unwrap());
    works_and_never_logs(builder, &seed).await;
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, mut nats: Value) -> String {
    nats["version"] = json!(2);
    let claims = json!({"iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
    let parts = [json!({"typ": "JWT", "alg": "ed25519-nkey"}), claims];

    let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}
