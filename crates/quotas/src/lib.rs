//! What keeps one tenant from taking what the others need.
//!
//! The [`QuotaLimiter`] holds tenants to the quotas that the operator has set, across replicas, and [`Budgets`] to
//! those that they set themselves. The rest needs no
//! setting, and shares out one process: its memory, its slots and its queues.

mod budgets;
mod fair_queue;
mod fair_semaphore;
mod limiter;
mod memory;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use budgets::Budgets;
pub use fair_queue::FairQueue;
pub use fair_semaphore::{FairSemaphore, Share};
pub use limiter::{QuotaLimiter, RunReservation, StreamSlot};
pub use memory::{MemoryBudget, Reservation, Work};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn meter() -> opentelemetry::metrics::Meter {
    opentelemetry::global::meter("turnlog")
}
