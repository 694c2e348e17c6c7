//! Importing again into a session that an earlier edition of its source made.
//!
//! The input now gives other events for what is stored. A log only grows, so they are left out: stored late, they would
//! double a turn, or take back the wrong ones. What the input has gained since is stored as ever.

use std::collections::BTreeSet;

use tonic::Code;
use turnlog_core::{Fault, Reason};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Receipt};
use turnlog_sources::Edition;
use turnlog_store::{SeqPage, Store, StoredSession};

/// How many runs, and how many of a run's last events, are looked at for the time that the input had come to.
const LOOK_BACK: usize = 16;

pub(super) struct Outdated {
    /// Events from before this time are only compared with the log.
    frontier_us: i64,
    /// The runs that are known to differ, and can take no more.
    ended_runs: BTreeSet<String>,
    /// The runs whose events from before the frontier are known to differ.
    differing_runs: BTreeSet<String>,
    /// Something has been left out that a reader would miss.
    pub lacks_content: bool,
}

impl Outdated {
    /// There is none if the session's events are those that the source gives now.
    pub async fn of(
        store: &Store,
        stored: &StoredSession,
        edition: Edition,
    ) -> Result<Option<Outdated>, Fault> {
        if stored.header.import_edition >= edition.number {
            return Ok(None);
        }
        let frontier_us = if edition.moves_runs { last_time_us(store, stored).await? } else { None };
        let (ended_runs, differing_runs) = Default::default();
        Ok(Some(Outdated {
            frontier_us: frontier_us.unwrap_or(i64::MIN),
            ended_runs,
            differing_runs,
            lacks_content: false,
        }))
    }

    pub fn is_past(&self, event: &Event) -> bool {
        event.time.is_some_and(|time| to_micros(time) < self.frontier_us)
    }

    /// Whether there is no use in sending an event.
    pub fn leaves_out(&self, event: &Event) -> bool {
        self.ended_runs.contains(&event.run_id)
            || (self.is_past(event) && self.differing_runs.contains(&event.run_id))
    }

    /// Notes an event that failed, and says whether it did so only by differing from what is stored.
    pub fn excuses(&mut self, event: &Event, receipt: &Receipt) -> bool {
        let reason = match Reason::named(&receipt.reason) {
            None | Some(Reason::SessionEnded | Reason::SourceMismatch | Reason::SessionBusy) => return false,
            Some(reason @ (Reason::ConflictingEventId | Reason::UnexpectedSeq)) => reason,
            Some(reason) if reason.code() == Code::FailedPrecondition => reason,
            Some(_) => return false,
        };

        let has_content = !event.parts().is_empty()
            || matches!(
                event.body,
                Some(Body::UsageReported(_) | Body::Rewound(_) | Body::CompactionCompleted(_))
            );
        self.lacks_content |= has_content;
        if has_content && !event.run_id.is_empty() {
            let has_ended = matches!(reason, Reason::RunAlreadyTerminal | Reason::RunNotStarted);
            if has_ended { &mut self.ended_runs } else { &mut self.differing_runs }
                .insert(event.run_id.clone());
        }
        true
    }
}

/// The producer's time of the last event of the newest imported run. Turnlog's own events have none.
async fn last_time_us(store: &Store, stored: &StoredSession) -> Result<Option<i64>, Fault> {
    let mut page = SeqPage { beyond_seq: None, descending: true, max_rows: LOOK_BACK };
    let run = loop {
        let records = store.list_runs(stored.session, page).await?.rows;
        let Some(last) = records.last().and_then(|record| record.run.as_ref()) else { return Ok(None) };
        page.beyond_seq = Some(last.first_seq);

        let mut imported = records
            .into_iter()
            .filter(|record| record.control.as_ref().is_some_and(|control| control.recorded));
        if let Some(run) = imported.find_map(|record| record.run) {
            break run;
        }
    };

    for seq in (run.first_seq..=run.last_seq).rev().take(LOOK_BACK) {
        if let Some(time) = store.read_event(stored.session, seq).await?.time {
            return Ok(Some(to_micros(time)));
        }
    }
    Ok(run.start_time.map(to_micros))
}
