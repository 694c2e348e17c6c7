//! Erasing what has been deleted, in steps. The order to do so goes last, so a crash only delays it.

use std::time::Duration;

use sqlx::AssertSqlSafe;
use turnlog_core::TenantId;
use uuid::Uuid;

use crate::{Connection, Result, Store, to_sql};

const ROWS_PER_STEP: i64 = 2_000;

/// The tables that hold a session's rows. The summary is first, since a projector writes only while it has one.
const SESSION_TABLES: &[&str] = &[
    "session_summaries",
    "session_facets",
    "unindexed",
    "search_terms",
    "messages",
    "run_summaries",
    "steps",
    "rewinds",
    "feedback",
    "history_checkpoints",
    "context_checkpoints",
    "workspace_sizes",
    "sweep_claims",
    "notes",
    "unprojected",
    "runs",
    "session_events",
    "log",
    "blob_references",
];

/// The other tables that a tenant's deletion leaves rows in.
const TENANT_TABLES: &[&str] =
    &["sessions", "unrebuilt", "blobs", "usage_reports", "unpublished_changes", "changes"];

/// A deleted session or tenant whose workspaces may still be on disk.
#[derive(Clone, Copy, Debug)]
pub struct WorkspaceErasure {
    /// The tenant.
    pub tenant: TenantId,
    /// The session, unless it is all of them.
    pub session_uuid: Option<Uuid>,
    /// It was deleted so long ago that no tool can still be at work in it.
    pub has_settled: bool,
}

impl Store {
    /// Erases some rows of whichever deletion has waited longest for a step. Tells whether there was any.
    pub async fn erase_step(&self) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;

        // Moving it to the back keeps a large tenant from holding up the erasures behind it.
        let claimed: Option<(Uuid, Uuid)> = sqlx::query_as(
            "UPDATE erasures
             SET turn_time_us = now_us()
             WHERE ctid = (SELECT ctid FROM erasures ORDER BY turn_time_us LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING tenant_id, session_uuid",
        )
        .fetch_optional(&mut *transaction)
        .await?;
        let Some((tenant_id, uuid)) = claimed else { return Ok(false) };

        if !erase_rows(&mut transaction, tenant_id, uuid).await? {
            sqlx::query(
                "WITH of_deleted AS (
                     DELETE FROM unrebuilt USING sessions
                     WHERE unrebuilt.tenant_id = $1 AND head_seq = 0
                       AND (sessions.tenant_id, sessions.session_id) = ($1, unrebuilt.session_id)
                 )
                 DELETE FROM erasures WHERE tenant_id = $1 AND session_uuid = $2",
            )
            .bind(tenant_id)
            .bind(uuid)
            .execute(&mut *transaction)
            .await?;
        }

        transaction.commit().await?;
        Ok(true)
    }

    /// The workspaces that are to be erased, oldest first. One has settled `settle_time` after its deletion.
    pub async fn workspace_erasures(
        &self,
        settle_time: Duration,
        max_rows: i64,
    ) -> Result<Vec<WorkspaceErasure>> {
        let rows: Vec<(Uuid, Uuid, bool)> = sqlx::query_as(
            "SELECT tenant_id, session_uuid, turn_time_us + $1 <= (SELECT now_us())
             FROM workspace_erasures
             ORDER BY turn_time_us
             LIMIT $2",
        )
        .bind(to_sql(settle_time.as_micros() as u64))
        .bind(max_rows)
        .fetch_all(&self.pool)
        .await?;

        let erasure = |(tenant_id, uuid, has_settled): (Uuid, Uuid, bool)| WorkspaceErasure {
            tenant: TenantId(tenant_id),
            session_uuid: Some(uuid).filter(|uuid| !uuid.is_nil()),
            has_settled,
        };
        Ok(rows.into_iter().map(erasure).collect())
    }

    /// Notes that a workspace is gone for good.
    pub async fn finish_workspace_erasure(&self, erasure: WorkspaceErasure) -> Result<()> {
        let statement = "DELETE FROM workspace_erasures WHERE tenant_id = $1 AND session_uuid = $2";
        self.change_workspace_erasure(statement, erasure).await
    }

    /// Moves a workspace that could not be erased behind the others.
    pub async fn postpone_workspace_erasure(&self, erasure: WorkspaceErasure) -> Result<()> {
        let statement = "
            UPDATE workspace_erasures SET turn_time_us = now_us()
            WHERE tenant_id = $1 AND session_uuid = $2";
        self.change_workspace_erasure(statement, erasure).await
    }

    async fn change_workspace_erasure(
        &self,
        statement: &'static str,
        erasure: WorkspaceErasure,
    ) -> Result<()> {
        let query =
            sqlx::query(statement).bind(erasure.tenant.0).bind(erasure.session_uuid.unwrap_or_default());
        query.execute(&self.pool).await?;
        Ok(())
    }
}

/// Tells whether it found any rows. Finding none is the only proof that none are left, since a row that is
/// being updated, as sealing does, slips past a delete.
async fn erase_rows(connection: &mut Connection, tenant_id: Uuid, uuid: Uuid) -> Result<bool> {
    let (further_tables, of_session) = match uuid.is_nil() {
        true => (TENANT_TABLES, ""),
        false => (&[][..], "AND session_uuid = $2"),
    };
    let mut has_found = false;

    for table in SESSION_TABLES.iter().chain(further_tables) {
        let statement = format!(
            "WITH found AS (SELECT ctid FROM {table} WHERE tenant_id = $1 {of_session} LIMIT $3),
                  erased AS (DELETE FROM {table} WHERE ctid = ANY (array(SELECT ctid FROM found)))
             SELECT count(*) FROM found"
        );
        let query =
            sqlx::query_scalar(AssertSqlSafe(statement)).bind(tenant_id).bind(uuid).bind(ROWS_PER_STEP);
        let count: i64 = query.fetch_one(&mut *connection).await?;

        has_found |= count > 0;
        if count == ROWS_PER_STEP {
            break;
        }
    }
    Ok(has_found)
}
