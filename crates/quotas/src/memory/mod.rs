//! A service's memory budget, shared fairly among tenants.
//!
//! Whatever is about to take memory in proportion to a tenant's data reserves it first, and waits if there is too
//! little. Who goes next is decided in [`ledger`].

mod ledger;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use opentelemetry::metrics::{Counter, UpDownCounter};
use tokio::sync::oneshot;
use tokio::time::timeout;
use turnlog_core::{Fault, Reason, TenantId};

use self::ledger::{Ledger, Owner, WaiterId};
use crate::{lock, meter};

/// Sizes are rounded down to this, so that small work takes no lock.
const GRAIN_BYTES: usize = 16 * 1_024;
/// One piece of work may take this much even from a smaller budget. The largest request needs it.
const MIN_WORK_LIMIT_BYTES: usize = 384 * 1_024 * 1_024;
/// Each request that waits holds a network buffer, which is in no budget.
const MAX_WAITERS: usize = 128;
const STUCK_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// The memory that a service's work may take at once. Clones share it.
#[derive(Clone, Debug)]
pub struct MemoryBudget(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    ledger: Mutex<Ledger>,
    work_limit_bytes: usize,
    work_count: AtomicU64,
    reserved: UpDownCounter<i64>,
    waits: Counter<u64>,
}

/// One call, run or job of a tenant. Its reservations count together. Clones are the same work.
#[derive(Clone, Debug)]
pub struct Work {
    budget: Arc<Shared>,
    owner: Owner,
}

/// Memory that a piece of work holds, until this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Reservation {
    work: Work,
    size_bytes: usize,
}

impl MemoryBudget {
    /// A budget of which all is free.
    pub fn new(size_bytes: usize) -> MemoryBudget {
        let meter = meter();
        let reserved = meter.i64_up_down_counter("turnlog_memory_reserved").with_unit("By");
        let reserved = reserved.with_description("Memory that work has reserved from the budget.").build();
        let waits = meter.u64_counter("turnlog_memory_waits");
        let waits = waits.with_description("Times that work had to wait for memory.").build();
        reserved.add(0, &[]);
        waits.add(0, &[]);

        MemoryBudget(Arc::new(Shared {
            ledger: Mutex::new(Ledger::new(size_bytes)),
            work_limit_bytes: size_bytes.max(MIN_WORK_LIMIT_BYTES),
            work_count: AtomicU64::new(0),
            reserved,
            waits,
        }))
    }

    /// A new piece of work, which holds nothing yet.
    pub fn work(&self, tenant: TenantId) -> Work {
        let number = self.0.work_count.fetch_add(1, Ordering::Relaxed);
        Work { budget: Arc::clone(&self.0), owner: Owner { tenant, number } }
    }
}

impl Work {
    /// Whose it is.
    pub fn tenant(&self) -> TenantId {
        self.owner.tenant
    }

    /// The most that [`Reservation::resize_within_limit`] lets it hold.
    pub fn limit_bytes(&self) -> usize {
        self.budget.work_limit_bytes
    }

    /// Waits for memory, as [`Reservation::resize`] does.
    pub async fn reserve(&self, size_bytes: usize) -> Result<Reservation, Fault> {
        let mut reservation = self.charge(0);
        reservation.resize(size_bytes).await?;
        Ok(reservation)
    }

    /// Counts memory that is already in use. It never waits, and other work then waits the longer.
    pub fn charge(&self, size_bytes: usize) -> Reservation {
        let mut reservation = Reservation { work: self.clone(), size_bytes: 0 };
        reservation.set(size_bytes);
        reservation
    }

    /// How much it holds.
    pub fn held_bytes(&self) -> usize {
        lock(&self.budget.ledger).held_bytes(self.owner)
    }

    /// Whether other work waits that has as good a claim to the memory which this holds.
    pub fn is_in_the_way(&self) -> bool {
        lock(&self.budget.ledger).is_in_the_way(self.owner)
    }

    fn release(&self, size_bytes: usize) {
        lock(&self.budget.ledger).release(self.owner, size_bytes);
    }

    async fn acquire(&self, size_bytes: usize) -> Result<(), Fault> {
        let (grant, mut granted) = oneshot::channel();
        let id = lock(&self.budget.ledger).ask(self.owner, size_bytes, grant);
        if granted.try_recv().is_ok() {
            return Ok(());
        }

        self.budget.waits.add(1, &[]);
        let mut waiting = Waiting { work: self, asked: Some((id, size_bytes)) };
        while timeout(STUCK_CHECK_INTERVAL, &mut granted).await.is_err() {
            if lock(&self.budget.ledger).must_give_up(self.owner) {
                return Err(busy());
            }
        }
        waiting.asked = None;
        Ok(())
    }
}

/// Takes back a request that is no longer waited for, even if it has just been granted.
struct Waiting<'a> {
    work: &'a Work,
    asked: Option<(WaiterId, usize)>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if let Some((id, size_bytes)) = self.asked {
            lock(&self.work.budget.ledger).withdraw(self.work.owner, id, size_bytes);
        }
    }
}

impl Reservation {
    /// The work that holds it.
    pub fn work(&self) -> &Work {
        &self.work
    }

    /// Shrinks at once, or waits to grow. This is safe to cancel.
    ///
    /// It fails as `unavailable` only if the tenant's work has long been at a standstill.
    pub async fn resize(&mut self, size_bytes: usize) -> Result<(), Fault> {
        let size_bytes = rounded(size_bytes);
        if size_bytes > self.size_bytes {
            // Boxed, so that the many callers who never wait do not each hold the memory for it.
            Box::pin(self.work.acquire(size_bytes - self.size_bytes)).await?;
            self.note_size(size_bytes);
        }
        self.set(size_bytes);
        Ok(())
    }

    /// Like [`Reservation::resize`], for a size that no other limit bounds. `what` names the work.
    pub async fn resize_within_limit(&mut self, what: &str, size_bytes: usize) -> Result<(), Fault> {
        if rounded(size_bytes) > self.size_bytes {
            let total_bytes = (self.work.held_bytes() - self.size_bytes).saturating_add(size_bytes);
            if total_bytes > self.work.limit_bytes() {
                let limit_mib = self.work.limit_bytes() >> 20;
                return Err(Reason::LimitExceeded.because(format!(
                    "{what} needs more than {limit_mib} MiB of memory, which only a higher TURNLOG_MEMORY_MIB allows"
                )));
            }
        }
        self.resize(size_bytes).await
    }

    /// Like [`Reservation::resize_within_limit`], for a request. It is refused at once if too many wait before it.
    pub async fn admit(&mut self, size_bytes: usize) -> Result<(), Fault> {
        let is_new = self.size_bytes == 0 && rounded(size_bytes) > 0;
        if is_new && lock(&self.work.budget.ledger).waiter_count(self.work.tenant()) >= MAX_WAITERS {
            return Err(busy());
        }
        self.resize_within_limit("the request", size_bytes).await
    }

    /// Like [`Work::charge`]: it takes the size that is in use, with no wait.
    pub fn set(&mut self, size_bytes: usize) {
        let size_bytes = rounded(size_bytes);
        if size_bytes < self.size_bytes {
            self.work.release(self.size_bytes - size_bytes);
        } else if size_bytes > self.size_bytes {
            lock(&self.work.budget.ledger).take(self.work.owner, size_bytes - self.size_bytes);
        }
        self.note_size(size_bytes);
    }

    fn note_size(&mut self, size_bytes: usize) {
        if size_bytes != self.size_bytes {
            self.work.budget.reserved.add(size_bytes as i64 - self.size_bytes as i64, &[]);
            self.size_bytes = size_bytes;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(0);
    }
}

fn rounded(size_bytes: usize) -> usize {
    size_bytes - size_bytes % GRAIN_BYTES
}

fn busy() -> Fault {
    Reason::Unavailable.because("the tenant's other work holds its share of the server's memory; try again")
}
