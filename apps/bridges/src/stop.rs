//! Why a bridge leaves a run before the backend has ended it.

use turnlog_client::v1;

#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// Somebody else ended the run, so the backend must stop too.
    #[error("canceled or ended in Turnlog")]
    Ended,
    /// The run is another worker's now.
    #[error("taken over by another worker")]
    TakenOver,
    /// The bridge is stopping, and the run can go on under another.
    #[error("left for another bridge")]
    Draining,
    /// The run cannot go on.
    #[error("failed: {}: {}", .0.code, .0.message)]
    Failed(v1::Error),
}

impl Stop {
    pub fn backend_failed(message: impl Into<String>) -> Stop {
        Stop::failed("backend_failed", message)
    }

    pub fn failed(code: &str, message: impl Into<String>) -> Stop {
        Stop::Failed(v1::Error { code: code.into(), message: message.into(), ..Default::default() })
    }
}

impl From<turnlog_client::Error> for Stop {
    fn from(error: turnlog_client::Error) -> Stop {
        match error.reason() {
            Some("stale_fence") => Stop::TakenOver,
            Some("run_already_terminal" | "session_ended" | "session_not_found") => Stop::Ended,
            Some("session_deleted" | "tenant_deleted") => Stop::Ended,
            reason => Stop::failed(reason.unwrap_or("internal"), error.message()),
        }
    }
}
