//! One trace across the processes, as a collector receives it.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use tokio::net::TcpListener;
use turnlog_client::Client;
use turnlog_testbed::{Builder, Cluster, Service};

use crate::append_stream::Appender;
use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, run, start_with};

pub const TRACE_ID: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER_SPAN_ID: u64 = 0xb7ad_6b71_6920_3331;

/// Each span that has arrived, with its resource as text.
type Spans = Arc<Mutex<Vec<(String, Span)>>>;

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
        assert!(format!("{:?}", span.attributes).contains("traced"), "{span:?}");
        parent_id = span.span_id;
    }
    assert_eq!(run(&client, "traced", "r").await.trace_id, TRACE_ID);
}

#[tokio::test]
async fn streamed_deltas_make_no_spans() {
    let (cluster, client, spans) = traced_cluster(cluster()).await;
    let mut stream = Appender::open(&client).await;
    let mut agent = Producer::new("r");

    stream.send("s", vec![agent.start(), agent.open("m")]);
    stream.acknowledgement().await;
    for _ in 0..50 {
        stream.send("s", vec![agent.delta("m", "word ")]);
        stream.acknowledgement().await;
    }

    // A service sends its last spans as it stops, and ends the streams that are still open.
    for service in [Service::Ingest, Service::Reducer] {
        assert!(cluster.replica(service, 0).terminate().await.success());
    }
    let count = |name| spans.lock().unwrap().iter().filter(|(_, span)| span.name == name).count();
    assert_eq!((count("append"), count("commit")), (1, 1));
}
