//! A call to one method, by gRPC or as JSON.

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use prost_reflect::MethodDescriptor;
use tower::ServiceExt;

use super::api::Grpc;
use super::{json, size};

/// A gRPC message follows a flag for compression and four bytes of length.
pub(super) const PREFIX_BYTES: usize = 5;

pub(super) async fn call(
    method: MethodDescriptor,
    grpc: Grpc,
    request: Request,
) -> Result<Response, Infallible> {
    if is_grpc(request.headers()) {
        return Ok(grpc.oneshot(request.map(size::limit_messages)).await?.map(Body::new));
    }
    Ok(json::call(&method, grpc, request).await.into_response())
}

pub(crate) fn is_grpc(headers: &HeaderMap) -> bool {
    matches!(media_type(headers), "application/grpc" | "application/grpc+proto")
}

/// The content type without its parameters. It is empty when there is none.
pub(crate) fn media_type(headers: &HeaderMap) -> &str {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    content_type.split(';').next().unwrap_or_default().trim()
}
