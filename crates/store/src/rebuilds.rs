//! Asking for read models to be remade, and seeing how far that has got. The projectors do the work.

use turnlog_core::{SessionKey, TenantId};
use turnlog_proto::v1::{GetRebuildResponse, RebuildFailure};

use crate::{Result, Store};

const LISTED_FAILURES: i64 = 100;

impl Store {
    /// Marks the sessions of one tenant, or of all, as to be remade. Tells how many there are.
    pub async fn request_rebuild(&self, tenant: Option<TenantId>, only_set_aside: bool) -> Result<u64> {
        // In order, so that two requests cannot deadlock.
        let marked = sqlx::query(
            "INSERT INTO unrebuilt (tenant_id, session_id)
             SELECT tenant_id, session_id FROM sessions
             WHERE head_seq > 0 AND ($1::uuid IS NULL OR tenant_id = $1) AND (NOT $2 OR set_aside_format IS NOT NULL)
             ORDER BY tenant_id, session_id
             ON CONFLICT (tenant_id, session_id) DO UPDATE SET failure = NULL",
        )
        .bind(tenant.map(|tenant| tenant.0))
        .bind(only_set_aside)
        .execute(&self.pool)
        .await?;
        Ok(marked.rows_affected())
    }

    /// Marks one session as to be remade, unless it is marked already.
    pub async fn request_rebuild_of(&self, key: &SessionKey) -> Result<()> {
        // The conflict alone would wait for a rebuild that is under way, and then ask for another.
        sqlx::query(
            "INSERT INTO unrebuilt (tenant_id, session_id)
             SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM unrebuilt WHERE tenant_id = $1 AND session_id = $2)
             ON CONFLICT DO NOTHING",
        )
        .bind(key.tenant().0)
        .bind(key.id())
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Notes why a session could not be remade. It is not tried again until that is requested.
    pub async fn fail_rebuild(&self, key: &SessionKey, failure: &str) -> Result<()> {
        sqlx::query("UPDATE unrebuilt SET failure = $3 WHERE tenant_id = $1 AND session_id = $2")
            .bind(key.tenant().0)
            .bind(key.id())
            .bind(failure)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// What is left to remake for one tenant, or for all.
    pub async fn rebuild_progress(&self, tenant: Option<TenantId>) -> Result<GetRebuildResponse> {
        let tenant_id = tenant.map(|tenant| tenant.0);

        let (marked, failed): (i64, i64) = sqlx::query_as(
            "SELECT count(*), count(failure) FROM unrebuilt WHERE $1::uuid IS NULL OR tenant_id = $1",
        )
        .bind(tenant_id)
        .fetch_one(&self.pool)
        .await?;

        let failures: Vec<(String, String, String)> = sqlx::query_as(
            "SELECT name, session_id, failure
             FROM unrebuilt JOIN tenants USING (tenant_id)
             WHERE failure IS NOT NULL AND ($1::uuid IS NULL OR tenant_id = $1)
             ORDER BY tenant_id, session_id
             LIMIT $2",
        )
        .bind(tenant_id)
        .bind(failed.min(LISTED_FAILURES))
        .fetch_all(&self.pool)
        .await?;

        let failure = |(tenant, session_id, message)| RebuildFailure { tenant, session_id, message };
        Ok(GetRebuildResponse {
            remaining_count: (marked - failed) as u64,
            failed_count: failed as u64,
            failures: failures.into_iter().map(failure).collect(),
        })
    }
}
