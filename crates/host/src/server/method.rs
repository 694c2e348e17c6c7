//! A call to one method, by gRPC or as JSON.

use std::convert::Infallible;
use std::sync::{Arc, LazyLock};

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use prost_reflect::MethodDescriptor;
use tower::ServiceExt;
use turnlog_core::TenantId;
use turnlog_core::limits::{Limit, REQUEST_BYTES};
use turnlog_quotas::{MemoryBudget, Work};

use super::grpc::{Grpc, is_grpc};
use super::grpc_messages::GrpcMessages;
use super::shortcut::Shortcut;
use super::{Upload, json};

/// Health and reflection pass no guard, so anybody may call them.
const PUBLIC_REQUEST_BYTES: Limit = Limit { name: "max_public_request_bytes", max: 16 * 1_024 };
static PUBLIC_MEMORY: LazyLock<MemoryBudget> = LazyLock::new(|| MemoryBudget::new(8 << 20));

/// A method, and what answers it.
pub(super) struct Served {
    pub method: MethodDescriptor,
    pub grpc: Grpc,
    pub shortcut: Option<Shortcut>,
}

pub(super) async fn call(served: Arc<Served>, mut request: Request) -> Result<Response, Infallible> {
    let Served { method, grpc, .. } = &*served;
    let (work, limit) = match request.extensions().get::<Work>() {
        Some(work) => (work.clone(), REQUEST_BYTES),
        None => (PUBLIC_MEMORY.work(TenantId(Default::default())), PUBLIC_REQUEST_BYTES),
    };
    let upload = Upload::new(std::mem::take(request.body_mut()), &work);
    if !is_grpc(request.headers()) {
        return Ok(json::call(&served, request, upload, limit).await.into_response());
    }

    let mut messages = GrpcMessages::new(upload, method.input(), limit);
    *request.body_mut() = match method.is_client_streaming() {
        true => messages.into_body(),
        false => match messages.only().await {
            Ok(body) => body,
            Err(status) => return Ok(status.into_http()),
        },
    };
    Ok(grpc.clone().oneshot(request).await?.map(Body::new))
}
