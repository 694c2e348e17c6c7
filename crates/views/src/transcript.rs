//! A whole session in memory, for the views that can be written only once all of it is known.

use std::collections::BTreeMap;

use turnlog_proto::Timestamp;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, RunStatus};

use crate::History;

/// The history, and how each run stands.
///
/// Commit times are left out, since they tell when a session was imported and not what happened in it.
#[derive(Clone, Debug)]
pub(crate) struct Transcript {
    pub history: History,
    pub turns: BTreeMap<String, Turn>,
}

/// One run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turn {
    pub first_seq: u64,
    pub agent: String,
    pub status: RunStatus,
    /// Why it was last interrupted, or canceled.
    pub reason: String,
}

impl Transcript {
    pub fn new(session_id: &str) -> Transcript {
        Transcript { history: History::new(session_id), turns: BTreeMap::new() }
    }

    pub fn apply(&mut self, event: &Event) {
        self.apply_at(event, event.time);
    }

    /// Like [`Transcript::apply`], with `time` as the time that the event gives to messages.
    pub fn apply_at(&mut self, event: &Event, time: Option<Timestamp>) {
        self.history.apply_at(event, time);

        if let Some(Body::RunStarted(started)) = &event.body {
            let turn = Turn { first_seq: event.seq, agent: started.agent.clone(), ..Turn::default() };
            self.turns.entry(event.run_id.clone()).or_insert(turn);
        }
        let Some(turn) = self.turns.get_mut(&event.run_id).filter(|turn| !turn.status.is_terminal()) else {
            return;
        };

        turn.status = match &event.body {
            Some(Body::RunCompleted(_)) => RunStatus::Completed,
            Some(Body::RunFailed(_)) => RunStatus::Failed,
            Some(Body::RunCanceled(canceled)) => {
                turn.reason.clone_from(&canceled.reason);
                RunStatus::Canceled
            }
            Some(Body::RunInterrupted(interrupted)) => {
                turn.reason.clone_from(&interrupted.reason);
                RunStatus::Interrupted
            }
            _ if self.history.is_interrupted(&event.run_id) => RunStatus::Interrupted,
            _ => RunStatus::Running,
        };
    }
}
