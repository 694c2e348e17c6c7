//! A status as HTTP: Connect's error body and status codes, for JSON calls and plain routes alike.

use axum::Extension;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, StatusCode};
use prost::Message;
use serde_json::{Map, Value, json};
use tonic::{Code, Status};
use tonic_types::{StatusExt, pb};
use turnlog_core::{Fault, Reason};

use super::grpc::is_grpc;

/// Refuses a request in the protocol that it came by.
pub fn refuse(request_headers: &HeaderMap, status: Status) -> Response {
    refuse_by(is_grpc(request_headers), status)
}

/// Refuses a request that is no longer at hand.
pub fn refuse_by(by_grpc: bool, status: Status) -> Response {
    if by_grpc { status.into_http::<Body>() } else { HttpError::from(status).into_response() }
}

/// Why a call failed, if its response begins with that. A failure that has no reason is named by its code.
pub fn refusal_reason(response: &Response) -> Option<String> {
    let status = response.extensions().get().cloned().or_else(|| Status::from_header_map(response.headers()));
    let status = status.filter(|status| status.code() != Code::Ok)?;

    let code_name = || connect_code(status.code()).0.to_owned();
    Some(status.get_details_error_info().map_or_else(code_name, |info| info.reason))
}

/// A failed HTTP call. Its body has `code`, `reason`, `message` and `details`.
///
/// The status's metadata become headers, which is how a refusal can carry `retry-after`.
#[derive(Debug)]
pub struct HttpError(Box<Failure>);

#[derive(Debug)]
struct Failure {
    status: Status,
    http_status: Option<StatusCode>,
    extra: Map<String, Value>,
}

impl HttpError {
    /// Adds a field to the body, such as what was stored before the failure.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> HttpError {
        self.0.extra.insert(name.to_owned(), value.into());
        self
    }

    /// Answers with this HTTP status, in place of the one that the gRPC code maps to.
    #[must_use]
    pub fn with_status(mut self, http_status: StatusCode) -> HttpError {
        self.0.http_status = Some(http_status);
        self
    }
}

impl From<Status> for HttpError {
    fn from(status: Status) -> HttpError {
        HttpError(Box::new(Failure { status, http_status: None, extra: Map::new() }))
    }
}

impl From<Fault> for HttpError {
    fn from(fault: Fault) -> HttpError {
        Status::from(fault).into()
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let Failure { status, http_status, extra } = *self.0;
        let (code, mut usual_status) = connect_code(status.code());
        let details = details(&status);
        let reason = details.iter().find_map(|detail| detail["debug"]["reason"].as_str());

        // A mistyped address is no fault of the server's, and Connect reads 404 as unimplemented too.
        if reason == Some(Reason::UnknownRoute.name()) {
            usual_status = StatusCode::NOT_FOUND;
        }

        let mut body =
            json!({ "code": code, "reason": reason, "message": status.message(), "details": details });
        for (name, value) in extra {
            body[name] = value;
        }

        let mut headers = status.metadata().clone().into_headers();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if status.code() == Code::Unauthenticated {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        (http_status.unwrap_or(usual_status), headers, Extension(status), format!("{body}\n")).into_response()
    }
}

/// Each detail in Connect's form. An `ErrorInfo` is also spelled out, for clients without protobuf.
fn details(status: &Status) -> Vec<Value> {
    let details = pb::Status::decode(status.details()).unwrap_or_default().details;

    let details = details.iter().map(|any| {
        let name = any.type_url.rsplit('/').next().unwrap_or_default();
        let mut detail = json!({ "type": name, "value": BASE64_STANDARD_NO_PAD.encode(&any.value) });
        if name == "google.rpc.ErrorInfo"
            && let Ok(info) = pb::ErrorInfo::decode(any.value.as_slice())
        {
            detail["debug"] =
                json!({ "reason": info.reason, "domain": info.domain, "metadata": info.metadata });
        }
        detail
    });
    details.collect()
}

/// Connect's name and HTTP status for a gRPC code.
pub(super) fn connect_code(code: Code) -> (&'static str, StatusCode) {
    let (name, http_status) = match code {
        Code::Cancelled => ("canceled", 499),
        Code::Ok | Code::Unknown => ("unknown", 500),
        Code::InvalidArgument => ("invalid_argument", 400),
        Code::DeadlineExceeded => ("deadline_exceeded", 504),
        Code::NotFound => ("not_found", 404),
        Code::AlreadyExists => ("already_exists", 409),
        Code::PermissionDenied => ("permission_denied", 403),
        Code::ResourceExhausted => ("resource_exhausted", 429),
        Code::FailedPrecondition => ("failed_precondition", 400),
        Code::Aborted => ("aborted", 409),
        Code::OutOfRange => ("out_of_range", 400),
        Code::Unimplemented => ("unimplemented", 501),
        Code::Internal => ("internal", 500),
        Code::Unavailable => ("unavailable", 503),
        Code::DataLoss => ("data_loss", 500),
        Code::Unauthenticated => ("unauthenticated", 401),
    };
    (name, StatusCode::from_u16(http_status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR))
}
