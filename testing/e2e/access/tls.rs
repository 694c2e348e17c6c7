//! TLS on the services' own ports.

use futures::TryStreamExt;
use reqwest::{Certificate, Version};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use turnlog_testbed::Certificates;

use super::{http, whole};
use crate::cli::user::{User, bare_command, finish};
use crate::harness::events::Producer;
use crate::harness::{cluster, soon};

#[tokio::test]
async fn a_port_speaks_grpc_and_both_kinds_of_http_over_tls_while_handshakes_stall() {
    let (ours, foreign) = (Certificates::create().unwrap(), Certificates::create().unwrap());
    let cluster = cluster().tls(&ours).start().await.unwrap();

    // Were these served in turn, each would hold up the rest for its whole limit, and `soon` would give up.
    let mut stalled = Vec::new();
    for _ in 0..50 {
        let mut connection =
            TcpStream::connect(cluster.ingest_url().trim_start_matches("https://")).await.unwrap();
        connection.write_all(&[0x16, 0x03, 0x01]).await.unwrap();
        stalled.push(connection);
    }
    let user = soon("a call past the stalled handshakes", User::new(&cluster)).await;
    user.client.append("s", Producer::new("r").turn("When?", "In May.")).await.unwrap();
    assert_eq!(user.client.subscribe("s", 0).try_next().await.unwrap().unwrap().seq, 1);

    let url = format!("{}/v1/sessions/s/stream?follow=false", cluster.projector_url());
    let trusting = || {
        reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([Certificate::from_pem(ours.ca_pem.as_bytes()).unwrap()])
    };
    for (client, version) in [(trusting(), Version::HTTP_2), (trusting().http1_only(), Version::HTTP_11)] {
        let response = client.build().unwrap().get(&url).bearer_auth(&user.key).send().await.unwrap();
        assert_eq!(response.version(), version);
        assert!(whole(response).await.contains("In May."));
    }
    assert!(http().get(url.replace("https", "http")).send().await.is_err());

    let export =
        async |ca_file: &str| user.run(&["export", "s", "-f", "markdown", "--ca-file", ca_file]).await;
    assert!(export(&ours.ca_file).await.success().contains("In May."));
    export(&foreign.ca_file).await.fails_with(&["cannot reach", "invalid peer certificate"]);
    export(&ours.key_file).await.fails_with(&["no PEM certificate"]);
    export("missing.pem").await.fails_with(&["missing.pem"]);
}

#[tokio::test]
async fn a_service_with_unusable_files_names_them_and_does_not_start() {
    let (ours, foreign) = (Certificates::create().unwrap(), Certificates::create().unwrap());
    // A port that is bound, so that nobody else has it, and does not listen.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();

    let mistakes: [(&[&str], &str); 5] = [
        (
            &["--tls-cert-file", &ours.cert_file, "--tls-key-file", &foreign.key_file],
            "not a certificate and its key",
        ),
        (
            &["--tls-cert-file", &ours.cert_file, "--tls-key-file", &ours.ca_file],
            "no unencrypted private key",
        ),
        (&["--tls-cert-file", "missing.pem", "--tls-key-file", &ours.key_file], "missing.pem"),
        (&["--nats-ca-file", "missing.pem"], "cannot use missing.pem for NATS"),
        (&["--nats-creds-file", &ours.ca_file], "ca.pem for NATS"),
    ];
    for (flags, cause) in mistakes {
        let mut command = bare_command(&["serve", "ingest", "--listen", "127.0.0.1:0"]);
        command
            .env("DATABASE_URL", format!("postgres://{address}/none"))
            .env("NATS_URL", format!("nats://{address}"));
        finish(command.args(flags), b"").await.fails_with(&[cause]);
    }
}
