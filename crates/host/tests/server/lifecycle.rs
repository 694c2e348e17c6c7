//! Health, readiness and shutdown.

use std::sync::Arc;

use tokio::sync::Barrier;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use turnlog_host::server::Api;
use turnlog_proto::v1::KeepAliveRequest;

use crate::fixture::{Fixture, STRANGER};

#[tokio::test]
async fn a_port_with_no_api_answers_probes_with_no_key() {
    let server = Fixture::serve(Api::default(), Arc::new(Barrier::new(1))).await;
    let status = async |path| server.get(path).header(STRANGER, "1").send().await.unwrap().status();

    assert_eq!([status("/healthz").await, status("/readyz").await, status("/metrics").await], [200; 3]);

    server.ready.send_replace(false);
    assert_eq!([status("/healthz").await, status("/readyz").await], [200, 503]);
}

#[tokio::test]
async fn a_public_route_needs_no_key() {
    let server = Fixture::start().await;
    let page = server.get("/page").header(STRANGER, "1").send().await.unwrap();
    assert_eq!(page.text().await.unwrap(), "a page");
}

#[tokio::test]
async fn grpc_health_follows_readiness_and_then_the_drain() {
    let server = Fixture::start().await;
    let request = HealthCheckRequest { service: "turnlog.v1.IngestService".into() };
    let mut changes = HealthClient::new(server.channel().await).watch(request).await.unwrap().into_inner();
    let mut next = async || changes.message().await.unwrap().map(|change| change.status());
    assert_eq!(next().await, Some(ServingStatus::Serving));

    server.ready.send_replace(false);
    assert_eq!(next().await, Some(ServingStatus::NotServing));
    server.ready.send_replace(true);
    assert_eq!(next().await, Some(ServingStatus::Serving));

    server.shutdown.cancel();
    assert_eq!([next().await, next().await], [Some(ServingStatus::NotServing), None]);
}

#[tokio::test]
async fn a_shutdown_takes_no_new_connection_and_lets_a_call_finish() {
    let server = Fixture::start().await;
    let mut client = server.client().await;
    let call = tokio::spawn(async move { client.keep_alive(KeepAliveRequest::default()).await });
    server.barrier.wait().await;

    server.shutdown.cancel();
    while server.get("/healthz").send().await.is_ok() {}
    assert!(!server.serving.is_finished());

    server.barrier.wait().await;
    call.await.unwrap().unwrap();
    server.serving.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_shutdown_gives_up_on_a_stream_that_never_ends() {
    let server = Fixture::start().await;
    let mut client = server.client().await;
    let _open = client.append_stream(futures::stream::pending()).await.unwrap();

    server.shutdown.cancel();

    server.serving.await.unwrap().unwrap();
}
