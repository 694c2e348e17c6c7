//! A span's place in its trace as a W3C `traceparent`, to carry over a wire or to store, and its outcome.

use std::collections::HashMap;

use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::{Status, TraceContextExt};
use opentelemetry::{Array, Value};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

const TRACE_PARENT: &str = "traceparent";

/// The `traceparent` that makes another span a child of `span`. It is empty when `span` is in no trace.
pub fn trace_parent(span: &Span) -> String {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject_context(&span.context(), &mut carrier);
    carrier.remove(TRACE_PARENT).unwrap_or_default()
}

/// Makes `span` a child of `trace_parent`, unless that is empty or malformed.
///
/// Call it before the span is entered or asked for its own `traceparent`: both fix its parent.
pub fn set_parent(span: &Span, trace_parent: &str) {
    let carrier = Carrier(trace_parent);
    let parent = TraceContextPropagator::new().extract_with_context(&opentelemetry::Context::new(), &carrier);

    if parent.span().span_context().is_valid() {
        // A span that is not traced has no use for a parent.
        let _ = span.set_parent(parent);
    }
}

/// Marks `span` as failed. `error_type` is a code, and never a message, which might hold a user's words.
///
/// This fixes the span's parent.
pub fn fail(span: &Span, error_type: &str) {
    span.set_attribute("error.type", error_type.to_owned());
    span.set_status(Status::error(""));
}

/// A list of words as the value of an attribute, which a field of `tracing` cannot be.
pub fn list(words: impl IntoIterator<Item = &'static str>) -> Value {
    Value::Array(Array::String(words.into_iter().map(Into::into).collect()))
}

struct Carrier<'a>(&'a str);

impl Extractor for Carrier<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        (key == TRACE_PARENT).then_some(self.0)
    }

    fn keys(&self) -> Vec<&str> {
        vec![TRACE_PARENT]
    }
}
