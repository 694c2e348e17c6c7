//! Places for streams and runs. A tenant's are handed out one at a time, so that no two replicas take the last.

use turnlog_core::quota::RunChanges;
use turnlog_core::{SessionKey, TenantId};
use uuid::Uuid;

use crate::column;
use crate::{Result, Store, Transaction, to_sql};

/// How long a replica's count of streams stands unless it is renewed.
const COUNT_LIFE_US: i64 = 5_000_000;
/// Longer than a sender goes on trying to have a command committed.
const RESERVATION_LIFE_US: i64 = 30_000_000;

impl Store {
    /// Raises a replica's count of a tenant's streams to `count`, unless all replicas' would then pass `limit`.
    pub async fn raise_stream_count(
        &self,
        tenant: TenantId,
        replica_id: Uuid,
        count: u64,
        limit: u64,
    ) -> Result<bool> {
        let mut turn = self.turn_of(tenant).await?;

        let raised = sqlx::query(
            "WITH others AS (
                 SELECT coalesce(sum(stream_count), 0) AS stream_count FROM stream_counts
                 WHERE tenant_id = $1 AND replica_id <> $2 AND expire_time_us > now_us()
             ),
             expired AS (
                 DELETE FROM stream_counts WHERE tenant_id = $1 AND replica_id <> $2 AND expire_time_us < now_us()
             )
             INSERT INTO stream_counts (tenant_id, replica_id, stream_count, expire_time_us)
             SELECT $1, $2, $3::bigint, now_us() + $5 FROM others WHERE others.stream_count + $3 <= $4
             ON CONFLICT (tenant_id, replica_id)
                 DO UPDATE SET stream_count = excluded.stream_count, expire_time_us = excluded.expire_time_us",
        )
        .bind(tenant.0)
        .bind(replica_id)
        .bind(to_sql(count))
        .bind(to_sql(limit))
        .bind(COUNT_LIFE_US)
        .execute(&mut *turn)
        .await?;

        turn.commit().await?;
        Ok(raised.rows_affected() > 0)
    }

    /// States how many streams of each of these tenants a replica holds now.
    pub async fn renew_stream_counts(&self, replica_id: Uuid, counts: &[(TenantId, u64)]) -> Result<()> {
        sqlx::query(
            "INSERT INTO stream_counts (tenant_id, replica_id, stream_count, expire_time_us)
             SELECT tenant_id, $1, stream_count, now_us() + $4
             FROM unnest($2::uuid[], $3::bigint[]) AS held (tenant_id, stream_count) JOIN tenants USING (tenant_id)
             ORDER BY tenant_id
             ON CONFLICT (tenant_id, replica_id)
                 DO UPDATE SET stream_count = excluded.stream_count, expire_time_us = excluded.expire_time_us",
        )
        .bind(replica_id)
        .bind(column(counts, |(tenant, _)| tenant.0))
        .bind(column(counts, |(_, count)| to_sql(*count)))
        .bind(COUNT_LIFE_US)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Reserves places for the runs that a write starts, unless the tenant would then have more than `limit`.
    ///
    /// A write that adds no run is never refused: a retry, or a message that waits for its session's turn.
    pub async fn reserve_runs(
        &self,
        key: &SessionKey,
        changes: &RunChanges,
        limit: u64,
    ) -> Result<Option<Uuid>> {
        let mut turn = self.turn_of(key.tenant()).await?;

        let reservation_id = sqlx::query_scalar(
            "WITH taken AS (
                 SELECT session_id, run_id FROM runs
                 WHERE tenant_id = $1 AND deadline_us IS NOT NULL
                   AND session_uuid NOT IN (
                       SELECT session_uuid FROM sessions WHERE set_aside_format IS NOT NULL AND tenant_id = $1
                   )
                 UNION
                 SELECT session_id, unnest(run_ids) FROM run_reservations
                 WHERE tenant_id = $1 AND expire_time_us > now_us()
             ),
             counts AS (
                 SELECT count(*) AS all_runs,
                        count(*) FILTER (WHERE session_id = $2) AS of_session,
                        cardinality($3::text[]) - count(*) FILTER (WHERE session_id = $2 AND run_id = ANY($3))
                            - count(*) FILTER (WHERE session_id = $2 AND run_id = ANY($4)) AS added
                 FROM taken
             ),
             expired AS (DELETE FROM run_reservations WHERE tenant_id = $1 AND expire_time_us < now_us())
             INSERT INTO run_reservations (tenant_id, reservation_id, expire_time_us, session_id, run_ids)
             SELECT $1, gen_random_uuid(), now_us() + $7, $2,
                    CASE WHEN $5 AND of_session > 0 THEN '{}' ELSE $3 END
             FROM counts
             WHERE added <= 0 OR all_runs + added <= $6 OR ($5 AND of_session > 0)
             RETURNING reservation_id",
        )
        .bind(key.tenant().0)
        .bind(key.id())
        .bind(&changes.starting)
        .bind(&changes.ending)
        .bind(changes.waits_its_turn)
        .bind(to_sql(limit))
        .bind(RESERVATION_LIFE_US)
        .fetch_optional(&mut *turn)
        .await?;

        turn.commit().await?;
        Ok(reservation_id)
    }

    /// Drops a reservation whose write has been decided.
    pub async fn release_runs(&self, tenant: TenantId, reservation_id: Uuid) -> Result<()> {
        sqlx::query("DELETE FROM run_reservations WHERE tenant_id = $1 AND reservation_id = $2")
            .bind(tenant.0)
            .bind(reservation_id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// A transaction that no other of the tenant's runs beside. Nothing in it needs to outlive a crash, and a
    /// replica that freezes in it is cut off before the others give up waiting.
    async fn turn_of(&self, tenant: TenantId) -> Result<Transaction> {
        let begin =
            "BEGIN; SET LOCAL synchronous_commit = off; SET LOCAL idle_in_transaction_session_timeout = '3s'";
        let mut transaction = self.pool.begin_with(begin).await?;

        sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended('quotas ' || $1::uuid::text, 0))")
            .bind(tenant.0)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction)
    }
}
