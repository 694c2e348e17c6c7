//! Traces and metrics, as a caller, a scraper and a collector see them.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::response::AppendHeaders;
use bytes::Bytes;
use http::Uri;
use http_body_util::{BodyExt, Full};
use opentelemetry::KeyValue;
use tokio::net::TcpListener;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tracing::field::Empty;
use turnlog_host::telemetry;

use crate::fixture::{Fixture, answer};

const TRACE_ID: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

async fn trace_parent_in_handler(server: &Fixture, incoming: &str) -> String {
    let (_, reply) = answer(server.post("Append", "{}").header("traceparent", incoming)).await;
    reply["receipts"][2]["message"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_call_joins_its_callers_trace_or_starts_one() {
    let server = Fixture::start().await;

    let joined = trace_parent_in_handler(&server, PARENT).await;
    let started = trace_parent_in_handler(&server, "nonsense").await;

    assert!(joined.contains(TRACE_ID) && joined != PARENT, "{joined}");
    assert!(started.len() == PARENT.len() && !started.contains(TRACE_ID), "{started}");
    assert_eq!(telemetry::trace_parent(&tracing::Span::none()), "");
}

#[tokio::test]
async fn a_counter_is_scraped_with_the_suffix_total() {
    let server = Fixture::start().await;
    let counter = opentelemetry::global::meter("turnlog").u64_counter("stream_conformance_error").build();
    counter.add(2, &[KeyValue::new("source", "ksadk")]);

    let scrape = server.get("/metrics").send().await.unwrap().text().await.unwrap();

    assert!(scrape.contains("\nstream_conformance_error_total{source=\"ksadk\"} 2\n"), "{scrape}");
}

#[tokio::test]
async fn spans_and_metrics_reach_a_collector_by_either_protocol_however_quiet_the_log() {
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let identity = Identity::from_pem(certified.cert.pem(), certified.signing_key.serialize_pem());
    let authority = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&authority, certified.cert.pem()).unwrap();

    let protocols = [
        ("http/protobuf", "/v1/traces", "/v1/metrics"),
        ("grpc", "TraceService/Export", "MetricsService/Export"),
    ];
    // With TLS, the collector is trusted through the exporter's own variable, or as one of the system's roots.
    let trusts = [None, Some("OTEL_EXPORTER_OTLP_CERTIFICATE"), Some("SSL_CERT_FILE")];

    for ((protocol, traces, metrics), trust) in
        protocols.iter().flat_map(|way| trusts.map(|trust| (*way, trust)))
    {
        let (url, received) = collector(trust.map(|_| identity.clone())).await;

        let output = tokio::process::Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--exact", "telemetry::exporting_process"])
            .env_clear()
            .envs([("OTEL_EXPORTER_OTLP_ENDPOINT", url.as_str()), ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)])
            .envs([("RUST_LOG", "warn"), ("TURNLOG_LOG_FORMAT", "json")])
            .envs(trust.map(|variable| (variable, authority.path())))
            .output()
            .await
            .unwrap();

        let received = received.lock().unwrap().clone();
        assert!(output.status.success(), "{output:?}");
        for expected in
            [traces, metrics, "turnlog-test", "turnlog.v1.IngestService/Append", "acme", "widgets"]
        {
            assert!(received.contains(expected), "{protocol}, {trust:?} sent no {expected}: {output:?}");
        }
        assert!(received.contains("GET /v1/things/{id}") && !received.contains("healthz"), "{received}");

        let lines = serde_json::Deserializer::from_slice(&output.stderr).into_iter::<serde_json::Value>();
        let lines: Vec<_> = lines.map(Result::unwrap).collect();
        assert_eq!(lines.len(), 2, "{lines:?}");
        for line in lines {
            let fields = ["message", "tenant", "session", "run", "trace_id"].map(|name| &line[name]);
            assert_eq!(fields, ["odd", "acme", "s\"1", "r1", TRACE_ID]);
        }
    }
}

#[tokio::test]
#[ignore = "the test above runs it, with an environment of its own"]
async fn exporting_process() {
    let telemetry = telemetry::init("test").unwrap();
    let server = Fixture::start_without_telemetry().await;

    assert!(trace_parent_in_handler(&server, PARENT).await.contains(TRACE_ID));
    server.get("/v1/things/1").send().await.unwrap();
    server.get("/healthz").send().await.unwrap();
    opentelemetry::global::meter("turnlog").u64_counter("widgets").build().add(1, &[]);

    let work = tracing::info_span!(target: "turnlog", "work", tenant = %"acme", session = Empty);
    telemetry::set_parent(&work, PARENT);
    work.record("session", "s\"1");
    let step = tracing::info_span!(target: "turnlog", parent: &work, "step", run = "r1");
    step.in_scope(|| tracing::warn!("odd"));
    tracing::warn!(parent: &step, "odd");

    server.shutdown.cancel();
    server.serving.await.unwrap().unwrap();
    telemetry.shutdown().await;
}

/// Keeps each path and body as text, in which protobuf's strings can be found.
async fn collector(identity: Option<Identity>) -> (String, Arc<Mutex<String>>) {
    let received = Arc::new(Mutex::new(String::new()));
    let kept = received.clone();
    let receive = async move |uri: Uri, body: Bytes| {
        kept.lock().unwrap().extend([uri.path(), &String::from_utf8_lossy(&body)]);

        let is_grpc = uri.path().ends_with("/Export");
        let empty_reply = Full::new(Bytes::from_static(if is_grpc { &[0; 5] } else { &[] }));
        let trailers = std::future::ready(Some(Ok(http::HeaderMap::from_iter([(
            http::HeaderName::from_static("grpc-status"),
            0.into(),
        )]))));
        (
            AppendHeaders(is_grpc.then_some(("content-type", "application/grpc"))),
            axum::body::Body::new(empty_reply.with_trailers(trailers)),
        )
    };

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (mut scheme, mut server) = ("http", Server::builder().accept_http1(true));
    if let Some(identity) = identity {
        telemetry::install_crypto();
        (scheme, server) = ("https", server.tls_config(ServerTlsConfig::new().identity(identity)).unwrap());
    }

    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    let routes: Router = Router::new().fallback(receive);
    tokio::spawn(async move { server.serve_with_incoming(routes, TcpIncoming::from(listener)).await });
    (url, received)
}
