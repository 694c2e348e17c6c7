//! Logs, traces and metrics.
//!
//! Trace ids always exist and propagate, and `/metrics` always answers. Nothing leaves the process by OTLP
//! unless the standard `OTEL_*` variables ask for it.

mod context;
mod discard;
mod export;
pub mod instruments;
mod json_lines;
mod logs;
mod trust;

use anyhow::Context;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Level, Metadata};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{LevelFilter, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub use context::{fail, list, set_parent, trace_parent};
pub use discard::discard;
pub use tracing_opentelemetry::OpenTelemetrySpanExt as SpanExt;

/// The name, among `tracing`'s spans, of the one that each call to a service has.
pub const CALL_SPAN: &str = "request";

/// The process's telemetry. Dropping it sends what is still buffered.
#[must_use = "dropping it stops traces and metrics"]
pub struct Telemetry {
    traces: SdkTracerProvider,
    metrics: SdkMeterProvider,
}

/// Installs the global subscriber and meter provider.
///
/// Call it once, inside the runtime, and before making any instrument: an earlier one records nothing.
pub fn init(service: &'static str) -> anyhow::Result<Telemetry> {
    install_crypto();

    let resource = export::resource(service);
    let traces = export::traces(resource.clone()).context("the OTLP export of traces cannot be set up")?;
    let metrics = export::metrics(resource).context("the export of metrics cannot be set up")?;
    opentelemetry::global::set_meter_provider(metrics.clone());

    // Traces have their own filter, so that a quiet `RUST_LOG` does not cut them apart.
    let spans = tracing_opentelemetry::layer()
        .with_tracer(traces.tracer("turnlog"))
        .with_location(false)
        .with_target(false)
        .with_threads(false)
        .with_tracked_inactivity(false)
        .with_filter(filter_fn(is_traced).with_max_level_hint(LevelFilter::INFO));
    tracing_subscriber::registry().with(logs::layer()?).with(spans).try_init()?;

    export::warn_of_unknown_exporters();
    Ok(Telemetry { traces, metrics })
}

/// Picks the one rustls provider. Without this, a client that finds two in the build panics.
pub fn install_crypto() {
    // It fails only when a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
}

/// Libraries are left out, since the exporter's own calls would otherwise feed it for ever.
fn is_traced(metadata: &Metadata<'_>) -> bool {
    metadata.target().starts_with("turnlog") && *metadata.level() <= Level::INFO
}

impl Telemetry {
    /// Sends what is still buffered, off the runtime's threads, which the gRPC exporter needs.
    pub async fn shutdown(self) {
        if let Err(error) = tokio::task::spawn_blocking(move || drop(self)).await {
            tracing::warn!(%error, "telemetry was not flushed");
        }
    }
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        for error in [self.traces.shutdown(), self.metrics.shutdown()].into_iter().filter_map(Result::err) {
            tracing::warn!(%error, "telemetry was not flushed");
        }
    }
}

/// OpenTelemetry counts an empty variable as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
