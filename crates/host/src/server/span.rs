//! One span and one measurement for each call, from its headers to the end of its response.

use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, ready};
use std::time::Instant;

use axum::body::Body;
use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use http_body::{Body as HttpBody, Frame, SizeHint};
use opentelemetry::metrics::UpDownCounter;
use opentelemetry::trace::TraceContextExt;
use tonic::Code;
use tracing::field::{Empty, display};
use tracing::{Instrument, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::error::connect_code;
use super::grpc::is_grpc;
use crate::telemetry::instruments::{Histogram, KeyValue, latency, meter};
use crate::telemetry::{self, CALL_SPAN};

/// The status of a call whose caller left before it had one, as Connect and nginx write it.
const CANCELED: u16 = 499;

static DURATION: LazyLock<Histogram<f64>> =
    LazyLock::new(|| latency("turnlog_call_duration", "How long a call took, to the end of its response."));

static OPEN: LazyLock<UpDownCounter<i64>> = LazyLock::new(|| {
    meter().i64_up_down_counter("turnlog_open_calls").with_description("Calls and streams under way.").build()
});

pub(super) async fn trace(route: MatchedPath, request: Request, next: Next) -> Response {
    let mut call = Call::begin(route.as_str(), &request);
    let by_grpc = is_grpc(request.headers());

    let response = next.run(request).instrument(call.span.clone()).await;

    if by_grpc {
        call.note_grpc_status(response.headers());
    } else {
        call.span.set_attribute("http.response.status_code", i64::from(response.status().as_u16()));
        call.note_status(response.status(), response.status().as_str());
    }
    // A body that is whole already has no work left in it.
    if !by_grpc && response.body().size_hint().exact().is_some() {
        return response;
    }
    response.map(|body| Body::new(Traced { body, call }))
}

/// A call that is under way. It is measured when it is dropped, however it ends.
struct Call {
    span: Span,
    route: KeyValue,
    began: Instant,
    /// Its HTTP status, or the one that its gRPC code maps to.
    status: u16,
}

impl Call {
    fn begin(route: &str, request: &Request) -> Call {
        let label = KeyValue::new("route", Arc::<str>::from(route));
        OPEN.add(1, std::slice::from_ref(&label));
        Call { span: start(route, request), route: label, began: Instant::now(), status: CANCELED }
    }

    fn note_grpc_status(&mut self, headers: &HeaderMap) {
        let Some(code) = headers.get("grpc-status").map(|value| Code::from_bytes(value.as_bytes())) else {
            return;
        };
        self.span.set_attribute("rpc.grpc.status_code", code as i64);

        let (name, status) = if code == Code::Ok { ("ok", StatusCode::OK) } else { connect_code(code) };
        self.note_status(status, name);
    }

    /// A refusal of bad input is the server working as it should, so it does not fail the span.
    fn note_status(&mut self, status: StatusCode, error_type: &str) {
        self.status = status.as_u16();
        if status.is_server_error() {
            telemetry::fail(&self.span, error_type);
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let labels = [self.route.clone(), KeyValue::new("status", i64::from(self.status))];
        DURATION.record(self.began.elapsed().as_secs_f64(), &labels);
        OPEN.add(-1, &labels[..1]);
    }
}

/// The span names the route and never the URI, which holds users' ids and may hold a token.
fn start(route: &str, request: &Request) -> Span {
    let name = match route.strip_prefix('/') {
        Some(method) if method.starts_with("turnlog.") => method.to_owned(),
        _ => format!("{} {route}", request.method()),
    };
    let span = tracing::info_span!(
        parent: None,
        CALL_SPAN,
        otel.name = name,
        otel.kind = "server",
        trace_id = Empty,
        tenant = Empty,
        session = Empty,
        run = Empty,
    );

    if let Some(parent) = request.headers().get("traceparent").and_then(|value| value.to_str().ok()) {
        telemetry::set_parent(&span, parent);
    }
    span.record("trace_id", display(span.context().span().span_context().trace_id()));
    span
}

/// A response's body, which for a stream is where the work happens.
struct Traced {
    body: Body,
    call: Call,
}

impl HttpBody for Traced {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let Traced { body, call } = self.get_mut();
        let frame = ready!(call.span.in_scope(|| Pin::new(body).poll_frame(context)));

        if let Some(Ok(frame)) = &frame
            && let Some(trailers) = frame.trailers_ref()
        {
            call.note_grpc_status(trailers);
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
