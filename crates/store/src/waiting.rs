//! Finding the runs that wait for a worker.

use std::ops::RangeInclusive;

use turnlog_core::{SessionKey, TenantId, WorkerPool};
use uuid::Uuid;

use crate::column;
use crate::sessions::stored_key;
use crate::{Result, SessionRef, Store};

/// The tenants that one look covers, and the runs of each. A worker that loses a race has others to try.
const TENANTS: usize = 8;
const RUNS_PER_TENANT: i64 = 16;

/// A run's place in its tenant's line, from 1, and then its tenant, its session's UUID and id, and its own id.
type Row = (i64, Uuid, Uuid, String, String);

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
    /// A suspended tenant has no turn, nor has one whose waiting runs are all in sessions that are set aside.
    pub async fn waiting_runs(
        &self,
        pool: &WorkerPool,
        last_served: Option<TenantId>,
        passed_over: &[TenantId],
    ) -> Result<Vec<WaitingRun>> {
        let (first, last) = (Uuid::nil(), Uuid::max());
        let among = |tenants, tenant_count| self.waiting_among(pool, tenants, tenant_count, passed_over);

        let mut rows = match (pool, last_served) {
            (WorkerPool::Outside { tenant, .. }, _) => among(tenant.0..=tenant.0, 1).await?,
            (WorkerPool::Runner, None) => among(first..=last, TENANTS).await?,
            (WorkerPool::Runner, Some(TenantId(served))) => {
                let next = Uuid::from_u128(served.as_u128().wrapping_add(1));
                let mut rows = among(next..=last, TENANTS).await?;

                // The wrap comes only after the last tenant, or those in between would lose their turn.
                let tenant_count = rows.iter().filter(|(place, ..)| *place == 1).count();
                if tenant_count < TENANTS {
                    rows.extend(among(first..=served, TENANTS - tenant_count).await?);
                }
                rows
            }
        };
        rows.sort_by_key(|(place, ..)| *place);

        let waiting = |(_, tenant_id, uuid, session_id, run_id): Row| {
            let key = stored_key(tenant_id, &session_id)?;
            Some(WaitingRun { session: SessionRef { tenant: key.tenant(), uuid }, key, run_id })
        };
        Ok(rows.into_iter().filter_map(waiting).collect())
    }

    async fn waiting_among(
        &self,
        pool: &WorkerPool,
        tenants: RangeInclusive<Uuid>,
        tenant_count: usize,
        passed_over: &[TenantId],
    ) -> Result<Vec<Row>> {
        let rows = sqlx::query_as(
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
             SELECT row_number() OVER (PARTITION BY turn.tenant_id ORDER BY waiting_since_us),
                 turn.tenant_id, session_uuid, session_id, run_id
             FROM (
                 SELECT tenant_id FROM turns
                 WHERE tenant_id <> ALL($6)
                   AND (SELECT suspend_time_us IS NULL FROM tenants WHERE tenant_id = turns.tenant_id)
                   AND (
                       SELECT true FROM runs
                       WHERE worker_pool = $1 AND tenant_id = turns.tenant_id
                         AND NOT is_set_aside(tenant_id, session_id)
                       LIMIT 1
                   )
                 LIMIT $4
             ) AS turn, LATERAL (
                 SELECT session_uuid, session_id, run_id, waiting_since_us FROM runs
                 WHERE worker_pool = $1 AND tenant_id = turn.tenant_id AND NOT is_set_aside(tenant_id, session_id)
                 ORDER BY waiting_since_us LIMIT $5
             ) AS waiting
             ORDER BY turn.tenant_id",
        )
        .bind(pool_name(pool))
        .bind(tenants.start())
        .bind(tenants.end())
        .bind(tenant_count as i64)
        .bind(RUNS_PER_TENANT)
        .bind(column(passed_over, |tenant| tenant.0));

        Ok(rows.fetch_all(&self.pool).await?)
    }
}

/// No agent has the empty name.
pub(crate) fn pool_name(pool: &WorkerPool) -> &str {
    match pool {
        WorkerPool::Runner => "",
        WorkerPool::Outside { agent, .. } => agent,
    }
}
