//! One span for each call, from its headers to the end of its response.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::Body;
use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use http::HeaderMap;
use http_body::{Body as HttpBody, Frame, SizeHint};
use opentelemetry::trace::{Status, TraceContextExt};
use tonic::Code;
use tracing::field::{Empty, display};
use tracing::{Instrument, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::error::connect_code;
use super::method::is_grpc;
use crate::telemetry;

pub(super) async fn trace(route: MatchedPath, request: Request, next: Next) -> Response {
    let span = start(route.as_str(), &request);
    let by_grpc = is_grpc(request.headers());

    let response = next.run(request).instrument(span.clone()).await;

    if by_grpc {
        record_grpc_status(&span, response.headers());
    } else {
        span.set_attribute("http.response.status_code", i64::from(response.status().as_u16()));
        if response.status().is_server_error() {
            span.set_status(Status::error(response.status().to_string()));
        }
    }
    response.map(|body| Body::new(Traced { body, span }))
}

/// The span names the route and never the URI, which holds users' ids and may hold a token.
fn start(route: &str, request: &Request) -> Span {
    let name = match route.strip_prefix('/') {
        Some(method) if method.starts_with("turnlog.") => method.to_owned(),
        _ => format!("{} {route}", request.method()),
    };
    let span = tracing::info_span!(
        parent: None,
        "request",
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

fn record_grpc_status(span: &Span, headers: &HeaderMap) {
    let Some(code) = headers.get("grpc-status").map(|value| Code::from_bytes(value.as_bytes())) else {
        return;
    };
    span.set_attribute("rpc.grpc.status_code", code as i64);

    // A refusal of bad input is the server working as it should.
    let (name, http_status) = connect_code(code);
    if code != Code::Ok && http_status.is_server_error() {
        span.set_status(Status::error(name));
    }
}

/// A response's body, which for a stream is where the work happens.
struct Traced {
    body: Body,
    span: Span,
}

impl HttpBody for Traced {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let Traced { body, span } = self.get_mut();
        let frame = ready!(span.in_scope(|| Pin::new(body).poll_frame(context)));

        if let Some(Ok(frame)) = &frame
            && let Some(trailers) = frame.trailers_ref()
        {
            record_grpc_status(span, trailers);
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
