//! Whether writes can pass, and what time it is on the server.

use std::sync::{Arc, PoisonError};
use std::time::{Instant, SystemTime};

use crate::commit::commit_nothing;
use crate::{Error, Result, Store};

/// The database's clock at one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClockReading {
    now_us: i64,
    at: Instant,
}

impl Default for ClockReading {
    /// This machine's clock stands in until the first reading.
    fn default() -> ClockReading {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        ClockReading { now_us: since_1970.as_micros() as i64, at: Instant::now() }
    }
}

impl Store {
    /// The database's clock, in microseconds since 1970.
    pub async fn now_us(&self) -> Result<i64> {
        let now_us = sqlx::query_scalar("SELECT now_us()").fetch_one(&self.pool).await?;
        *self.clock.lock().unwrap_or_else(PoisonError::into_inner) =
            ClockReading { now_us, at: Instant::now() };
        Ok(now_us)
    }

    /// The database's clock with no query, from its last reading. It may lag, by the time that the reading took.
    pub fn estimate_now_us(&self) -> i64 {
        let reading = *self.clock.lock().unwrap_or_else(PoisonError::into_inner);
        reading.now_us + reading.at.elapsed().as_micros() as i64
    }

    /// When the server started, which changes with any restart or failover.
    pub async fn server_start_time(&self) -> Result<String> {
        Ok(sqlx::query_scalar("SELECT pg_postmaster_start_time()::text").fetch_one(&self.pool).await?)
    }

    /// Runs a write of no rows on the connections that calls use, and reads the clock.
    pub async fn probe(&self) -> Result<()> {
        commit_nothing(&self.pool).await?;
        self.now_us().await.map(drop)
    }

    /// Runs a commit of no sessions on the connections that commits use. It also fails while a real one is stalled,
    /// since only those wait for the disk and for a standby.
    pub async fn probe_commits(&self) -> Result<()> {
        if Arc::strong_count(&self.stalled_commits.0) > 1 {
            return Err(Error::CommitStalled);
        }
        commit_nothing(&self.commit_pool).await
    }
}

/// Each commit that is stalled holds a clone of the inner `Arc`.
#[derive(Debug, Default)]
pub(crate) struct StalledCommits(pub Arc<()>);
