//! How much a tenant has stored.
//!
//! It is measured from the logs, blobs, agents and notes themselves, so whatever deletes or shrinks them need not
//! report it. Only the sizes of workspaces are reported, since the database cannot see those.

use turnlog_core::{SessionKey, TenantId};

use crate::column;
use crate::{Result, Store, to_sql};

/// A measure reads a row for each of the tenant's commits. The rest after it is this many times as long.
const REST_FACTOR: i64 = 20;
const MIN_REST_US: i64 = 1_000_000;
/// How long others leave a measure to the replica that began it.
const MEASURE_LIMIT_US: i64 = 60_000_000;

impl Store {
    /// Notes bytes that have been let in. They count until the next measure.
    pub async fn add_stored_bytes(&self, added: &[(TenantId, u64)]) -> Result<()> {
        // In order, so that two replicas cannot deadlock.
        sqlx::query(
            "INSERT INTO stored_sizes (tenant_id, added_bytes)
             SELECT tenant_id, size_bytes
             FROM unnest($1::uuid[], $2::bigint[]) AS added (tenant_id, size_bytes) JOIN tenants USING (tenant_id)
             ORDER BY tenant_id
             ON CONFLICT (tenant_id) DO UPDATE SET added_bytes = stored_sizes.added_bytes + excluded.added_bytes",
        )
        .bind(column(added, |(tenant, _)| tenant.0))
        .bind(column(added, |(_, size_bytes)| to_sql(*size_bytes)))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Measures what a tenant has stored, unless some replica is doing so or has only just done so.
    pub async fn measure_stored_bytes(&self, tenant: TenantId) -> Result<()> {
        let begun: Option<(i64, i64)> = sqlx::query_as(
            "INSERT INTO stored_sizes (tenant_id, rest_until_us)
             SELECT tenant_id, now_us() + $2 FROM tenants WHERE tenant_id = $1
             ON CONFLICT (tenant_id) DO UPDATE SET rest_until_us = excluded.rest_until_us
             WHERE stored_sizes.rest_until_us <= now_us()
             RETURNING added_bytes, now_us()",
        )
        .bind(tenant.0)
        .bind(MEASURE_LIMIT_US)
        .fetch_optional(&self.pool)
        .await?;
        let Some((counted_bytes, start_time_us)) = begun else { return Ok(()) };

        // `octet_length` reads a value's header, and never its content.
        let measured_bytes: i64 = sqlx::query_scalar(
            "SELECT (SELECT coalesce(sum(octet_length(events)), 0) FROM log WHERE tenant_id = $1)
                  + (SELECT coalesce(sum(coalesce(octet_length(content), size_bytes)), 0) FROM blobs WHERE tenant_id = $1)
                  + (SELECT coalesce(sum(octet_length(name) + octet_length(spec)), 0)
                     FROM agents WHERE tenant_id = $1)
                  + (SELECT coalesce(sum(octet_length(note)), 0) FROM notes WHERE tenant_id = $1)
                  + (SELECT coalesce(sum(octet_length(sealed)), 0) FROM end_user_secrets WHERE tenant_id = $1)
                  + (SELECT coalesce(sum(size_bytes), 0)::bigint FROM workspace_sizes WHERE tenant_id = $1)",
        )
        .bind(tenant.0)
        .fetch_one(&self.pool)
        .await?;

        sqlx::query(
            "UPDATE stored_sizes
             SET measured_bytes = $2, counted_bytes = $3, measure_time_us = $4,
                 rest_until_us = now_us() + greatest($5, (now_us() - $4) * $6)
             WHERE tenant_id = $1 AND measure_time_us < $4",
        )
        .bind(tenant.0)
        .bind(measured_bytes)
        .bind(counted_bytes)
        .bind(start_time_us)
        .bind(MIN_REST_US)
        .bind(REST_FACTOR)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The stored size of a session's log, as far as the row that holds `through_seq`.
    pub async fn log_bytes(&self, key: &SessionKey, through_seq: u64) -> Result<u64> {
        let size_bytes: i64 = sqlx::query_scalar(
            "SELECT coalesce(sum(octet_length(events)), 0)
             FROM sessions JOIN log USING (tenant_id, session_uuid)
             WHERE tenant_id = $1 AND session_id = $2 AND first_seq <= $3",
        )
        .bind(key.tenant().0)
        .bind(key.id())
        .bind(to_sql(through_seq))
        .fetch_one(&self.pool)
        .await?;
        Ok(size_bytes.cast_unsigned())
    }
}
