//! What went wrong with a request, classed by what can be done about it.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::protocol::text;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// Servers' words for each kind, in lower case. The first match wins, and `*` stands for any text.
/// They come before the status, since a server may answer 500 to a request that can never succeed.
const PHRASES: &[(ErrorKind, &[&str])] = &[
    (ErrorKind::Other, &["insufficient_quota", "credit balance is too low"]),
    // A rate limit on tokens can read much like an overflow.
    (ErrorKind::Retryable, &["rate limit reached", "rate_limit_error", "please wait before trying again"]),
    (
        ErrorKind::Overflow,
        &[
            "context_length_exceeded",
            "prompt is too long",
            "input is too long",
            "maximum context length",
            "maximum prompt length",
            "exceed_context_size_error",
            "context size has been exceeded",
            "input token count*exceeds the maximum",
            "exceed*context window",
            "exceed*context length",
            "exceed*context limit",
            "greater than the context length",
            "longer than the maximum model length",
            "reduce the length of the messages",
        ],
    ),
    (ErrorKind::TooLarge, &["request_too_large", "request entity too large", "payload too large"]),
    (
        ErrorKind::ToolsRefused,
        &[
            "does not support tools",
            "does not support function calling",
            "no endpoints found that support tool use",
            "requires --jinja",
            "requires --enable-auto-tool-choice",
            "tools are not supported",
            "tool use is not supported",
            "tool calling is not supported",
            "function calling is not enabled",
        ],
    ),
    (
        ErrorKind::WrongKey,
        &["invalid_api_key", "authentication_error", "invalid api key", "api key not valid"],
    ),
    (
        ErrorKind::UnknownModel,
        &[
            "model_not_found",
            "unknown model",
            "not a valid model",
            "model*does not exist",
            "model*not found",
            "not_found_error*model",
        ],
    ),
];

/// The class of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// It may pass: a rate limit, an overload, or a stream that stalled or broke.
    Retryable,
    /// The request has more tokens than the model's window.
    Overflow,
    /// The request has more bytes than the server takes.
    TooLarge,
    /// The server or the model cannot call tools natively.
    ToolsRefused,
    /// The key is wrong or missing.
    WrongKey,
    /// The server has no such model.
    UnknownModel,
    /// No connection could be made.
    Unreachable,
    /// Anything else. The same request would fail again.
    Other,
}

impl ErrorKind {
    /// A stable name for the log.
    pub fn code(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Retryable => ("model_unavailable", "the model server is unavailable"),
            Self::Overflow => ("context_overflow", "the request does not fit the model's context window"),
            Self::TooLarge => ("model_request_too_large", "the request is too large for the model server"),
            Self::ToolsRefused => ("tools_refused", "the model server refuses tools"),
            Self::WrongKey => ("model_key_refused", "the model server refuses the API key"),
            Self::UnknownModel => ("unknown_model", "the model server does not know the model"),
            Self::Unreachable => ("model_unreachable", "the model server cannot be reached"),
            Self::Other => ("model_error", "the model request failed"),
        }
    }
}

/// A failed request. It displays as one line that names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {detail}", kind.words().1)]
pub struct Error {
    /// Its class.
    pub kind: ErrorKind,
    /// The particulars, mostly in the server's words. [`super::Provider::send`] makes them one short line.
    pub detail: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, detail: &str) -> Self {
        Self { kind, detail: detail.to_owned(), retry_after: None }
    }

    pub(super) fn other(detail: &str) -> Self {
        Self::new(ErrorKind::Other, detail)
    }

    pub(super) fn retryable(detail: &str) -> Self {
        Self::new(ErrorKind::Retryable, detail)
    }

    /// Classes a response whose status is not a success.
    pub(super) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or_default();
        let kind = kind_by_words(body).unwrap_or(kind_by_status(status.into()));
        let detail = format!("{} (HTTP {status})", message(&json).unwrap_or(body));

        Self { retry_after: retry_after(headers, Timestamp::now()), ..Self::new(kind, &detail) }
    }

    /// Classes an error that came inside a successful response.
    pub(super) fn from_stream(error: &Value) -> Self {
        let whole = error.to_string();
        let fallback = match error["code"].as_u64() {
            Some(status) => kind_by_status(status),
            None if [&error["type"], &error["code"]].into_iter().filter_map(text).any(is_permanent) => {
                ErrorKind::Other
            }
            // The server took the request, so the fault is probably its own.
            None => ErrorKind::Retryable,
        };
        Self::new(kind_by_words(&whole).unwrap_or(fallback), message(error).unwrap_or(&whole))
    }

    /// How long to wait before sending the same request again, after `retries` earlier retries, or `None` if
    /// that is no use. The caller bounds the retries, and should give up on a wait beyond its time budget.
    pub fn retry_delay(&self, retries: u32) -> Option<Duration> {
        let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retries)).min(MAX_BACKOFF);
        let jittered = backoff.mul_f64(rand::random_range(0.5..=1.0));

        matches!(self.kind, ErrorKind::Retryable | ErrorKind::Unreachable)
            .then(|| self.retry_after.unwrap_or(jittered))
    }
}

fn is_permanent(code: &str) -> bool {
    ["invalid", "permission", "billing", "policy", "not_found"].iter().any(|word| code.contains(word))
}

fn kind_by_words(body: &str) -> Option<ErrorKind> {
    let body = body.to_lowercase();
    let says = |phrase: &&str| match phrase.split_once('*') {
        Some((first, second)) => body.split_once(first).is_some_and(|(_, rest)| rest.contains(second)),
        None => body.contains(phrase),
    };
    PHRASES.iter().find(|(_, phrases)| phrases.iter().any(says)).map(|(kind, _)| *kind)
}

fn kind_by_status(status: u64) -> ErrorKind {
    match status {
        401 => ErrorKind::WrongKey,
        413 => ErrorKind::TooLarge,
        501 | 505 => ErrorKind::Other,
        408 | 409 | 429 | 500..=599 => ErrorKind::Retryable,
        _ => ErrorKind::Other,
    }
}

/// Finds the sentence in an error, however a server has wrapped it.
fn message(error: &Value) -> Option<&str> {
    let inner = || ["error", "message", "detail"].iter().find_map(|name| message(error.get(name)?));
    text(error).or_else(inner).or_else(|| message(error.get(0)?))
}

fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name: &str| Duration::try_from_secs_f64(header(name)?.trim().parse().ok()?).ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
        Some(date.duration_since(now).try_into().unwrap_or_default())
    };

    seconds("retry-after-ms").map(|time| time / 1_000).or_else(|| seconds("retry-after")).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_may_be_seconds_milliseconds_or_a_date() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        for (name, value, milliseconds) in [
            ("retry-after", "7", Some(7_000)),
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "Thu, 01 Jan 2026 00:01:00 GMT", Some(60_000)),
            ("retry-after", "Wed, 31 Dec 2025 00:00:00 GMT", Some(0)),
            ("retry-after", "-1", None),
            ("retry-after", "1e999", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now), milliseconds.map(Duration::from_millis), "{value}");
        }
    }

    #[test]
    fn backoff_grows_to_a_limit_and_only_passing_faults_get_one() {
        let busy = Error::retryable("busy");
        assert!(busy.retry_delay(0).unwrap() <= FIRST_BACKOFF);
        assert!((MAX_BACKOFF / 2..=MAX_BACKOFF).contains(&busy.retry_delay(u32::MAX).unwrap()));
        assert_eq!(Error::new(ErrorKind::ToolsRefused, "no").retry_delay(0), None);
    }
}
