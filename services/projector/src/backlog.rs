//! The sessions that this projector is to bring up to date. Tenants take turns.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;
use turnlog_core::{SessionKey, TenantId};
use turnlog_quotas::FairQueue;
use turnlog_store::Claimed;

/// A session that NATS tells of waits up to this long, so that a burst of commits is projected as one.
pub(crate) const GATHER: Duration = Duration::from_millis(100);
/// One tenant alone leaves two slots for the others.
const JOBS_AT_ONCE: usize = 6;
const JOBS_AT_ONCE_PER_TENANT: usize = 4;
const BATCH_SESSIONS: usize = 32;
/// Beyond this, a tenant's notices are dropped. The sweeps of all projectors then share its sessions out.
const MAX_WAITING_PER_TENANT: usize = 256;

/// What the worker and its sweep share.
#[derive(Default)]
pub(crate) struct Shared {
    backlog: Mutex<Backlog>,
    pub change: Notify,
}

impl Shared {
    pub fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Backlog {
    queue: FairQueue<Queued>,
    sessions: HashMap<SessionKey, Entry>,
    /// The tenant of each job.
    under_way: Vec<TenantId>,
    gathering_end: Option<Instant>,
}

struct Queued {
    key: SessionKey,
    due_time: Instant,
    goes_alone: bool,
}

/// A batch of one tenant's sessions, or one session that no batch can take.
pub(crate) struct Job {
    pub tenant: TenantId,
    pub is_batch: bool,
    pub sessions: Vec<Due>,
}

/// A session, and the trace of its commit.
pub(crate) struct Due {
    pub key: SessionKey,
    pub trace_parent: String,
}

/// What a job did for one of its sessions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    /// It is at its head, or has failed and is left for a sweep.
    Over,
    /// Its batch could not take it.
    LeftOut,
    /// It has further to go.
    Paused,
}

/// A session that waits, or is under way.
struct Entry {
    claim: Claimed,
    /// Other projectors are to pass over it.
    is_claimed: bool,
    /// There has been news of it since its projection began.
    has_news: bool,
    trace_parent: String,
}

impl Backlog {
    pub fn waiting_count(&self, tenant: TenantId) -> usize {
        self.queue.count(tenant)
    }

    pub fn claims(&self) -> Vec<Claimed> {
        self.sessions.values().filter(|entry| entry.is_claimed).map(|entry| entry.claim.clone()).collect()
    }

    pub fn add_notice(&mut self, claim: Claimed, trace_parent: String) {
        if self.sessions.contains_key(&claim.key)
            || self.waiting_count(claim.key.tenant()) < MAX_WAITING_PER_TENANT
        {
            let due_time = self.gathering_end();
            let entry = self.entry(claim, due_time);
            if entry.trace_parent.is_empty() {
                entry.trace_parent = trace_parent;
            }
        }
    }

    pub fn add_claimed(&mut self, claim: Claimed) {
        self.entry(claim, Instant::now()).is_claimed = true;
    }

    /// The next job, if a session is due and there is a slot for it.
    pub fn begin_next(&mut self) -> Option<Job> {
        let (under_way, now) = (&self.under_way, Instant::now());
        let has_slot = |tenant| {
            let own_count = under_way.iter().filter(|other| **other == tenant).count();
            under_way.len() < JOBS_AT_ONCE && own_count < JOBS_AT_ONCE_PER_TENANT
        };
        let first = self.queue.pop_if(|tenant, queued| queued.due_time <= now && has_slot(tenant))?;

        let (tenant, is_batch) = (first.key.tenant(), !first.goes_alone);
        let can_join = |other, queued: &Queued| {
            is_batch && other == tenant && !queued.goes_alone && queued.due_time <= now
        };
        let joined = std::iter::from_fn(|| self.queue.pop_if(can_join));

        let due = |Queued { key, .. }| {
            let entry = self.sessions.get_mut(&key)?;
            entry.has_news = false;
            Some(Due { key, trace_parent: std::mem::take(&mut entry.trace_parent) })
        };
        let sessions = std::iter::once(first).chain(joined).take(BATCH_SESSIONS).filter_map(due).collect();
        self.under_way.push(tenant);
        Some(Job { tenant, is_batch, sessions })
    }

    /// A session that is not at its head goes to the back of its tenant's queue. One that has paused is claimed from now on.
    pub fn finish(&mut self, job: Job, outcomes: Vec<Outcome>) {
        if let Some(index) = self.under_way.iter().position(|tenant| *tenant == job.tenant) {
            self.under_way.swap_remove(index);
        }

        for (Due { key, trace_parent }, outcome) in job.sessions.into_iter().zip(outcomes) {
            let goes_alone = outcome != Outcome::Over;
            let Some(entry) = self.sessions.get_mut(&key).filter(|entry| goes_alone || entry.has_news) else {
                self.sessions.remove(&key);
                continue;
            };

            entry.is_claimed |= outcome == Outcome::Paused;
            if outcome == Outcome::LeftOut && !trace_parent.is_empty() {
                entry.trace_parent = trace_parent;
            }
            let due_time = if goes_alone { Instant::now() } else { self.gathering_end() };
            self.queue.push(job.tenant, Queued { key, due_time, goes_alone });
        }
    }

    /// Sessions that are told of at about the same time fall due together, and so make a batch.
    fn gathering_end(&mut self) -> Instant {
        let now = Instant::now();
        self.gathering_end.take_if(|end| *end < now + GATHER / 2);
        *self.gathering_end.get_or_insert(now + GATHER)
    }

    fn entry(&mut self, claim: Claimed, due_time: Instant) -> &mut Entry {
        let entry = self.sessions.entry(claim.key.clone()).or_insert_with_key(|key| {
            self.queue.push(key.tenant(), Queued { key: key.clone(), due_time, goes_alone: false });
            Entry { claim, is_claimed: false, has_news: false, trace_parent: String::new() }
        });
        entry.has_news = true;
        entry
    }
}

#[cfg(test)]
mod tests {
    use turnlog_store::SessionRef;
    use uuid::Uuid;

    use super::*;

    fn add(backlog: &mut Backlog, tenant: u128, count: usize) {
        for number in 0..count {
            let key =
                SessionKey::new(TenantId(Uuid::from_u128(tenant)), &format!("{tenant}.{number}")).unwrap();
            let session = SessionRef { tenant: key.tenant(), uuid: Uuid::nil() };
            backlog.add_claimed(Claimed { key, session, run_id: String::new() });
        }
    }

    fn begin_all(backlog: &mut Backlog) -> Vec<Job> {
        std::iter::from_fn(|| backlog.begin_next()).collect()
    }

    fn first_ids(jobs: &[Job]) -> Vec<&str> {
        jobs.iter().map(|job| job.sessions[0].key.id()).collect()
    }

    #[test]
    fn a_tenant_with_a_long_backlog_leaves_slots_and_turns_for_the_others() {
        let mut backlog = Backlog::default();
        add(&mut backlog, 1, 10 * BATCH_SESSIONS);
        let first = begin_all(&mut backlog);
        add(&mut backlog, 2, 3 * BATCH_SESSIONS);
        assert_eq!(first.len(), JOBS_AT_ONCE_PER_TENANT);
        assert_eq!(first_ids(&begin_all(&mut backlog)), ["2.0", "2.32"]);

        first.into_iter().take(2).for_each(|job| backlog.finish(job, vec![Outcome::Over; BATCH_SESSIONS]));
        assert_eq!(first_ids(&begin_all(&mut backlog)), ["1.128", "2.64"]);
    }

    #[test]
    fn what_a_batch_leaves_out_goes_alone() {
        let mut backlog = Backlog::default();
        add(&mut backlog, 1, 3);
        let batch = backlog.begin_next().unwrap();
        backlog.finish(batch, vec![Outcome::LeftOut, Outcome::Over, Outcome::LeftOut]);

        let jobs = begin_all(&mut backlog);
        assert_eq!(first_ids(&jobs), ["1.0", "1.2"]);
        assert!(jobs.iter().all(|job| !job.is_batch && job.sessions.len() == 1));
    }
}
