//! `GET /v1/blobs/{id}`.

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::Stream;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use turnlog_core::Fault;
use turnlog_host::server::HttpError;
use turnlog_proto::v1::GetBlobResponse;
use turnlog_quotas::Work;
use turnlog_store::Error;

use super::Call;
use crate::Projector;

/// A blob is untrusted, so these headers keep a browser from rendering or running it.
const INERT: [(header::HeaderName, &str); 5] = [
    // With a token in its URL and no header, a shared cache would otherwise be free to keep it.
    (header::CACHE_CONTROL, "private"),
    (header::CONTENT_TYPE, "application/octet-stream"),
    (header::CONTENT_DISPOSITION, "attachment"),
    (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

#[derive(Deserialize)]
pub(super) struct Options {
    /// The session that shows the blob, which spares an end user's token the search for one.
    session: Option<String>,
}

pub(super) async fn blob(
    State(projector): State<Projector>,
    call: Call<Options>,
) -> Result<Response, HttpError> {
    call.caller.audit_target(&call.id);
    projector.admit_blob(&call.caller, &call.id, call.options.session.as_deref()).await?;
    let first = projector.blob(&call.caller.work, &call.id, 0).await?;

    let length = [(header::CONTENT_LENGTH, first.size_bytes)];
    Ok((INERT, length, Body::from_stream(stretches(projector, call.caller.work, call.id, first)))
        .into_response())
}

/// The last stretch is held back if the sum is not the blob, so that a damaged file is a broken download.
fn stretches(
    projector: Projector,
    work: Work,
    blob_id: String,
    first: GetBlobResponse,
) -> impl Stream<Item = Result<Bytes, Fault>> {
    async_stream::try_stream! {
        let (mut sent_bytes, mut hash) = (first.content.len() as u64, Sha256::new_with_prefix(&first.content));
        yield first.content;

        while sent_bytes < first.size_bytes {
            let next = projector.blob(&work, &blob_id, sent_bytes).await?;
            sent_bytes += next.content.len() as u64;
            hash.update(&next.content);
            if sent_bytes == first.size_bytes && hex::encode(hash.finalize_reset()) != blob_id {
                Err(Error::ObjectDamaged(blob_id.clone()))?;
            }
            yield next.content;
        }
    }
}
