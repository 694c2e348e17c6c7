//! What went wrong with a request, classed by what can be done about it.

use std::time::Duration;

use serde_json::Value;

use super::decoder::text;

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
    /// The particulars, mostly in the server's words.
    pub detail: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl Error {
    /// A failure of this class.
    pub fn new(kind: ErrorKind, detail: &str) -> Self {
        Self { kind, detail: detail.to_owned(), retry_after: None }
    }

    /// A failure that the same request would meet again.
    pub fn other(detail: &str) -> Self {
        Self::new(ErrorKind::Other, detail)
    }

    /// A failure that may pass.
    pub fn retryable(detail: &str) -> Self {
        Self::new(ErrorKind::Retryable, detail)
    }

    /// Classes a response whose status is not a success.
    pub fn from_response(status: u16, body: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or_default();
        let kind = kind_by_words(body).unwrap_or(kind_by_status(status.into()));
        Self::new(kind, &format!("{} (HTTP {status})", message(&json).unwrap_or(body)))
    }

    /// Classes an error that came inside a successful response.
    pub(crate) fn from_stream(error: &Value) -> Self {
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
