//! What every port tells anyone about itself: health, reflection and metrics.

use axum::Router;
use axum::response::IntoResponse;
use axum::routing::get;
use http::header::CONTENT_TYPE;
use prometheus::TextEncoder;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;
use tonic_health::pb::health_server;
use tonic_health::server::HealthReporter;
use tonic_reflection::pb::{v1, v1alpha};
use turnlog_core::Reason;

use super::{Api, HttpError};

/// The descriptors of every service that a port can have.
pub(super) const DESCRIPTORS: [&[u8]; 4] = [
    turnlog_proto::DESCRIPTORS,
    tonic_health::pb::FILE_DESCRIPTOR_SET,
    v1::FILE_DESCRIPTOR_SET,
    v1alpha::FILE_DESCRIPTOR_SET,
];

/// The name under which gRPC health reports on the server as a whole.
const WHOLE_SERVER: &str = "";

pub(super) async fn api(
    services: Vec<&'static str>,
    ready: watch::Receiver<bool>,
    shutdown: CancellationToken,
) -> anyhow::Result<Api> {
    let (reporter, health) = tonic_health::server::health_reporter();
    let mut reporter = Reporter { reporter, names: [&[WHOLE_SERVER], services.as_slice()].concat() };
    let is_ready = *ready.borrow();
    reporter.report(is_ready).await;
    tokio::spawn(reporter.follow(ready.clone(), shutdown.clone()));

    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route(
            "/readyz",
            get(move || std::future::ready(readiness(*ready.borrow(), shutdown.is_cancelled()))),
        )
        .route("/metrics", get(metrics));

    Ok(Api::default()
        .grpc_as_is(health)
        .grpc_as_is(reflection(&services).build_v1()?)
        .grpc_as_is(reflection(&services).build_v1alpha()?)
        .public(routes))
}

fn reflection(services: &[&str]) -> tonic_reflection::server::Builder<'static> {
    let own = [
        health_server::SERVICE_NAME,
        v1::server_reflection_server::SERVICE_NAME,
        v1alpha::server_reflection_server::SERVICE_NAME,
    ];

    let mut builder = tonic_reflection::server::Builder::configure();
    for encoded in DESCRIPTORS {
        builder = builder.register_encoded_file_descriptor_set(encoded);
    }
    services.iter().chain(&own).fold(builder, |builder, name| builder.with_service_name(*name))
}

fn readiness(is_ready: bool, is_draining: bool) -> Result<&'static str, HttpError> {
    match (is_ready, is_draining) {
        (_, true) => Err(Reason::Unavailable.because("the server is shutting down").into()),
        (false, _) => Err(Reason::Unavailable.because("the server is not ready").into()),
        (true, _) => Ok("ready\n"),
    }
}

async fn metrics() -> Result<impl IntoResponse, HttpError> {
    let text = TextEncoder::new()
        .encode_to_string(&prometheus::gather())
        .map_err(|error| Reason::Internal.because(format!("the metrics cannot be written: {error}")))?;
    Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
}

struct Reporter {
    reporter: HealthReporter,
    names: Vec<&'static str>,
}

impl Reporter {
    async fn report(&mut self, is_ready: bool) {
        let status = if is_ready { ServingStatus::Serving } else { ServingStatus::NotServing };
        for name in &self.names {
            self.reporter.set_service_status(name, status).await;
        }
    }

    async fn follow(mut self, mut ready: watch::Receiver<bool>, shutdown: CancellationToken) {
        loop {
            tokio::select! {
                Ok(()) = ready.changed() => {
                    let is_ready = *ready.borrow_and_update();
                    self.report(is_ready).await;
                }
                () = shutdown.cancelled() => break,
            }
        }
        self.report(false).await;

        // Clearing a name ends the streams that watch it, which would otherwise hold up the drain.
        // It is then set again, so that a late check is not told that the service is unknown.
        for name in &self.names {
            self.reporter.clear_service_status(name).await;
        }
        self.report(false).await;
    }
}
