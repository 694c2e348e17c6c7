//! States as single words, for labels and spans.

use crate::v1::{RunStatus, WaitKind};

impl WaitKind {
    /// All that a run can wait for.
    pub const ALL: [WaitKind; 4] =
        [WaitKind::Producer, WaitKind::Interaction, WaitKind::Tool, WaitKind::Worker];

    /// Its name in lower case.
    pub fn word(self) -> &'static str {
        match self {
            WaitKind::Unspecified => "unspecified",
            WaitKind::Producer => "producer",
            WaitKind::Interaction => "interaction",
            WaitKind::Tool => "tool",
            WaitKind::Worker => "worker",
        }
    }
}

impl RunStatus {
    /// Its name in lower case.
    pub fn word(self) -> &'static str {
        match self {
            RunStatus::Unspecified => "unspecified",
            RunStatus::Running => "running",
            RunStatus::Interrupted => "interrupted",
            RunStatus::Completed => "completed",
            RunStatus::Failed => "failed",
            RunStatus::Canceled => "canceled",
        }
    }
}
