//! One trace across the processes, as a collector receives it.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use tokio::net::TcpListener;
use turnlog_client::Client;
use turnlog_client::v1::{AgentLimits, BusyPolicy};
use turnlog_testbed::{Builder, Cluster, Service};

use crate::append_stream::Appender;
use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, run, start_with};
use crate::workers::worker::{Worker, register, send};

pub const TRACE_ID: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER_SPAN_ID: u64 = 0xb7ad_6b71_6920_3331;

/// Each span that has arrived, with its resource as text.
pub type Spans = Arc<Mutex<Vec<(String, Span)>>>;

pub async fn traced_cluster(builder: Builder) -> (Cluster, Client, Spans) {
    let spans = Spans::default();
    let kept = Arc::clone(&spans);
    let receive = async move |body: Bytes| {
        for of_service in ExportTraceServiceRequest::decode(body).unwrap().resource_spans {
            let resource = format!("{:?}", of_service.resource);
            let spans = of_service.scope_spans.into_iter().flat_map(|scope| scope.spans);
            kept.lock().unwrap().extend(spans.map(|span| (resource.clone(), span)));
        }
    };

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}/v1/traces", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/v1/traces", post(receive))).into_future());

    let builder = builder
        .env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint)
        .env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
        .env("OTEL_BSP_SCHEDULE_DELAY", "50");
    let (cluster, tenant) = start_with(builder).await;

    let client = Client::builder(cluster.ingest_url(), tenant.api_key).projector_url(cluster.projector_url());
    let client = client.traceparent(format!("00-{TRACE_ID}-{CALLER_SPAN_ID:x}-01")).build().unwrap();
    (cluster, client, spans)
}

/// An attribute as text, or nothing.
pub fn attribute(span: &Span, key: &str) -> String {
    fn text(value: Option<&Value>) -> String {
        match value {
            Some(Value::StringValue(text)) => text.clone(),
            Some(Value::IntValue(number)) => number.to_string(),
            Some(Value::ArrayValue(list)) => {
                list.values.iter().map(|item| text(item.value.as_ref())).collect()
            }
            _ => String::new(),
        }
    }
    let found = span.attributes.iter().find(|attribute| attribute.key == key);
    text(found.and_then(|attribute| attribute.value.as_ref()?.value.as_ref()))
}

/// The spans of a run's milestones, in order, once the last has arrived.
async fn milestones(spans: &Spans, run_id: &str, last: &str) -> Vec<Span> {
    let arrived = async || {
        let spans = spans.lock().unwrap().clone().into_iter();
        let of_reducer = spans.filter(|(resource, _)| resource.contains("turnlog-reducer"));
        let mut spans: Vec<Span> = of_reducer.map(|(_, span)| span).collect();

        spans.retain(|span| span.name != "commit" && attribute(span, "run") == run_id);
        spans.sort_by_key(|span| span.start_time_unix_nano);
        spans.iter().any(|span| span.name == last).then_some(spans)
    };
    eventually(last, arrived).await
}

#[tokio::test]
async fn a_callers_trace_runs_through_ingest_the_reducer_and_the_projector() {
    let (_cluster, client, spans) = traced_cluster(cluster()).await;
    client.append("traced", Producer::new("r").turn("a", "b")).await.unwrap();

    let mut parent_id = CALLER_SPAN_ID.to_be_bytes().to_vec();
    let chain =
        [("ingest", "turnlog.v1.IngestService/Append"), ("reducer", "commit"), ("projector", "project")];

    for (service, name) in chain {
        let child =
            async || spans.lock().unwrap().iter().find(|(_, span)| span.parent_span_id == parent_id).cloned();
        let (resource, span) = eventually(name, child).await;

        assert!(resource.contains(&format!("turnlog-{service}")), "{name} came from {resource}");
        assert_eq!(span.name, name);
        assert_eq!((attribute(&span, "tenant").len(), &*attribute(&span, "session")), (36, "traced"));
        assert_eq!(attribute(&span, "run"), if service == "projector" { "" } else { "r" });
        parent_id = span.span_id;
    }
    assert_eq!(run(&client, "traced", "r").await.trace_id, TRACE_ID);
}

#[tokio::test]
async fn deltas_make_no_spans() {
    let (cluster, client, spans) = traced_cluster(cluster()).await;
    let mut stream = Appender::open(&client).await;
    let mut agent = Producer::new("r");

    stream.send("s", vec![agent.start(), agent.open("m")]);
    stream.acknowledgement().await;
    for _ in 0..50 {
        stream.send("s", vec![agent.delta("m", "word ")]);
        stream.acknowledgement().await;
        client.append("s", vec![agent.delta("m", "word ")]).await.unwrap();
    }

    // A service sends its last spans as it stops, and ends the streams that are still open.
    for service in [Service::Ingest, Service::Reducer] {
        assert!(cluster.replica(service, 0).terminate().await.success());
    }
    let count = |name| spans.lock().unwrap().iter().filter(|(_, span)| span.name == name).count();
    assert_eq!((count("append"), count("commit")), (1, 1));
    assert_eq!(count("turnlog.v1.IngestService/Append"), 0);
}

#[tokio::test]
async fn waits_claims_takeovers_and_deadlines_join_the_trace_of_the_runs_message_even_from_the_queue() {
    let (cluster, _, spans) = traced_cluster(cluster()).await;
    let client = cluster.tenant("untraced").await.unwrap().client;
    register(&client, AgentLimits { worker_timeout_ms: 3_000, ..Default::default() }).await;

    let (dead, first) =
        tokio::join!(Worker::claim_for(&client, 200), send(&client, "s", "Go.", BusyPolicy::Queue));
    let queued = send(&client, "s", "Next.", BusyPolicy::Queue).await;
    drop(dead);
    Worker::claim(&client).await.finish("Done.").await;

    let taken_over = ["wait worker", "claim", "wait producer", "lease_expired", "wait worker", "takeover"];
    let stories = [
        (first.run_id, [&taken_over[..], &["wait producer", "stop"]].concat()),
        (queued.run_id, vec!["wait worker", "deadline"]),
    ];
    let mut parent_ids = Vec::new();

    for (run_id, story) in stories {
        let told = milestones(&spans, &run_id, story.last().unwrap()).await;
        assert_eq!(told.iter().map(|span| span.name.as_str()).collect::<Vec<_>>(), story);

        let trace_id = u128::from_str_radix(&run(&client, "s", &run_id).await.trace_id, 16).unwrap();
        assert!(told.iter().all(|span| span.trace_id == trace_id.to_be_bytes()));
        parent_ids.push(told[0].parent_span_id.clone());
    }

    assert!(cluster.replica(Service::Ingest, 0).terminate().await.success());
    let spans = spans.lock().unwrap();
    let calls = spans.iter().filter(|(_, span)| span.name.ends_with("/SendMessage"));
    assert_eq!(calls.map(|(_, span)| span.span_id.clone()).collect::<Vec<_>>(), parent_ids);
}

#[tokio::test]
async fn no_span_log_or_metric_holds_a_query() {
    let builder = cluster().env("RUST_LOG", "debug").env("TURNLOG_LOG_FORMAT", "json");
    let (cluster, _, spans) = traced_cluster(builder).await;
    let projector = cluster.replica(Service::Projector, 0);
    let key = cluster.tenant("other").await.unwrap().api_key;

    for path in ["/v1/sessions/s/stream", "/v1/blobs/b", "/v1/nowhere"] {
        let url = format!("{}{path}?follow=false&token=hush", projector.url());
        for request in [reqwest::Client::new().get(&url), reqwest::Client::new().get(&url).bearer_auth(&key)]
        {
            assert!(request.send().await.unwrap().status().is_client_error());
        }
    }
    let metrics = crate::metrics::scrape(projector).await;
    assert!(projector.terminate().await.success());

    let told = format!("{:?}{}{metrics}", spans.lock().unwrap(), projector.log());
    assert!(told.contains("GET /v1/sessions/{id}/stream") && !told.contains("hush"));
}
