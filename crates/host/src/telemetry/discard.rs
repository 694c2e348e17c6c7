//! Dropping a span that has already begun. A call's span starts with its headers, and only its body tells that it
//! carries no more than a token.

use std::time::Duration;

use opentelemetry::Context;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{Span, SpanData, SpanProcessor};
use tracing_opentelemetry::OpenTelemetrySpanExt;

const MARK: &str = "turnlog.discarded";

/// Keeps `span` from being exported. It must have no children.
pub fn discard(span: &tracing::Span) {
    span.set_attribute(MARK, true);
}

/// Passes on the spans that were not discarded.
#[derive(Debug)]
pub(super) struct Sieve<P>(pub P);

impl<P: SpanProcessor> SpanProcessor for Sieve<P> {
    fn on_start(&self, span: &mut Span, context: &Context) {
        self.0.on_start(span, context);
    }

    fn on_end(&self, span: SpanData) {
        if span.attributes.iter().all(|attribute| attribute.key.as_str() != MARK) {
            self.0.on_end(span);
        }
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.0.force_flush()
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.0.shutdown_with_timeout(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.0.set_resource(resource);
    }
}
