//! A call to one method, by gRPC or as JSON.

use std::convert::Infallible;
use std::sync::LazyLock;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use prost_reflect::MethodDescriptor;
use tower::ServiceExt;
use turnlog_core::TenantId;
use turnlog_core::limits::{Limit, REQUEST_BYTES};
use turnlog_quotas::{MemoryBudget, Work};

use super::api::Grpc;
use super::grpc_messages::GrpcMessages;
use super::{Upload, json};

/// A gRPC message follows a flag for compression and four bytes of length.
pub(super) const PREFIX_BYTES: usize = 5;

/// Health and reflection pass no guard, so anybody may call them.
const PUBLIC_REQUEST_BYTES: Limit = Limit { name: "max_public_request_bytes", max: 16 * 1_024 };
static PUBLIC_MEMORY: LazyLock<MemoryBudget> = LazyLock::new(|| MemoryBudget::new(8 << 20));

pub(super) async fn call(
    method: MethodDescriptor,
    grpc: Grpc,
    mut request: Request,
) -> Result<Response, Infallible> {
    let (work, limit) = match request.extensions().get::<Work>() {
        Some(work) => (work.clone(), REQUEST_BYTES),
        None => (PUBLIC_MEMORY.work(TenantId(Default::default())), PUBLIC_REQUEST_BYTES),
    };
    let upload = Upload::new(std::mem::take(request.body_mut()), &work);
    if !is_grpc(request.headers()) {
        return Ok(json::call(&method, grpc, request, upload, limit).await.into_response());
    }

    let mut messages = GrpcMessages::new(upload, method.input(), limit);
    *request.body_mut() = match method.is_client_streaming() {
        true => messages.into_body(),
        false => match messages.only().await {
            Ok(body) => body,
            Err(status) => return Ok(status.into_http()),
        },
    };
    Ok(grpc.oneshot(request).await?.map(Body::new))
}

/// Whether a request or a response is gRPC's.
pub fn is_grpc(headers: &HeaderMap) -> bool {
    matches!(media_type(headers), "application/grpc" | "application/grpc+proto")
}

/// The content type without its parameters. It is empty when there is none.
pub(super) fn media_type(headers: &HeaderMap) -> &str {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    content_type.split(';').next().unwrap_or_default().trim()
}
