//! The plain HTTP routes: live streams, exports, transcripts, blobs and the console.

mod blob;
pub(crate) mod console;
mod export;
mod model_export;
mod stream;
mod transcript;
mod turns;

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use turnlog_access::Caller;
use turnlog_core::Reason;
use turnlog_host::server::{HttpError, Routes};

use crate::Projector;

const DEFAULT_FORMAT: &str = "events";

pub(crate) fn routes(projector: Projector) -> Routes {
    Routes::default()
        .get("/v1/sessions/{id}/stream", stream::stream)
        .get("/v1/sessions/{id}/export", export::export)
        .get("/v1/sessions/{id}/transcript", transcript::transcript)
        .get("/v1/blobs/{id}", blob::blob)
        .with_state(projector)
}

/// What every route here is called with. A malformed one is refused in the same shape as any other error.
struct Call<Options> {
    caller: Caller,
    id: String,
    options: Options,
}

impl<Options: DeserializeOwned + Send, State: Sync + Send> FromRequestParts<State> for Call<Options> {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &State) -> Result<Self, HttpError> {
        let invalid = |problem: String| Reason::InvalidRequest.because(problem);

        let Path(id) =
            Path::from_request_parts(parts, state).await.map_err(|error| invalid(error.body_text()))?;
        let Query(options) = Query::try_from_uri(&parts.uri).map_err(|error| invalid(error.body_text()))?;
        Ok(Call { caller: Caller::among(&parts.extensions)?, id, options })
    }
}
