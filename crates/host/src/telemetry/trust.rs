//! Whom an exporter trusts. Left alone, the one for gRPC trusts nobody, and neither reads the standard variable
//! for a private authority.

use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, anyhow};
use tonic::transport::{Certificate, ClientTlsConfig};

use super::variable;

const DEFAULT_TIMEOUT_MS: u64 = 10_000;

/// How to reach a collector.
pub(super) enum Transport {
    /// The exporter's own choice is right.
    AsConfigured,
    Grpc(Box<ClientTlsConfig>),
    Http(reqwest::blocking::Client),
}

/// The transport for `TRACES` or `METRICS`.
pub(super) fn transport(signal: &str) -> anyhow::Result<Transport> {
    let setting = |name: &str| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let is = |name: &str, value: &str| setting(name).is_some_and(|set| set.eq_ignore_ascii_case(value));

    let uses_tls = setting("ENDPOINT").is_some_and(|endpoint| match endpoint.split_once("://") {
        Some((scheme, _)) => scheme.eq_ignore_ascii_case("https"),
        None => !is("INSECURE", "true"),
    });
    if !uses_tls {
        return Ok(Transport::AsConfigured);
    }

    let read = |path: String| {
        fs::read(&path).with_context(|| format!("OTEL_EXPORTER_OTLP_CERTIFICATE: cannot read {path}"))
    };
    let tls = ClientTlsConfig::new();

    Ok(match (is("PROTOCOL", "grpc"), setting("CERTIFICATE").map(read).transpose()?) {
        (true, Some(pem)) => Transport::Grpc(tls.ca_certificate(Certificate::from_pem(pem)).into()),
        (true, None) => Transport::Grpc(tls.with_native_roots().into()),
        (false, Some(pem)) => {
            let timeout_ms = setting("TIMEOUT").and_then(|ms| ms.parse().ok()).unwrap_or(DEFAULT_TIMEOUT_MS);
            Transport::Http(http_client(&pem, Duration::from_millis(timeout_ms))?)
        }
        (false, None) => Transport::AsConfigured,
    })
}

fn http_client(pem: &[u8], timeout: Duration) -> anyhow::Result<reqwest::blocking::Client> {
    let authorities = reqwest::Certificate::from_pem_bundle(pem)?;
    let builder = reqwest::blocking::Client::builder().tls_certs_only(authorities).timeout(timeout);

    // A blocking client refuses to be built on a thread of the runtime.
    Ok(thread::spawn(|| builder.build()).join().map_err(|_| anyhow!("the HTTP client was not built"))??)
}
