//! How long each tenant's sessions are kept, and which have been idle for longer.

use turnlog_core::{SessionKey, TenantId};
use turnlog_proto::v1::Retention;
use uuid::Uuid;

use crate::sessions::stored_key;
use crate::{Result, Store};

/// A tenant's sessions are looked through ten times in its period, within these bounds. An index on the time of
/// the last write would spare the look, and make every commit dearer.
const SECONDS_BETWEEN_LOOKS: (i64, i64) = (1, 600);

impl Store {
    /// The tenant's retention.
    pub async fn retention(&self, tenant: TenantId) -> Result<Retention> {
        let query = sqlx::query_scalar("SELECT idle_seconds FROM retentions WHERE tenant_id = $1");
        let idle_seconds: Option<i64> = query.bind(tenant.0).fetch_optional(&self.pool).await?;
        Ok(Retention { idle_seconds: idle_seconds.unwrap_or(0) as u32 })
    }

    /// Sets the tenant's retention, and makes a look at its sessions due.
    pub async fn set_retention(&self, tenant: TenantId, retention: Retention) -> Result<()> {
        sqlx::query(
            "INSERT INTO retentions (tenant_id, idle_seconds)
             VALUES ($1, $2)
             ON CONFLICT (tenant_id) DO UPDATE SET idle_seconds = $2, due_time_us = 0",
        )
        .bind(tenant.0)
        .bind(i64::from(retention.idle_seconds))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Takes on the look at one tenant's sessions, if any is due.
    pub async fn claim_retention(&self) -> Result<Option<TenantId>> {
        let tenant_id = sqlx::query_scalar(
            "UPDATE retentions
             SET due_time_us = now_us() + greatest($1, least($2, idle_seconds / 10)) * 1000000
             WHERE ctid = (
                 SELECT ctid
                 FROM retentions
                 WHERE idle_seconds > 0 AND due_time_us <= (SELECT now_us())
                 ORDER BY due_time_us
                 LIMIT 1
                 FOR NO KEY UPDATE SKIP LOCKED
             )
             RETURNING tenant_id",
        )
        .bind(SECONDS_BETWEEN_LOOKS.0)
        .bind(SECONDS_BETWEEN_LOOKS.1);
        Ok(tenant_id.fetch_optional(&self.pool).await?.map(TenantId))
    }

    /// The sessions after `after_id` that are past the tenant's retention, each with the version at which it was.
    /// A suspended tenant can neither use a session nor change its retention, so it has none. A running run
    /// keeps its session, unless that is set aside, where it would never end.
    pub async fn expired_sessions(
        &self,
        tenant: TenantId,
        after_id: &str,
        max_rows: i64,
    ) -> Result<Vec<(SessionKey, i64)>> {
        let rows: Vec<(Uuid, String, i64)> = sqlx::query_as(
            "SELECT tenant_id, session_id, version
             FROM sessions
             WHERE tenant_id = $1 AND session_id > $2 AND head_seq > 0
               AND (SELECT suspend_time_us IS NULL FROM tenants WHERE tenant_id = $1)
               AND write_time_us < (
                   SELECT now_us() - idle_seconds * 1000000 FROM retentions WHERE tenant_id = $1 AND idle_seconds > 0
               )
               AND (set_aside_format IS NOT NULL OR NOT EXISTS (
                   SELECT FROM runs
                   WHERE runs.tenant_id = $1 AND runs.session_uuid = sessions.session_uuid AND deadline_us IS NOT NULL
               ))
             ORDER BY session_id
             LIMIT $3",
        )
        .bind(tenant.0)
        .bind(after_id)
        .bind(max_rows)
        .fetch_all(&self.pool)
        .await?;

        let keyed =
            |(tenant_id, id, version): (Uuid, String, i64)| Some((stored_key(tenant_id, &id)?, version));
        Ok(rows.into_iter().filter_map(keyed).collect())
    }
}
