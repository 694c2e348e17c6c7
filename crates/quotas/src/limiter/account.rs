//! What one replica knows of one tenant.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use turnlog_core::TenantId;
use turnlog_core::quota::{Leeway, Quota};
use turnlog_proto::v1::Quotas;
use turnlog_store::Standing;

use super::rate::Rate;
use crate::lock;

pub(super) struct Account {
    pub tenant: TenantId,
    pub events: Rate,
    pub bytes: Rate,
    /// Held while Postgres is asked for a place, so that a flood takes one connection and not all of them.
    pub asking: tokio::sync::Mutex<()>,
    books: Mutex<Books>,
    idle_rounds: AtomicU32,
}

#[derive(Default)]
pub(super) struct Books {
    pub standing: Standing,
    /// What has been let in here, and is not in the standing yet.
    pub unreported_bytes: u64,
    /// A write did not fit, though perhaps only because the last measure is out of date.
    pub has_overflowed: bool,
    /// The streams that are open here. They are counted with no limit too, since one may be set at any time.
    pub stream_count: u64,
    /// Postgres may hold a count above zero for this replica.
    pub has_listed_streams: bool,
}

impl Account {
    pub fn new(tenant: TenantId, standing: Standing) -> Arc<Account> {
        Arc::new(Account {
            tenant,
            events: Rate::new(tenant, Quota::EventsPerSecond),
            bytes: Rate::new(tenant, Quota::BytesPerSecond),
            asking: tokio::sync::Mutex::default(),
            books: Mutex::new(Books { standing, ..Books::default() }),
            idle_rounds: AtomicU32::new(0),
        })
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        lock(&self.books)
    }

    pub fn limits(&self) -> Quotas {
        self.books().standing.limits
    }

    pub fn note_use(&self) {
        self.idle_rounds.store(0, Ordering::Relaxed);
    }

    /// Counts a round of upkeep, and tells how many there have been since the last use.
    pub fn count_idle_round(&self) -> u32 {
        self.idle_rounds.fetch_add(1, Ordering::Relaxed)
    }
}

impl Books {
    /// The limit that `size_bytes` more would pass by more than their leeway, if any.
    pub fn overflows(&mut self, size_bytes: u64, leeway: Leeway) -> Option<u64> {
        let (limit, total_bytes) = (self.standing.limits.stored_bytes?, self.stored_bytes() + size_bytes);
        self.has_overflowed |= total_bytes > limit;
        (total_bytes > leeway.ceiling(limit)).then_some(limit)
    }

    pub fn count_stored(&mut self, size_bytes: u64) {
        if self.standing.limits.stored_bytes.is_some() {
            self.unreported_bytes += size_bytes;
        }
    }

    /// A measure costs as much as the tenant is large, so it is taken often only where it could change an answer.
    pub fn wants_measure(&mut self) -> bool {
        let has_overflowed = std::mem::take(&mut self.has_overflowed);
        let is_near = |limit| self.stored_bytes() >= limit - limit / 10;

        let limit = self.standing.limits.stored_bytes;
        limit.is_some_and(|limit| has_overflowed || is_near(limit) || self.standing.is_measure_old)
    }

    fn stored_bytes(&self) -> u64 {
        self.standing.stored_bytes + self.unreported_bytes
    }
}
