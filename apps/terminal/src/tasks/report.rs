//! How a task ended, as it is kept and shown.

use serde::{Deserialize, Serialize};
use turnlog_command_line::display::text::counted;

use crate::verdict::Verdict;

/// How a task ended.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    /// The calls that were denied because there was no terminal to ask in.
    #[serde(default)]
    pub denied_calls: u64,
}

impl Report {
    /// All that it holds besides the verdict, for people.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let reason = Some(self.reason.clone()).filter(|reason| !reason.is_empty());
        let warning = self.warning.iter().map(|warning| format!("warning: {warning}"));
        let conflicts = self.conflicts.iter().map(|conflict| format!("CONFLICT: {conflict}"));
        let denials = (self.denied_calls > 0).then(|| {
            format!(
                "warning: {} denied with no terminal; it runs again next time",
                counted(self.denied_calls, "call")
            )
        });
        reason.into_iter().chain(warning).chain(denials).chain(conflicts)
    }
}
