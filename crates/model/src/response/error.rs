//! What went wrong with a request, classed by what can be done about it.

use std::time::Duration;

use serde_json::Value;

use super::decoder::text;
use crate::phrases::says_any;
use crate::quirks::Lesson;

/// What comes before the time to wait, where that is in an error's words.
const WAIT_MARKS: [&str; 4] = ["try again in", "retry in", "retry after", "retrydelay"];
/// These are about the account or the address, whatever the request holds.
const SETUP_STATUSES: [u16; 5] = [402, 404, 405, 407, 410];
const RATE_LIMIT_PHRASES: &[&str] = &["rate limit", "rate_limit", "resource_exhausted"];

/// Servers' words for each kind, in lower case. The first match wins.
/// They come before the status, since a server may answer 500 to a request that can never succeed.
const PHRASES: &[(ErrorKind, &[&str])] = &[
    (ErrorKind::Other, &["insufficient_quota", "credit balance is too low"]),
    // One request alone is past the limit for a minute, so waiting is no use.
    (ErrorKind::Overflow, &["request too large for"]),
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
            "context window exceeds limit",
            "exceeded model token limit",
            "token*exceeds the limit of",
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
    (ErrorKind::TooManyTools, &["'tools'*array too long", "too many tools", "maximum number of tools"]),
    (
        ErrorKind::ReasoningRefused,
        &[
            "invalid_encrypted_content",
            "encrypted content*could not be",
            "invalid `signature` in `thinking` block",
            "extra_forbidden*reasoning",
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
    /// The request declares more tools than the server takes.
    TooManyTools,
    /// The server does not take the earlier reasoning back, as when another account made it.
    ReasoningRefused,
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
            Self::TooManyTools => ("too_many_tools", "the agent has too many tools; deny some in its policy"),
            Self::ReasoningRefused => ("reasoning_refused", "the model server refuses the earlier reasoning"),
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
    /// How long the server asked the client to wait before a retry.
    pub retry_after: Option<Duration>,
    /// A rate limit is the cause.
    pub is_rate_limit: bool,
    /// The server said that the request is not to be sent again.
    pub forbids_retry: bool,
    /// What it tells of how this server wants its requests.
    pub lesson: Option<Lesson>,
    /// The server refused in words that are not known, so something in the conversation may be the cause.
    pub is_unexplained: bool,
}

impl Error {
    /// A failure of this class.
    pub fn new(kind: ErrorKind, detail: &str) -> Self {
        Self {
            kind,
            detail: detail.to_owned(),
            retry_after: None,
            is_rate_limit: false,
            forbids_retry: false,
            lesson: None,
            is_unexplained: false,
        }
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
        let detail = format!("{} (HTTP {status})", message(&json).unwrap_or(body));
        let error = Self::from_words(body, kind_by_status(status.into()), &detail);
        let is_unexplained =
            error.is_unexplained && (400..500).contains(&status) && !SETUP_STATUSES.contains(&status);
        Self { is_rate_limit: error.is_rate_limit || status == 429, is_unexplained, ..error }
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
        Self::from_words(&whole, fallback, message(error).unwrap_or(&whole))
    }

    fn from_words(body: &str, fallback: ErrorKind, detail: &str) -> Self {
        let body = body.to_lowercase();
        let lesson = Lesson::in_refusal(&body);
        let known = PHRASES.iter().find(|(_, phrases)| says_any(&body, phrases));
        let kind = known.map(|(kind, _)| *kind).or(lesson.map(|_| ErrorKind::Other)).unwrap_or(fallback);

        let is_rate_limit = says_any(&body, RATE_LIMIT_PHRASES);
        let is_unexplained = known.is_none() && kind == ErrorKind::Other;
        Self {
            retry_after: stated_wait(&body),
            is_rate_limit,
            lesson,
            is_unexplained,
            ..Self::new(kind, detail)
        }
    }
}

fn is_permanent(code: &str) -> bool {
    ["invalid", "permission", "billing", "policy", "not_found"].iter().any(|word| code.contains(word))
}

/// Reads `try again in 1m11.054s.`, `retry after 20 seconds` or `"retryDelay": "37s"`.
fn stated_wait(body: &str) -> Option<Duration> {
    WAIT_MARKS.iter().find_map(|mark| {
        let is_gap = |character: char| !character.is_ascii_alphanumeric() && character != '.';
        let words = body.split_once(mark)?.1.split(is_gap).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.take(2).map(|word| word.trim_end_matches('.')).collect();

        let parse = |text: &str| text.parse::<jiff::SignedDuration>().ok();
        parse(&words.join(" ")).or_else(|| parse(words.first()?))?.try_into().ok()
    })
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
