//! Where traces and metrics go. The exporters read their own endpoints, protocols and headers from the
//! `OTEL_*` variables; this decides whether there is an exporter at all.

use opentelemetry::{Key, KeyValue};
use opentelemetry_otlp::{
    MetricExporter, Protocol, SpanExporter, WithExportConfig, WithHttpConfig, WithTonicConfig,
};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::resource::{EnvResourceDetector, ResourceDetector};
use opentelemetry_sdk::trace::{BatchSpanProcessor, SdkTracerProvider};

use super::discard::Sieve;
use super::trust::{self, Transport};
use super::variable;

/// The builders of the two exporters are alike, but share no trait.
macro_rules! exporter {
    ($builder:expr, $signal:literal) => {
        match trust::transport($signal)? {
            Transport::AsConfigured => $builder.build()?,
            Transport::Grpc(tls) => $builder.with_tonic().with_tls_config(*tls).build()?,
            Transport::Http(client) => {
                $builder.with_http().with_protocol(Protocol::HttpBinary).with_http_client(client).build()?
            }
        }
    };
}

pub(super) fn resource(service: &str) -> Resource {
    let given = EnvResourceDetector::new().detect();
    let name = variable("OTEL_SERVICE_NAME")
        .or_else(|| given.get(&Key::new("service.name")).map(|name| name.to_string()))
        .unwrap_or_else(|| format!("turnlog-{service}"));

    // Replicas that shared an instance id would overwrite each other's counters in a collector.
    let instance = given
        .get(&Key::new("service.instance.id"))
        .unwrap_or_else(|| uuid::Uuid::new_v4().to_string().into());

    Resource::builder()
        .with_service_name(name)
        .with_attribute(KeyValue::new("service.instance.id", instance))
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .build()
}

pub(super) fn traces(resource: Resource) -> anyhow::Result<SdkTracerProvider> {
    let mut provider = SdkTracerProvider::builder().with_resource(resource);
    if wants_otlp("TRACES", variable) {
        let exporter = exporter!(SpanExporter::builder(), "TRACES");
        provider = provider.with_span_processor(Sieve(BatchSpanProcessor::builder(exporter).build()));
    }
    Ok(provider.build())
}

pub(super) fn metrics(resource: Resource) -> anyhow::Result<SdkMeterProvider> {
    let scrapes = opentelemetry_prometheus::exporter()
        .with_registry(prometheus::default_registry().clone())
        .scope_info_enabled(false)
        .build()?;

    let mut provider = SdkMeterProvider::builder().with_resource(resource).with_reader(scrapes);
    if wants_otlp("METRICS", variable) {
        provider = provider.with_periodic_exporter(exporter!(MetricExporter::builder(), "METRICS"));
    }
    Ok(provider.build())
}

/// These variables are often set for a whole cluster, so a value meant for others stops no service.
pub(super) fn warn_of_unknown_exporters() {
    for name in ["OTEL_TRACES_EXPORTER", "OTEL_METRICS_EXPORTER"] {
        for exporter in variable(name).unwrap_or_default().split_terminator(',').map(str::trim) {
            if !matches!(exporter, "otlp" | "prometheus" | "none") {
                tracing::warn!("{name} names {exporter:?}, which is ignored: Turnlog exports by `otlp`");
            }
        }
    }
}

fn wants_otlp(signal: &str, variable: impl Fn(&str) -> Option<String>) -> bool {
    if variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return false;
    }
    if let Some(exporters) = variable(&format!("OTEL_{signal}_EXPORTER")) {
        return exporters.split(',').any(|exporter| exporter.trim() == "otlp");
    }
    variable("OTEL_EXPORTER_OTLP_ENDPOINT").is_some()
        || variable(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_signals_asked_for_are_exported() {
        let endpoint = ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1");
        let cases = [
            (vec![], [false, false]),
            (vec![endpoint], [true, true]),
            (vec![("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint.1)], [true, false]),
            (vec![("OTEL_METRICS_EXPORTER", "prometheus, otlp")], [false, true]),
            (vec![endpoint, ("OTEL_METRICS_EXPORTER", "none")], [true, false]),
            (vec![endpoint, ("OTEL_SDK_DISABLED", "TRUE")], [false, false]),
        ];

        for (set, expected) in cases {
            let variable = |name: &str| set.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
            assert_eq!(["TRACES", "METRICS"].map(|signal| wants_otlp(signal, variable)), expected, "{set:?}");
        }
    }
}
