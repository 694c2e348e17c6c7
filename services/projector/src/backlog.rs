//! The sessions that this projector is to bring up to date. Tenants take turns.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;
use turnlog_core::{SessionKey, TenantId};
use turnlog_quotas::FairQueue;
use turnlog_store::Claimed;

/// A session that NATS tells of waits this long, so that a burst of commits is projected as one.
pub(crate) const GATHER: Duration = Duration::from_millis(100);
/// One tenant alone leaves two slots for the others.
const SESSIONS_AT_ONCE: usize = 6;
const SESSIONS_AT_ONCE_PER_TENANT: usize = 4;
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
    /// Each with the time at which it is due.
    queue: FairQueue<(SessionKey, Instant)>,
    sessions: HashMap<SessionKey, Entry>,
    under_way: Vec<TenantId>,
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
            let entry = self.entry(claim, GATHER);
            if entry.trace_parent.is_empty() {
                entry.trace_parent = trace_parent;
            }
        }
    }

    pub fn add_claimed(&mut self, claim: Claimed) {
        self.entry(claim, Duration::ZERO).is_claimed = true;
    }

    /// The next session, and the trace of its commit, if one is due and there is a slot for it.
    pub fn begin_next(&mut self) -> Option<(SessionKey, String)> {
        let (under_way, now) = (&self.under_way, Instant::now());
        let has_slot = |tenant| {
            let own_count = under_way.iter().filter(|other| **other == tenant).count();
            under_way.len() < SESSIONS_AT_ONCE && own_count < SESSIONS_AT_ONCE_PER_TENANT
        };
        let (key, _) = self.queue.pop_if(|tenant, (_, due_time)| *due_time <= now && has_slot(tenant))?;

        let entry = self.sessions.get_mut(&key)?;
        entry.has_news = false;
        self.under_way.push(key.tenant());
        Some((key, std::mem::take(&mut entry.trace_parent)))
    }

    /// A session that has only paused goes to the back of its tenant's queue, and is claimed from now on.
    pub fn finish(&mut self, key: SessionKey, has_paused: bool) {
        if let Some(index) = self.under_way.iter().position(|tenant| *tenant == key.tenant()) {
            self.under_way.swap_remove(index);
        }

        match self.sessions.get_mut(&key) {
            Some(entry) if has_paused || entry.has_news => {
                entry.is_claimed |= has_paused;
                let wait = if has_paused { Duration::ZERO } else { GATHER };
                self.queue.push(key.tenant(), (key, Instant::now() + wait));
            }
            _ => drop(self.sessions.remove(&key)),
        }
    }

    fn entry(&mut self, claim: Claimed, wait: Duration) -> &mut Entry {
        let entry = self.sessions.entry(claim.key.clone()).or_insert_with_key(|key| {
            self.queue.push(key.tenant(), (key.clone(), Instant::now() + wait));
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

    #[test]
    fn a_tenant_with_a_long_backlog_leaves_slots_and_turns_for_the_others() {
        let mut backlog = Backlog::default();
        let add = |backlog: &mut Backlog, tenant: u128, count: u128| {
            for number in 0..count {
                let key = SessionKey::new(TenantId(Uuid::from_u128(tenant)), &format!("{tenant}.{number}"))
                    .unwrap();
                let session = SessionRef { tenant: key.tenant(), uuid: Uuid::from_u128(number) };
                backlog.add_claimed(Claimed { key, session, run_id: String::new() });
            }
        };
        let begin_all =
            |backlog: &mut Backlog| std::iter::from_fn(|| Some(backlog.begin_next()?.0)).collect::<Vec<_>>();

        add(&mut backlog, 1, 100);
        let first = begin_all(&mut backlog);
        add(&mut backlog, 2, 3);
        assert_eq!(first.len(), SESSIONS_AT_ONCE_PER_TENANT);
        assert_eq!(begin_all(&mut backlog).iter().map(SessionKey::id).collect::<Vec<_>>(), ["2.0", "2.1"]);

        first.into_iter().take(2).for_each(|key| backlog.finish(key, true));
        assert_eq!(begin_all(&mut backlog).iter().map(SessionKey::id).collect::<Vec<_>>(), ["1.4", "2.2"]);
    }
}
