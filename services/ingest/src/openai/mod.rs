//! OpenAI's Responses, Conversations and Models APIs, for any agent. `turnlog_responses` has their objects.

mod conversations;
mod create;
mod follow;
mod items;
mod models;
mod placement;
mod responses;
mod retries;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::{DeserializeOwned, IgnoredAny};
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, check_optional_id, limits};
use turnlog_host::server::{HttpError, Routes, Upload};
use turnlog_responses::Fields;
use uuid::Uuid;

use crate::Ingest;

pub(crate) fn routes(ingest: Ingest) -> Routes {
    Routes::default()
        .post("/v1/responses", create::create)
        .get("/v1/responses/{id}", responses::retrieve)
        .delete("/v1/responses/{id}", responses::delete)
        .post("/v1/responses/{id}/cancel", responses::cancel)
        .get("/v1/responses/{id}/input_items", responses::input_items)
        .post("/v1/conversations", conversations::create)
        .get("/v1/conversations/{id}", conversations::retrieve)
        .post("/v1/conversations/{id}", conversations::update)
        .delete("/v1/conversations/{id}", conversations::delete)
        .post("/v1/conversations/{id}/items", conversations::add_items)
        .get("/v1/conversations/{id}/items", conversations::list_items)
        .get("/v1/conversations/{id}/items/{item}", conversations::retrieve_item)
        .delete("/v1/conversations/{id}/items/{item}", conversations::delete_item)
        .get("/v1/models", models::list)
        .get("/v1/models/{id}", models::retrieve)
        .with_state(ingest)
}

/// What every route here is called with.
struct Call<Ids = String, Options = IgnoredAny> {
    caller: Caller,
    ids: Ids,
    options: Options,
    attempt: Attempt,
}

impl<Ids, Options, State> FromRequestParts<State> for Call<Ids, Options>
where
    Ids: DeserializeOwned + Send,
    Options: DeserializeOwned + Send,
    State: Sync + Send,
{
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &State) -> Result<Self, Error> {
        let invalid = |problem: String| Reason::InvalidRequest.because(problem);

        let Path(ids) =
            Path::from_request_parts(parts, state).await.map_err(|error| invalid(error.body_text()))?;
        let Query(options) = Query::try_from_uri(&parts.uri).map_err(|error| invalid(error.body_text()))?;
        let Query(pairs): Query<Vec<(String, String)>> = Query::try_from_uri(&parts.uri).unwrap_or_default();
        if pairs.iter().any(|(name, value)| name.starts_with("include") && value.ends_with("logprobs")) {
            return Err(invalid("`include` asks for log probabilities, which are not kept".to_owned()).into());
        }
        Ok(Call { caller: Caller::among(&parts.extensions)?, ids, options, attempt: Attempt::of(parts)? })
    }
}

/// What tells a request from its retries.
struct Attempt {
    /// The caller's idempotency key, or else a random one.
    key: String,
    has_own_key: bool,
    /// One of OpenAI's SDKs says that it has sent this before.
    is_retry: bool,
}

impl Attempt {
    fn of(parts: &Parts) -> Result<Attempt, Fault> {
        let header = |name| {
            parts.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        let key = header("idempotency-key").filter(|key| !key.is_empty());
        check_optional_id("the Idempotency-Key", key.as_deref().unwrap_or_default())?;

        Ok(Attempt {
            has_own_key: key.is_some(),
            key: key.unwrap_or_else(|| Uuid::new_v4().to_string()),
            is_retry: header("x-stainless-retry-count").is_some_and(|count| count != "0"),
        })
    }

    /// The error for a failure that came once something may have been stored.
    ///
    /// Clients send a request again after any 5xx, and not all of them heed `x-should-retry`. With no key that would
    /// store it twice, so they get a status that none retries.
    fn after_write(&self, fault: Fault, advice: &str) -> Error {
        if self.has_own_key || !(fault.is_outage() || fault.reason == Reason::Internal) {
            return fault.into();
        }
        let fault = fault.reason.because(format!("{}; {advice}", fault.message));
        Error { inner: HttpError::from(fault).with_status(StatusCode::FAILED_DEPENDENCY), is_final: true }
    }
}

/// A failed call. The host gives its body OpenAI's shape.
struct Error {
    inner: HttpError,
    /// The SDKs are told not to send it again.
    is_final: bool,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        let (reason, inner) = (fault.reason, HttpError::from(fault));
        match reason {
            // The SDKs retry a 409, which is right only for a transient conflict.
            Reason::SessionBusy => Error { inner: inner.with_status(StatusCode::CONFLICT), is_final: false },
            _ => Error {
                inner,
                is_final: matches!(reason, Reason::AlreadyExists | Reason::ConflictingEventId),
            },
        }
    }
}

impl From<turnlog_store::Error> for Error {
    fn from(error: turnlog_store::Error) -> Error {
        Fault::from(error).into()
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (self.is_final.then_some([("x-should-retry", "false")]), self.inner).into_response()
    }
}

/// The fields of a body, and its upload, which holds the memory for them.
async fn read_body(caller: &Caller, body: Body) -> Result<(Fields, Upload), Error> {
    let mut upload = Upload::new(body, &caller.work);
    let json = upload.json(limits::REQUEST_BYTES).await;
    let json = json.map_err(|status| Error { inner: status.into(), is_final: false })?;
    Ok((Fields::parse(&json)?, upload))
}
