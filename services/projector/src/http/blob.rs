//! `GET /v1/blobs/{id}`.

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::Stream;
use serde::de::IgnoredAny;
use turnlog_core::{Fault, TenantId};
use turnlog_host::server::HttpError;
use turnlog_proto::v1::GetBlobResponse;

use super::Call;
use crate::Projector;

/// A blob is anybody's bytes, so a browser is told in every way not to show or run it.
const INERT: [(header::HeaderName, &str); 4] = [
    (header::CONTENT_TYPE, "application/octet-stream"),
    (header::CONTENT_DISPOSITION, "attachment"),
    (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

pub(super) async fn blob(
    State(projector): State<Projector>,
    call: Call<IgnoredAny>,
) -> Result<Response, HttpError> {
    let tenant = call.caller.tenant()?;
    let first = projector.blob(tenant, &call.id, 0).await?;

    let length = [(header::CONTENT_LENGTH, first.size_bytes)];
    Ok((INERT, length, Body::from_stream(stretches(projector, tenant, call.id, first))).into_response())
}

fn stretches(
    projector: Projector,
    tenant: TenantId,
    blob_id: String,
    first: GetBlobResponse,
) -> impl Stream<Item = Result<Bytes, Fault>> {
    async_stream::try_stream! {
        let mut sent_bytes = first.content.len() as u64;
        yield first.content;

        while sent_bytes < first.size_bytes {
            let next = projector.blob(tenant, &blob_id, sent_bytes).await?;
            sent_bytes += next.content.len() as u64;
            yield next.content;
        }
    }
}
