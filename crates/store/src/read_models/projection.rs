//! Moving sessions' read models forward.

use std::time::Duration;

use prost::Message as _;
use turnlog_core::TenantId;
use turnlog_proto::internal::HistoryCheckpoint;
use turnlog_proto::v1::{Feedback, Message, Rewound, Session};
use uuid::Uuid;

use super::activity::{RunSummary, Step, write_activity};
use super::batch::Batch;
use super::cursors::{mark_projected, move_cursors};
use super::facets::write_facets;
use super::feedback::write_feedback;
use super::index::write_unindexed;
use super::rewinds::write_rewinds;
use crate::checkpoints::write_history_checkpoints;
use crate::column;
use crate::ledger::{UsageRow, write_usage};
use crate::{Connection, Result, SessionRef, Store, to_sql};

/// A crash may undo a projection, but then it also undoes the deletion from `unprojected`. The wait for a lock is
/// short, so that the readers of a session whose projector has frozen wait without holding a connection. Planning
/// the statements each time would cost more than running them.
const BEGIN_PROJECTION: &str = "
    BEGIN;
    SET LOCAL synchronous_commit = off;
    SET LOCAL lock_timeout = '50ms';
    SET LOCAL plan_cache_mode = force_generic_plan;
    SET LOCAL enable_seqscan = off;
    SET LOCAL jit = off";
const LOCKED_PAUSE: Duration = Duration::from_millis(200);

/// What a stretch of a session's log did to its read models.
#[derive(Debug)]
pub struct Projection {
    /// The session before the stretch. Its `head_seq` is the old cursor.
    pub before: Session,
    /// The session at the end of the stretch. Its `head_seq` is the new cursor.
    pub summary: Session,
    /// What the next stretch goes on from.
    pub checkpoint: HistoryCheckpoint,
    /// The checkpoints within the stretch that are kept, for reading the past.
    pub kept: Vec<HistoryCheckpoint>,
    /// The messages that are new or changed.
    pub upserted: Vec<MessageRow>,
    /// The seqs of the messages that are gone.
    pub removed: Vec<u64>,
    /// The runs whose discardable messages are gone.
    pub discarded_runs: Vec<String>,
    /// The rewinds, each with its seq.
    pub rewinds: Vec<(u64, Rewound)>,
    /// The feedback, each with its seq.
    pub feedback: Vec<(u64, Feedback)>,
    /// The runs that are new or changed.
    pub runs: Vec<RunSummary>,
    /// Likewise, their steps.
    pub steps: Vec<Step>,
    /// The usage that was reported.
    pub usage: Vec<UsageRow>,
    /// The usage, runs and steps from before have turned out to be another session's.
    pub disowns_usage: bool,
    /// The session has a deleted one's name, and may repeat its usage.
    pub is_recreated: bool,
}

/// A message, and what is kept beside it.
#[derive(Debug)]
pub struct MessageRow {
    /// The message, less its `rewind_seq`.
    pub message: Message,
    /// That has a column of its own, so that a rewind need not write the message again.
    pub rewind_seq: u64,
    /// It goes if its run is canceled with discard.
    pub discardable: bool,
}

impl Store {
    /// Stores the projections of some of a tenant's sessions in one transaction, and gives the sessions that it moved on.
    /// It leaves out any whose cursor another projector has moved first, and all if another is doing so now.
    pub async fn save_projections(
        &self,
        tenant: TenantId,
        projections: &[(Uuid, Projection)],
    ) -> Result<Vec<Uuid>> {
        let batch =
            Batch { tenant, projections: column(projections, |(uuid, projection)| (*uuid, projection)) };
        let mut transaction = self.pool.begin_with(BEGIN_PROJECTION).await?;

        match save(&mut transaction, batch).await {
            Err(error) if error.is_lock_timeout() => {
                transaction.rollback().await?;
                tokio::time::sleep(LOCKED_PAUSE).await;
                Ok(Vec::new())
            }
            saved => {
                let moved = saved?;
                transaction.commit().await?;
                Ok(moved)
            }
        }
    }
}

/// Writes nothing for a session unless its cursor is still where its projection began. Gives those for which it was.
pub(super) async fn save(connection: &mut Connection, mut batch: Batch<'_>) -> Result<Vec<Uuid>> {
    let moved = move_cursors(connection, &batch).await?;
    batch.projections.retain(|(uuid, _)| moved.contains(uuid));
    if moved.is_empty() {
        return Ok(moved);
    }

    write_facets(connection, &batch).await?;
    write_messages(connection, &batch).await?;
    write_unindexed(connection, &batch).await?;
    write_activity(connection, &batch).await?;

    // Few stretches have any of these, so each session has statements of its own.
    for (session, projection) in batch.each() {
        remove_messages(connection, session, projection).await?;
        write_rewinds(connection, session, &projection.rewinds).await?;
        write_feedback(connection, session, &projection.feedback).await?;
        write_usage(connection, session, projection).await?;
        write_history_checkpoints(connection, session, &projection.kept).await?;
    }

    let seqs = column(&batch.projections, |(uuid, projection)| (*uuid, projection.summary.head_seq));
    mark_projected(connection, batch.tenant, &seqs).await?;
    Ok(moved)
}

async fn write_messages(connection: &mut Connection, batch: &Batch<'_>) -> Result<()> {
    let (uuids, rows) = batch.rows(|projection| &projection.upserted);
    if rows.is_empty() {
        return Ok(());
    }

    batch
        .query(
            "INSERT INTO messages (tenant_id, session_uuid, seq, run_id, discardable, message, run_seq, rewind_seq)
             SELECT $1, * FROM unnest(
                 $2::uuid[], $3::bigint[], $4::text[], $5::bool[], $6::bytea[], $7::bigint[], $8::bigint[]
             )
             ON CONFLICT (tenant_id, session_uuid, seq)
                 DO UPDATE SET discardable = excluded.discardable, message = excluded.message,
                               rewind_seq = excluded.rewind_seq",
        )
        .bind(uuids)
        .bind(column(&rows, |row| to_sql(row.message.seq)))
        .bind(column(&rows, |row| row.message.run_id.as_str()))
        .bind(column(&rows, |row| row.discardable))
        .bind(column(&rows, |row| row.message.encode_to_vec()))
        .bind(column(&rows, |row| to_sql(row.message.run_seq)))
        .bind(column(&rows, |row| to_sql(row.rewind_seq)))
        .execute(connection)
        .await?;
    Ok(())
}

async fn remove_messages(
    connection: &mut Connection,
    session: SessionRef,
    projection: &Projection,
) -> Result<()> {
    let Projection { removed, discarded_runs, .. } = projection;

    if !removed.is_empty() {
        sqlx::query("DELETE FROM messages WHERE tenant_id = $1 AND session_uuid = $2 AND seq = ANY($3)")
            .bind(session.tenant.0)
            .bind(session.uuid)
            .bind(column(removed, |seq| to_sql(*seq)))
            .execute(&mut *connection)
            .await?;
    }

    if !discarded_runs.is_empty() {
        sqlx::query(
            "DELETE FROM messages
             WHERE tenant_id = $1 AND session_uuid = $2 AND run_id = ANY($3) AND discardable",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(discarded_runs)
        .execute(connection)
        .await?;
    }
    Ok(())
}
