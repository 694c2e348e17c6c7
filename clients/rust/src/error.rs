//! The one error of every call, whether the server refused it or never got it.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::time::Duration;

use http::StatusCode;
use tonic::{Code, Status};
use tonic_types::StatusExt;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. It displays as one line. A generated client's [`Status`] converts with `?`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{message}", reason.as_ref().map(|reason| format!("{reason}: ")).unwrap_or_default())]
pub struct Error {
    code: Code,
    reason: Option<String>,
    message: String,
    metadata: BTreeMap<String, String>,
}

impl Error {
    /// The gRPC status code.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The server's stable name for the cause, such as `session_not_found`. A failure on the way has none.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The cause, for people.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Details, such as the `index` and `event_id` of the event at which an append stopped.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// Whether the server, or something that it needs, was out of reach. The call may have taken effect.
    pub fn is_unavailable(&self) -> bool {
        self.code == Code::Unavailable
    }

    /// If a quota refused the call, when to try it again. [`Error::metadata`] has the quota's name as `limit`.
    pub fn retry_after(&self) -> Option<Duration> {
        self.metadata.get("retry_after_ms")?.parse().ok().map(Duration::from_millis)
    }

    /// Whether the tenant wrote too fast, so that the same call will pass after [`Error::retry_after`].
    pub fn is_rate_limited(&self) -> bool {
        self.reason() == Some("rate_limited")
    }

    /// Whether the same call may succeed later: after an outage, or when a quota has room.
    pub fn is_transient(&self) -> bool {
        self.is_unavailable() || self.retry_after().is_some()
    }

    pub(crate) fn new(code: Code, message: impl AsRef<str>) -> Error {
        let message = message.as_ref().trim().replace(['\r', '\n'], " ");
        Error { code, reason: None, message, metadata: BTreeMap::new() }
    }

    pub(crate) fn invalid(message: impl AsRef<str>) -> Error {
        Error::new(Code::InvalidArgument, message)
    }

    /// The error in an HTTP response. One from a proxy has no JSON body, and only its status tells the cause.
    pub(crate) fn from_http(status: StatusCode, body: &[u8]) -> Error {
        let body: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();

        let code = match (body["code"].as_str().and_then(code_named), status.as_u16()) {
            (Some(code), _) => code,
            (None, 502..=504) => Code::Unavailable,
            (None, _) => Code::Unknown,
        };
        let error = match body["message"].as_str() {
            Some(message) => Error::new(code, message),
            None => Error::new(code, format!("the server answered HTTP {status}")),
        };

        let details = body["details"].as_array().into_iter().flatten();
        let metadata = details.filter_map(|detail| detail["debug"]["metadata"].as_object()).flatten();
        let metadata = metadata.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
        Error { reason: body["reason"].as_str().map(str::to_owned), metadata: metadata.collect(), ..error }
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Error {
        if let Some(info) = status.get_details_error_info() {
            let metadata = info.metadata.into_iter().collect();
            return Error {
                reason: Some(info.reason),
                metadata,
                ..Error::new(status.code(), status.message())
            };
        }

        match status.source() {
            // Only a status made on this side has a source. tonic gives a broken connection any of several codes.
            Some(source) => {
                Error::new(Code::Unavailable, format!("the connection broke: {}", root_cause(source)))
            }
            None if status.message().is_empty() => Error::new(status.code(), status.code().description()),
            None => Error::new(status.code(), status.message()),
        }
    }
}

/// The innermost cause, since the layers around it say little more than "transport error".
pub(crate) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// The code that the Connect protocol spells `name`.
fn code_named(name: &str) -> Option<Code> {
    const NAMES_FROM_ONE: [&str; 16] = [
        "canceled",
        "unknown",
        "invalid_argument",
        "deadline_exceeded",
        "not_found",
        "already_exists",
        "permission_denied",
        "resource_exhausted",
        "failed_precondition",
        "aborted",
        "out_of_range",
        "unimplemented",
        "internal",
        "unavailable",
        "data_loss",
        "unauthenticated",
    ];
    (1..).zip(NAMES_FROM_ONE).find(|(_, known)| *known == name).map(|(number, _)| Code::from_i32(number))
}

#[cfg(test)]
mod tests {
    use tonic_types::ErrorDetails;

    use super::*;

    #[test]
    fn a_status_gives_its_reason_and_metadata_and_displays_as_one_line() {
        let details = ErrorDetails::with_error_info("stale_fence", "turnlog", [("index".into(), "2".into())]);
        let error = Error::from(Status::with_error_details(Code::Aborted, "token 1\nis old", details));

        assert_eq!((error.code(), error.reason()), (Code::Aborted, Some("stale_fence")));
        assert_eq!(error.metadata()["index"], "2");
        assert_eq!(error.to_string(), "stale_fence: token 1 is old");
    }

    #[test]
    fn an_http_error_reads_like_a_status() {
        let body = br#"{"code": "resource_exhausted", "message": "too fast", "reason": "rate_limited",
            "details": [{"debug": {"metadata": {"retry_after_ms": "40"}}}, {"type": "google.rpc.RetryInfo"}]}"#;
        let error = Error::from_http(StatusCode::TOO_MANY_REQUESTS, body);

        assert_eq!(
            (error.code(), error.retry_after()),
            (Code::ResourceExhausted, Some(Duration::from_millis(40)))
        );
        assert_eq!(error.to_string(), "rate_limited: too fast");
    }

    #[test]
    fn a_proxys_error_page_gives_its_status() {
        let error = Error::from_http(StatusCode::BAD_GATEWAY, b"<html>");

        assert!(error.is_unavailable());
        assert_eq!(error.to_string(), "the server answered HTTP 502 Bad Gateway");
    }
}
