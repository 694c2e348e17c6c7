//! Where a fold can start, in place of the log's beginning, and give the same conversation.
//!
//! That is between two runs, before the last clear or within what the last summary covers. A later event can still
//! reach back past that point, as a rewind can, or an interrupted run that resumes. The fold then says that it is incomplete.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use turnlog_proto::v1::RunStatus;

use super::Assembled;
use crate::EntryBody;

/// A point to start from, and what came before it that a summary does not replace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub after_seq: u64,
    pub instructions: Vec<String>,
}

impl Assembled<'_> {
    /// Whether the events since the origin are all that the conversation depends on.
    pub fn is_complete(&self) -> bool {
        let is_covered = self.selection.covers_seq > self.history.origin.after_seq
            && !self.has_unknown_call
            && !self.selection.keeps_unknown_run;
        let reaches_back = self.history.reach_back_seq > self.selection.cleared_seq;
        self.history.origin.after_seq == 0
            || (!reaches_back && (is_covered || !self.selection.follows_origin))
    }

    /// The latest point that a fold of the same events could start from.
    pub fn latest_origin(&self) -> Option<Origin> {
        self.is_complete().then(|| self.within_summary().or_else(|| self.before_clear())).flatten()
    }

    /// After a run that completed, no question waits for an answer, and the instructions are settled.
    fn within_summary(&self) -> Option<Origin> {
        let mut last_said_seqs: BTreeMap<&str, u64> = BTreeMap::new();
        for entry in self.entries.iter().filter(|entry| !matches!(entry.body, EntryBody::Note(_))) {
            let last_seq = last_said_seqs.entry(&entry.run_id).or_default();
            *last_seq = entry.last_seq.max(*last_seq);
        }

        let needed_seq = self.selection.kept_seqs.first().copied().unwrap_or(self.selection.covers_seq);
        let runs = self.history.transcript.ordered_runs();
        let (mut through_seq, mut after_seq) = (0, None);
        for (index, (run_id, run)) in runs.iter().enumerate() {
            let last_said_seq = last_said_seqs.get(run_id.as_str()).copied();
            through_seq = through_seq.max(run.last_seq).max(last_said_seq.unwrap_or(0));

            let is_gap = runs.get(index + 1).is_none_or(|(_, next)| next.first_seq > through_seq);
            let has_answered = run.status == RunStatus::Completed && last_said_seq.is_some();
            if is_gap && has_answered && through_seq < needed_seq.min(self.selection.covers_seq) {
                after_seq = Some(through_seq);
            }
        }
        Some(Origin { after_seq: after_seq?, instructions: self.selection.instructions.clone() })
    }

    /// The clear itself is folded again, and so is any run that goes on across it.
    fn before_clear(&self) -> Option<Origin> {
        let mut after_seq = self.selection.cleared_seq.checked_sub(1)?;
        for (_, run) in self.history.transcript.ordered_runs().into_iter().rev() {
            if (run.first_seq..run.last_seq).contains(&after_seq) {
                after_seq = run.first_seq - 1;
            }
        }
        Some(Origin { after_seq, instructions: Vec::new() })
    }
}
