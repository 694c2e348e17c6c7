//! A failed model request, and the `detail` that the runner stores with its error.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use turnlog_proto::v1::Error;

use super::requests::Sent;
use crate::response::ErrorKind;

/// A request that failed.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The request.
    pub sent: Sent,
    /// Why it failed.
    pub error: Error,
    /// When the same request is worth sending again, if it ever is.
    pub retry_at_us: Option<i64>,
    /// It has told of a quirk that the request did not allow for.
    pub has_taught: bool,
    /// Nothing is known of its cause, so a plainer request may pass.
    pub is_unexplained: bool,
}

/// The `detail` of an error whose cause may be anything that the request held.
#[derive(Serialize, Deserialize)]
pub struct Unexplained {
    /// It is always true.
    pub unexplained: bool,
}

/// The `detail` of the error which notes that a server has cut a prompt.
#[derive(Serialize, Deserialize)]
pub struct Cut {
    /// About how many tokens the server takes.
    pub window_tokens: u64,
}

impl Cut {
    /// That error's code.
    pub const CODE: &str = "prompt_cut";
}

/// The `detail` of an error that may pass. The wait is in the log, so that a takeover keeps to it.
#[derive(Serialize, Deserialize)]
pub struct Retry {
    /// How long after the error the request may be sent again.
    pub retry_in_ms: u32,
}

impl From<Duration> for Retry {
    fn from(delay: Duration) -> Retry {
        Retry { retry_in_ms: delay.as_millis().try_into().unwrap_or(u32::MAX) }
    }
}

impl Refusal {
    /// The code of the error that notes a summary which was empty, or did not reach its end.
    pub const UNUSABLE_SUMMARY: &str = "unusable_summary";

    /// Whether it is of this class.
    pub fn is(&self, kind: ErrorKind) -> bool {
        self.error.code == kind.code()
    }

    /// Whether the server reported an internal error. Some do so for content that they will always reject.
    pub fn is_server_fault(&self) -> bool {
        is_server_fault(&self.error)
    }

    /// Whether a smaller request may succeed.
    pub fn is_for_size(&self) -> bool {
        self.is(ErrorKind::Overflow) || self.is(ErrorKind::TooLarge)
    }
}

/// An HTTP 500, or an error within a stream. Any other status, like an overload, is plainly not about the request.
pub(super) fn is_server_fault(error: &Error) -> bool {
    let says = |words: &str| error.message.to_lowercase().contains(words);
    error.code == ErrorKind::Retryable.code()
        && (says("(http 500)") || !says("(http "))
        && !says("overloaded")
}
