//! What sessions' workspaces take on disk, as the runners have measured it.

use turnlog_core::{SessionKey, TenantId};

use crate::{Result, SessionRef, Store, to_sql};

impl Store {
    /// Notes a workspace's size, unless its session has been deleted. The change counts at once as stored bytes.
    pub async fn set_workspace_size(
        &self,
        key: &SessionKey,
        session: SessionRef,
        size_bytes: u64,
    ) -> Result<()> {
        sqlx::query(
            "WITH before AS (SELECT size_bytes FROM workspace_sizes WHERE tenant_id = $1 AND session_uuid = $2),
             noted AS (
                 INSERT INTO workspace_sizes (tenant_id, session_uuid, size_bytes)
                 SELECT tenant_id, session_uuid, $4
                 FROM sessions
                 WHERE tenant_id = $1 AND session_id = $3 AND session_uuid = $2
                   AND $4 <> coalesce((TABLE before), 0)
                 FOR KEY SHARE
                 ON CONFLICT (tenant_id, session_uuid) DO UPDATE SET size_bytes = $4
                 RETURNING tenant_id
             )
             INSERT INTO stored_sizes (tenant_id, added_bytes)
             SELECT tenant_id, $4 - coalesce((TABLE before), 0) FROM noted
             ON CONFLICT (tenant_id) DO UPDATE SET added_bytes = stored_sizes.added_bytes + excluded.added_bytes",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(key.id())
        .bind(to_sql(size_bytes))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// What all of a tenant's workspaces take.
    pub async fn workspace_bytes(&self, tenant: TenantId) -> Result<u64> {
        let query = "SELECT coalesce(sum(size_bytes), 0)::bigint FROM workspace_sizes WHERE tenant_id = $1";
        let size_bytes: i64 = sqlx::query_scalar(query).bind(tenant.0).fetch_one(&self.pool).await?;
        Ok(size_bytes.cast_unsigned())
    }
}
