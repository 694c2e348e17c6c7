//! Whether Postgres's disk is full. No query tells, so a refusal raises the suspicion and a trial write settles it.

use std::sync::atomic::{AtomicBool, Ordering};

use sqlx::AssertSqlSafe;
use uuid::Uuid;

use crate::{Result, Store};

/// A few hundred KiB. It is a new table, since any other may have room left in its pages.
const TRIAL_ROWS: u32 = 10_000;

/// It is the whole process's, since errors are made where there is no [`Store`] at hand.
static WAS_REFUSED: AtomicBool = AtomicBool::new(false);

pub(crate) fn note_refusal() {
    WAS_REFUSED.store(true, Ordering::Relaxed);
}

impl Store {
    /// Whether this process has had a write refused for lack of room, and there is still none. Until such a
    /// refusal, it asks nothing of Postgres.
    pub async fn is_full(&self) -> bool {
        // A trial that is refused is noted like any other write, so the next call tries again.
        WAS_REFUSED.swap(false, Ordering::Relaxed)
            && self.try_to_grow().await.is_err_and(|error| error.is_storage_full())
    }

    async fn try_to_grow(&self) -> Result<()> {
        let name = Uuid::new_v4().simple();
        let trial = format!("CREATE UNLOGGED TABLE trial_{name} AS SELECT generate_series(1, {TRIAL_ROWS})");

        let mut transaction = self.pool.begin().await?;
        sqlx::raw_sql(AssertSqlSafe(trial)).execute(&mut *transaction).await?;
        Ok(transaction.rollback().await?)
    }
}
