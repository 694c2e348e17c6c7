//! The turns in a run's life that an operator follows it by. Leases are not in the log, so these are found by
//! comparing a run before and after a decision.

use turnlog_proto::v1::{Event, RunStatus, WaitKind};

use super::wait::Timer;
use super::{RunState, SessionState};

/// Something that has just happened to a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Milestone {
    /// It started.
    Started,
    /// This holder took its lease, which was free.
    Claimed(String),
    /// This holder took its lease from one who had not let go.
    TakenOver(String),
    /// This holder's lease was found expired.
    LeaseExpired(String),
    /// It began to wait.
    Waiting {
        /// For what.
        kind: WaitKind,
        /// The interaction or the tool call, if it is one.
        subject_id: String,
        /// For how long at most.
        limit_ms: u32,
    },
    /// It ended, or was interrupted.
    Stopped {
        /// How.
        status: RunStatus,
        /// The code of its error, if it failed.
        error_code: String,
        /// What it had been waiting for.
        awaited: WaitKind,
    },
}

/// Where the runs of a session stood at one moment.
#[derive(Debug)]
pub struct Standings(Vec<Standing>);

#[derive(Clone, Copy, Debug, Default)]
struct Standing {
    /// This tells runs apart without a copy of their ids.
    first_seq: u64,
    status: RunStatus,
    awaited: WaitKind,
    lease_token: u64,
    takeover_count: u32,
    has_lapsed: bool,
}

impl SessionState {
    /// What [`RunState::milestones`] later compares with. It is cheap enough to take before every decision.
    pub fn standings(&self) -> Standings {
        Standings(self.runs.values().map(|run| run.standing()).collect())
    }
}

impl RunState {
    /// The W3C trace context in which the run started.
    pub fn trace_parent(&self) -> &str {
        &self.control.trace_parent
    }

    /// What a decision with these `events` did to this run, in order. A wait that it also ended is left out.
    pub fn milestones(&self, before: &Standings, events: &[Event]) -> Vec<Milestone> {
        let now = self.standing();
        let known = before.0.iter().find(|standing| standing.first_seq == now.first_seq);
        let before = known.copied().unwrap_or_default();

        let mut milestones = Vec::from_iter(known.is_none().then_some(Milestone::Started));
        milestones.extend(self.lease_milestone(before, now));

        if self.is_running() {
            milestones.extend(self.new_waits(before, events));
        } else if now.status != before.status {
            let error_code = self.summary.error.as_ref().map(|error| error.code.clone()).unwrap_or_default();
            milestones.push(Milestone::Stopped { status: now.status, error_code, awaited: before.awaited });
        }
        milestones
    }

    fn standing(&self) -> Standing {
        let lease = self.control.lease.as_ref();
        Standing {
            first_seq: self.summary.first_seq,
            status: self.summary.status(),
            awaited: self.timer().map_or(WaitKind::Unspecified, |timer| timer.kind),
            lease_token: lease.map_or(0, |lease| lease.token),
            takeover_count: lease.map_or(0, |lease| lease.takeover_count),
            has_lapsed: lease.is_some_and(|lease| lease.lapsed),
        }
    }

    fn lease_milestone(&self, before: Standing, now: Standing) -> Option<Milestone> {
        let milestone = if now.takeover_count > before.takeover_count {
            Milestone::TakenOver
        } else if now.lease_token > before.lease_token {
            Milestone::Claimed
        } else if now.has_lapsed && !before.has_lapsed {
            Milestone::LeaseExpired
        } else {
            return None;
        };
        Some(milestone(self.control.lease.as_ref()?.holder.clone()))
    }

    /// Tools and interactions may be awaited side by side, so each is found by the event that began it.
    fn new_waits(&self, before: Standing, events: &[Event]) -> impl Iterator<Item = Milestone> {
        let own_events = events.iter().filter(|event| event.run_id == self.summary.run_id);
        let is_new = |timer: &Timer| {
            timer.kind != before.awaited && matches!(timer.kind, WaitKind::Worker | WaitKind::Producer)
        };
        let of_whole_run = self.timer().filter(is_new).map(|timer| (timer, ""));

        own_events.filter_map(|event| self.waits.begun_by(event)).chain(of_whole_run).map(|(timer, id)| {
            Milestone::Waiting { kind: timer.kind, subject_id: id.to_owned(), limit_ms: timer.limit_ms }
        })
    }
}
