//! One replica's part of one of a tenant's rates.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;
use turnlog_core::quota::Quota;
use turnlog_core::{Fault, TenantId};
use turnlog_store::Store;

use crate::lock;

/// The smallest draw is this part of a second's worth, so all replicas together make about as many a second.
const GRANTS_PER_SECOND: u64 = 10;
/// An empty bucket is asked again no sooner than the first, and no later than the second, since the operator may
/// have forgiven a long debt.
const ASK_INTERVAL: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(1));

pub(super) struct Rate {
    tenant: TenantId,
    quota: Quota,
    grant: Mutex<Grant>,
    drawing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Grant {
    /// The limit that it was drawn under.
    per_second: u64,
    /// It falls below zero if others spend from it during a draw, and the next draw makes up for that.
    left: i64,
    shortage: Option<Shortage>,
}

/// A rate is used up.
#[derive(Clone, Copy)]
pub(super) struct Shortage {
    pub quota: Quota,
    pub per_second: u64,
    /// When its debt will have been paid.
    pub end_time: Instant,
    /// Until then, the answer is known without asking Postgres.
    pub ask_time: Instant,
}

impl Rate {
    pub fn new(tenant: TenantId, quota: Quota) -> Rate {
        Rate { tenant, quota, grant: Mutex::default(), drawing: tokio::sync::Mutex::default() }
    }

    /// Spends `amount` under a limit, if there is one.
    pub async fn spend(
        &self,
        store: &Store,
        limit: Option<u64>,
        amount: u64,
    ) -> Result<Option<Shortage>, Fault> {
        let Some(per_second) = limit.filter(|_| amount > 0) else { return Ok(None) };
        if let Ok(outcome) = self.spend_granted(per_second, amount) {
            return Ok(outcome);
        }

        // Whoever drew meanwhile may have drawn enough, or have found the bucket empty.
        let _drawing = self.drawing.lock().await;
        let lacking = match self.spend_granted(per_second, amount) {
            Ok(outcome) => return Ok(outcome),
            Err(lacking) => lacking,
        };

        let drawn = lacking.max(per_second / GRANTS_PER_SECOND);
        let wait = store.draw(self.tenant, self.quota, per_second, drawn).await?;

        let mut grant = lock(&self.grant);
        grant.shortage = wait.map(|wait| self.shortage(per_second, wait));
        if wait.is_none() {
            grant.left += drawn.cast_signed() - amount.cast_signed();
        }
        Ok(grant.shortage)
    }

    /// Gives back what was spent on a write that did not happen.
    pub fn refund(&self, limit: Option<u64>, amount: u64) {
        if limit.is_some() {
            lock(&self.grant).left += amount.cast_signed();
        }
    }

    /// The outcome, if it is known without a draw, and otherwise how much is lacking.
    fn spend_granted(&self, per_second: u64, amount: u64) -> Result<Option<Shortage>, u64> {
        let mut grant = lock(&self.grant);
        if grant.per_second != per_second {
            *grant = Grant { per_second, ..Grant::default() };
        }

        // Small writes wait too, or they would keep a large one from ever having its turn.
        if let Some(shortage) = grant.shortage.filter(|shortage| Instant::now() < shortage.ask_time) {
            return Ok(Some(shortage));
        }

        let left = grant.left - amount.cast_signed();
        if left < 0 {
            return Err(left.unsigned_abs());
        }
        grant.left = left;
        Ok(None)
    }

    fn shortage(&self, per_second: u64, wait: Duration) -> Shortage {
        let (now, (soonest, latest)) = (Instant::now(), ASK_INTERVAL);
        let (end_time, ask_time) = (now + wait.max(soonest), now + wait.clamp(soonest, latest));
        Shortage { quota: self.quota, per_second, end_time, ask_time }
    }
}
