//! Deleting a session or a tenant: one short transaction, after which nothing can read it or add to it.
//!
//! Every writer of a session's rows depends on a row that goes here: a commit or a note on the session's, and a
//! projection on its summary. So what is left can only shrink, and `erasure` removes it in its own time.

use sqlx::AssertSqlSafe;
use turnlog_core::{SessionKey, TenantId};
use uuid::Uuid;

use crate::blobs::release_blobs;
use crate::changes::note_deletion;
use crate::{Connection, Result, SessionRef, Store};

/// The small tables, which go with the tenant's own row.
const SETUP_TABLES: &[&str] = &["api_keys", "agents", "secrets", "notes", "retentions", "budgets"];

/// What shows a session in lists, prompts and sweeps. Each is a statement of its own, so that it sees what was
/// committed while the one before it waited.
const HIDE_SESSION: &[&str] = &[
    "DELETE FROM session_summaries WHERE tenant_id = $1 AND session_uuid = $2",
    "DELETE FROM session_facets WHERE tenant_id = $1 AND session_uuid = $2",
    "DELETE FROM notes WHERE tenant_id = $1 AND session_uuid = $2",
    "DELETE FROM workspace_sizes WHERE tenant_id = $1 AND session_uuid = $2",
    "DELETE FROM unprojected WHERE tenant_id = $1 AND session_uuid = $2",
    "DELETE FROM runs WHERE tenant_id = $1 AND session_uuid = $2 AND deadline_us IS NOT NULL",
];

impl Store {
    /// Deletes the session, if there is one and it is at `version` where that is given. Tells whether it did.
    ///
    /// Its row gives way to a mark: an empty session with a new UUID and a higher version. Whatever was decided
    /// on the old one then fails its compare-and-set.
    pub async fn delete_session(&self, key: &SessionKey, version: Option<i64>) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;

        let deleted: Option<(Uuid, i64, Vec<u8>)> = sqlx::query_as(
            "WITH deleted AS (
                 DELETE FROM sessions
                 WHERE tenant_id = $1 AND session_id = $2 AND head_seq > 0 AND version = coalesce($3, version)
                 RETURNING session_uuid, version, header
             ),
             mark AS (
                 INSERT INTO sessions (tenant_id, session_id, session_uuid, version, head_seq, header, format)
                 SELECT $1, $2, $4, version + 1, 0, '', $5 FROM deleted
             )
             SELECT session_uuid, version + 1, header FROM deleted",
        )
        .bind(key.tenant().0)
        .bind(key.id())
        .bind(version)
        .bind(Uuid::now_v7())
        .bind(crate::FORMAT)
        .fetch_optional(&mut *transaction)
        .await?;
        let Some((uuid, version, header)) = deleted else { return Ok(false) };
        note_deletion(&mut transaction, key, version, &header).await?;

        for statement in HIDE_SESSION {
            sqlx::query(*statement).bind(key.tenant().0).bind(uuid).execute(&mut *transaction).await?;
        }
        release_blobs(&mut transaction, SessionRef { tenant: key.tenant(), uuid }).await?;
        order_erasure(&mut transaction, key.tenant(), uuid).await?;

        transaction.commit().await?;
        Ok(true)
    }

    /// Deletes the tenant and frees its name. It is no error if that has been done already.
    pub async fn delete_tenant(&self, tenant: TenantId) -> Result<()> {
        let mut transaction = self.pool.begin().await?;

        // Whoever adds a session, a blob or a piece of setup holds this row, so none is added from here on.
        let lock = sqlx::query("SELECT FROM tenants WHERE tenant_id = $1 FOR UPDATE").bind(tenant.0);
        if lock.fetch_optional(&mut *transaction).await?.is_none() {
            return Ok(());
        }

        for table in ["sessions"].iter().chain(SETUP_TABLES).chain(&["tenants"]) {
            let statement = AssertSqlSafe(format!("DELETE FROM {table} WHERE tenant_id = $1"));
            sqlx::query(statement).bind(tenant.0).execute(&mut *transaction).await?;
        }
        sqlx::query("DELETE FROM runs WHERE tenant_id = $1 AND deadline_us IS NOT NULL")
            .bind(tenant.0)
            .execute(&mut *transaction)
            .await?;
        order_erasure(&mut transaction, tenant, Uuid::nil()).await?;

        Ok(transaction.commit().await?)
    }
}

async fn order_erasure(connection: &mut Connection, tenant: TenantId, session_uuid: Uuid) -> Result<()> {
    sqlx::query(
        "WITH of_rows AS (INSERT INTO erasures (tenant_id, session_uuid) VALUES ($1, $2))
         INSERT INTO workspace_erasures (tenant_id, session_uuid) VALUES ($1, $2)",
    )
    .bind(tenant.0)
    .bind(session_uuid)
    .execute(connection)
    .await?;
    Ok(())
}

/// Keeps the session from being deleted until the transaction ends. Tells whether it is still there.
pub(crate) async fn hold_session(
    connection: &mut Connection,
    session: SessionRef,
    session_id: &str,
) -> Result<bool> {
    let held = sqlx::query(
        "SELECT FROM sessions WHERE tenant_id = $1 AND session_id = $2 AND session_uuid = $3 FOR KEY SHARE",
    )
    .bind(session.tenant.0)
    .bind(session_id)
    .bind(session.uuid);
    Ok(held.fetch_optional(connection).await?.is_some())
}

/// Removes the mark of a deleted session, for a transaction that goes on to take its name.
pub(crate) async fn free_name(connection: &mut Connection, key: &SessionKey) -> Result<()> {
    sqlx::query("DELETE FROM sessions WHERE tenant_id = $1 AND session_id = $2 AND head_seq = 0")
        .bind(key.tenant().0)
        .bind(key.id())
        .execute(connection)
        .await?;
    Ok(())
}
