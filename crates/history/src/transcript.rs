//! A whole session in memory, for whoever needs its messages together with the outcome of each run.

use std::collections::BTreeMap;

use turnlog_proto::Timestamp;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, RunStatus};

use crate::History;

/// The history, and how each run stands.
///
/// Commit times are left out, since they tell when a session was imported and not what happened in it.
#[derive(Clone, Debug)]
pub struct Transcript {
    /// The messages.
    pub history: History,
    /// The runs, by id.
    pub runs: BTreeMap<String, RunSummary>,
}

/// One run.
#[derive(Clone, Debug, Default)]
pub struct RunSummary {
    /// The seq of its start.
    pub first_seq: u64,
    /// The seq of its newest event.
    pub last_seq: u64,
    /// The agent that it names.
    pub agent: String,
    /// Where it stands.
    pub status: RunStatus,
    /// Why it was last interrupted, or canceled.
    pub reason: String,
    /// It has been taken back.
    pub is_rewound: bool,
}

impl Transcript {
    /// The transcript of a session that has no events yet.
    pub fn new(session_id: &str) -> Transcript {
        Transcript { history: History::new(session_id), runs: BTreeMap::new() }
    }

    /// The runs that have not been taken back, in the order in which they started.
    pub fn ordered_runs(&self) -> Vec<(&String, &RunSummary)> {
        let mut runs: Vec<_> = self.runs.iter().filter(|(_, run)| !run.is_rewound).collect();
        runs.sort_by_key(|(_, run)| run.first_seq);
        runs
    }

    /// Folds in the session's next event.
    pub fn apply(&mut self, event: &Event) {
        self.apply_at(event, event.time);
    }

    /// Like [`Transcript::apply`], with `time` as the time that the event gives to messages.
    pub fn apply_at(&mut self, event: &Event, time: Option<Timestamp>) {
        self.history.apply_at(event, time);

        if let Some(Body::RunStarted(started)) = &event.body {
            let run =
                RunSummary { first_seq: event.seq, agent: started.agent.clone(), ..RunSummary::default() };
            self.runs.entry(event.run_id.clone()).or_insert(run);
        }
        if let Some(Body::Rewound(rewound)) = &event.body {
            self.runs.values_mut().for_each(|run| run.is_rewound |= rewound.takes_run(run.first_seq));
        }
        let Some(run) = self.runs.get_mut(&event.run_id).filter(|run| !run.status.is_terminal()) else {
            return;
        };

        run.last_seq = event.seq;
        run.status = match &event.body {
            Some(Body::RunCompleted(_)) => RunStatus::Completed,
            Some(Body::RunFailed(_)) => RunStatus::Failed,
            Some(Body::RunCanceled(canceled)) => {
                run.reason.clone_from(&canceled.reason);
                RunStatus::Canceled
            }
            Some(Body::RunInterrupted(interrupted)) => {
                run.reason.clone_from(&interrupted.reason);
                RunStatus::Interrupted
            }
            _ if self.history.is_interrupted(&event.run_id) => RunStatus::Interrupted,
            _ => RunStatus::Running,
        };
    }
}
