//! What the server needs to know of gRPC over HTTP.

use std::convert::Infallible;

use axum::extract::Request;
use axum::response::Response;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use tonic::body::Body;
use tower::util::BoxCloneSyncService;

/// A gRPC service of any type.
pub(super) type Grpc = BoxCloneSyncService<Request, Response<Body>, Infallible>;

/// A gRPC message follows a flag for compression and four bytes of length.
pub(super) const PREFIX_BYTES: usize = 5;

/// Whether a request or a response is gRPC's.
pub fn is_grpc(headers: &HeaderMap) -> bool {
    matches!(media_type(headers), "application/grpc" | "application/grpc+proto")
}

/// The content type without its parameters. It is empty when there is none.
pub(super) fn media_type(headers: &HeaderMap) -> &str {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    content_type.split(';').next().unwrap_or_default().trim()
}
