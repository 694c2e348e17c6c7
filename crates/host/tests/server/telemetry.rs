//! Traces and metrics, as a caller, a scraper and a collector see them.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::response::AppendHeaders;
use bytes::Bytes;
use http::Uri;
use http_body_util::{BodyExt, Full};
use opentelemetry::KeyValue;
use tokio::net::TcpListener;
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
    for (protocol, traces, metrics) in [
        ("http/protobuf", "/v1/traces", "/v1/metrics"),
        ("grpc", "TraceService/Export", "MetricsService/Export"),
    ] {
        let (url, received) = collector().await;

        let output = tokio::process::Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--exact", "telemetry::exporting_process"])
            .env_clear()
            .envs([("OTEL_EXPORTER_OTLP_ENDPOINT", url.as_str()), ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)])
            .envs([("RUST_LOG", "warn"), ("TURNLOG_LOG_FORMAT", "json")])
            .output()
            .await
            .unwrap();

        let received = received.lock().unwrap().clone();
        assert!(output.status.success(), "{output:?}");
        for expected in
            [traces, metrics, "turnlog-test", "turnlog.v1.IngestService/Append", "acme", "widgets"]
        {
            assert!(received.contains(expected), "{protocol} sent no {expected}: {received}");
        }
        assert!(received.contains("GET /v1/things/{id}") && !received.contains("healthz"), "{received}");

        let line: serde_json::Value = serde_json::from_slice(&output.stderr).unwrap();
        assert_eq!([&line["message"], &line["spans"][0]["session"]], ["odd", "s1"]);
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
    tracing::info_span!(target: "turnlog", "work", session = "s1").in_scope(|| tracing::warn!("odd"));

    server.shutdown.cancel();
    server.serving.await.unwrap().unwrap();
    telemetry.shutdown().await;
}

/// Keeps each path and body as text, in which protobuf's strings can be found.
async fn collector() -> (String, Arc<Mutex<String>>) {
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
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
    (url, received)
}
