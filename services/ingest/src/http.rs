//! The routes that take a raw body: imports and blobs.

use std::pin::pin;

use axum::body::{Body, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::{Extension, Json};
use futures::{Stream, TryStreamExt, stream};
use tonic::Status;
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, limits};
use turnlog_host::server::{HttpError, Routes, Upload};
use turnlog_proto::v1::import_response::News;
use turnlog_proto::v1::{ImportSummary, PutBlobResponse};

use crate::Ingest;
use crate::import::Options;

pub(crate) fn routes(ingest: Ingest) -> Routes {
    Routes::default().post("/v1/import", import).post("/v1/blobs", put_blob).with_state(ingest)
}

/// Answers with the summary. If there was a problem, the first is the error, and the summary comes with it.
async fn import(
    State(ingest): State<Ingest>,
    Extension(caller): Extension<Caller>,
    options: Result<Query<Options>, QueryRejection>,
    body: Body,
) -> Result<Json<ImportSummary>, HttpError> {
    let Query(options) =
        options.map_err(|rejection| Reason::InvalidRequest.because(rejection.body_text()))?;
    let chunks = chunks(Upload::new(body, &caller.work));
    let mut news = pin!(ingest.start_import(caller, options, chunks).await?);

    let mut summary = ImportSummary::default();
    while let Some(next) = news.try_next().await? {
        if let News::Summary(last) = next {
            summary = last;
        }
    }

    let Some(problem) = summary.problems.first() else { return Ok(Json(summary)) };
    let fault = Fault::from_wire(&problem.reason, &format!("line {}: {}", problem.line, problem.message));
    Err(HttpError::from(fault).with("summary", serde_json::json!(summary)))
}

async fn put_blob(
    State(ingest): State<Ingest>,
    Extension(caller): Extension<Caller>,
    body: Body,
) -> Result<Json<PutBlobResponse>, HttpError> {
    let tenant = caller.tenant()?;
    let mut upload = Upload::new(body, &caller.work);
    let content = upload.bytes(limits::PART_BYTES, "the size of the blob").await?;
    Ok(Json(ingest.store_blob(tenant, &content.into()).await?))
}

fn chunks(upload: Upload) -> impl Stream<Item = Result<Bytes, Status>> {
    stream::try_unfold(
        upload,
        |mut upload| async move { Ok(upload.chunk().await?.map(|chunk| (chunk, upload))) },
    )
}
