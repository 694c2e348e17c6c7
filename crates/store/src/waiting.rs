//! Finding the runs that wait for a worker.

use turnlog_core::{SessionKey, TenantId, WorkerPool};
use uuid::Uuid;

use crate::sessions::stored_key;
use crate::{Result, SessionRef, Store};

/// The tenants that one look covers, and the runs of each. A worker that loses a race has others to try.
const TENANTS: i64 = 8;
const RUNS_PER_TENANT: i64 = 8;

/// A run that waited for a worker a moment ago.
#[derive(Clone, Debug)]
pub struct WaitingRun {
    /// Its session's name.
    pub key: SessionKey,
    /// Its session.
    pub session: SessionRef,
    /// The run.
    pub run_id: String,
}

impl Store {
    /// Runs that wait for this pool: the longest waiting of each tenant, then the next of each, and so on.
    ///
    /// The tenants follow on from `last_served`, and wrap around. The index is entered once for each, so a
    /// tenant with a great many waiting runs costs the others neither their turn nor any time.
    pub async fn waiting_runs(
        &self,
        pool: &WorkerPool,
        last_served: Option<TenantId>,
    ) -> Result<Vec<WaitingRun>> {
        let (first, last) = (Uuid::nil(), Uuid::max());

        match (pool, last_served) {
            (WorkerPool::Outside { tenant, .. }, _) => self.waiting_among(pool, tenant.0, tenant.0).await,
            (WorkerPool::Runner, None) => self.waiting_among(pool, first, last).await,
            (WorkerPool::Runner, Some(TenantId(served))) => {
                let next = Uuid::from_u128(served.as_u128().wrapping_add(1));
                let mut runs = self.waiting_among(pool, next, last).await?;
                runs.extend(self.waiting_among(pool, first, served).await?);
                Ok(runs)
            }
        }
    }

    async fn waiting_among(&self, pool: &WorkerPool, first: Uuid, last: Uuid) -> Result<Vec<WaitingRun>> {
        let rows: Vec<(Uuid, Uuid, String, String)> = sqlx::query_as(
            "WITH RECURSIVE turns (tenant_id) AS (
                 (SELECT tenant_id FROM runs
                  WHERE worker_pool = $1 AND tenant_id BETWEEN $2 AND $3
                  ORDER BY tenant_id LIMIT 1)
                 UNION ALL
                 SELECT later.tenant_id FROM turns, LATERAL (
                     SELECT tenant_id FROM runs
                     WHERE worker_pool = $1 AND tenant_id > turns.tenant_id AND tenant_id <= $3
                     ORDER BY tenant_id LIMIT 1
                 ) AS later
             )
             SELECT turn.tenant_id, session_uuid, session_id, run_id
             FROM (SELECT tenant_id FROM turns LIMIT $4) AS turn, LATERAL (
                 SELECT session_uuid, session_id, run_id, waiting_since_us FROM runs
                 WHERE worker_pool = $1 AND tenant_id = turn.tenant_id
                 ORDER BY waiting_since_us LIMIT $5
             ) AS waiting
             ORDER BY row_number() OVER (PARTITION BY turn.tenant_id ORDER BY waiting_since_us), turn.tenant_id",
        )
        .bind(pool_name(pool))
        .bind(first)
        .bind(last)
        .bind(TENANTS)
        .bind(RUNS_PER_TENANT)
        .fetch_all(&self.pool)
        .await?;

        let waiting = |(tenant_id, uuid, session_id, run_id): (Uuid, Uuid, String, String)| {
            let key = stored_key(tenant_id, &session_id)?;
            Some(WaitingRun { session: SessionRef { tenant: key.tenant(), uuid }, key, run_id })
        };
        Ok(rows.into_iter().filter_map(waiting).collect())
    }
}

/// No agent has the empty name.
pub(crate) fn pool_name(pool: &WorkerPool) -> &str {
    match pool {
        WorkerPool::Runner => "",
        WorkerPool::Outside { agent, .. } => agent,
    }
}
