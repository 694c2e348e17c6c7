//! Moving a session's read models forward.

use std::time::Duration;

use prost::Message as _;
use turnlog_proto::internal::HistoryCheckpoint;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{Feedback, Message, Rewound, Session};

use super::activity::{RunSummary, Step, write_activity};
use super::facets::{labels, write_facets};
use super::feedback::write_feedback;
use super::index::write_unindexed;
use super::rewinds::write_rewinds;
use crate::checkpoints::write_history_checkpoints;
use crate::column;
use crate::deletion::hold_session;
use crate::ledger::{UsageRow, write_usage};
use crate::page::decode_sized;
use crate::{Connection, Result, SessionRef, Store, to_sql};

/// A crash may undo a projection, but then it also undoes the deletion from `unprojected`. The wait for a lock is
/// short, so that the readers of a session whose projector has frozen wait without holding a connection.
const BEGIN_PROJECTION: &str = "BEGIN; SET LOCAL synchronous_commit = off; SET LOCAL lock_timeout = '50ms'";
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
    /// Where the session's read models stand, if it has any. Past `max_bytes`, it fails as [`crate::Error::Oversize`].
    pub async fn checkpoint(
        &self,
        session: SessionRef,
        max_bytes: usize,
    ) -> Result<Option<HistoryCheckpoint>> {
        let query = sqlx::query_as(
            "SELECT octet_length(checkpoint), CASE WHEN octet_length(checkpoint) <= $3 THEN checkpoint END
             FROM session_summaries
             WHERE tenant_id = $1 AND session_uuid = $2",
        );
        let query = query.bind(session.tenant.0).bind(session.uuid).bind(to_sql(max_bytes as u64));
        decode_sized(query.fetch_optional(&self.pool).await?)
    }

    /// Stores a projection, unless another projector has moved the cursor first or is doing so. Tells whether it did.
    pub async fn save_projection(&self, session: SessionRef, projection: &Projection) -> Result<bool> {
        let mut transaction = self.pool.begin_with(BEGIN_PROJECTION).await?;

        match save(&mut transaction, session, projection).await {
            Err(error) if error.is_lock_timeout() => {
                transaction.rollback().await?;
                tokio::time::sleep(LOCKED_PAUSE).await;
                Ok(false)
            }
            saved => {
                let has_moved = saved?;
                transaction.commit().await?;
                Ok(has_moved)
            }
        }
    }

    /// Notes that the read models already reflect the log through `seq`.
    pub async fn mark_projected(&self, session: SessionRef, seq: u64) -> Result<()> {
        mark_projected(&mut *self.pool.acquire().await?, session, seq).await
    }
}

/// Writes nothing unless the cursor is still where the projection began. Tells whether it was.
pub(super) async fn save(
    connection: &mut Connection,
    session: SessionRef,
    projection: &Projection,
) -> Result<bool> {
    if !move_cursor(connection, session, projection).await? {
        return Ok(false);
    }

    write_facets(connection, session, projection).await?;
    write_messages(connection, session, projection).await?;
    write_unindexed(connection, session, projection).await?;
    write_activity(connection, session, projection).await?;
    write_rewinds(connection, session, &projection.rewinds).await?;
    write_feedback(connection, session, &projection.feedback).await?;
    write_usage(connection, session, projection).await?;
    write_history_checkpoints(connection, session, &projection.kept).await?;
    mark_projected(connection, session, projection.summary.head_seq).await?;
    Ok(true)
}

async fn move_cursor(
    connection: &mut Connection,
    session: SessionRef,
    projection: &Projection,
) -> Result<bool> {
    // A deletion takes the summary, which stops every later projection. Only the first needs the session itself.
    let is_first = projection.before.head_seq == 0;
    if is_first && !hold_session(connection, session, &projection.summary.session_id).await? {
        return Ok(false);
    }

    let query = if is_first {
        "INSERT INTO session_summaries
             (tenant_id, session_uuid, cursor_seq, create_time_us, summary, checkpoint, session_id, update_time_us,
              end_user, labels)
         SELECT $1, $2, $4, $5, $6, $7, $8, $9, $10, $11 WHERE $3 = 0
         ON CONFLICT DO NOTHING"
    } else {
        "UPDATE session_summaries
         SET cursor_seq = $4, create_time_us = $5, summary = $6, checkpoint = $7, session_id = $8, update_time_us = $9,
             end_user = $10, labels = $11
         WHERE tenant_id = $1 AND session_uuid = $2 AND cursor_seq = $3"
    };

    let moved = sqlx::query(query)
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(projection.before.head_seq))
        .bind(to_sql(projection.summary.head_seq))
        .bind(projection.summary.create_time.map_or(0, to_micros))
        .bind(projection.summary.encode_to_vec())
        .bind(projection.checkpoint.encode_to_vec())
        .bind(&projection.summary.session_id)
        .bind(projection.summary.update_time.map_or(0, to_micros))
        .bind(&projection.summary.end_user)
        .bind(labels(&projection.summary))
        .execute(connection)
        .await?;
    Ok(moved.rows_affected() == 1)
}

async fn write_messages(
    connection: &mut Connection,
    session: SessionRef,
    projection: &Projection,
) -> Result<()> {
    let Projection { upserted, removed, discarded_runs, .. } = projection;

    if !upserted.is_empty() {
        sqlx::query(
            "INSERT INTO messages (tenant_id, session_uuid, seq, run_id, discardable, message, run_seq, rewind_seq)
             SELECT $1, $2, * FROM unnest($3::bigint[], $4::text[], $5::bool[], $6::bytea[], $7::bigint[], $8::bigint[])
             ON CONFLICT (tenant_id, session_uuid, seq)
                 DO UPDATE SET discardable = excluded.discardable, message = excluded.message,
                               rewind_seq = excluded.rewind_seq",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(column(upserted, |row| to_sql(row.message.seq)))
        .bind(column(upserted, |row| row.message.run_id.as_str()))
        .bind(column(upserted, |row| row.discardable))
        .bind(column(upserted, |row| row.message.encode_to_vec()))
        .bind(column(upserted, |row| to_sql(row.message.run_seq)))
        .bind(column(upserted, |row| to_sql(row.rewind_seq)))
        .execute(&mut *connection)
        .await?;
    }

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

async fn mark_projected(connection: &mut Connection, session: SessionRef, seq: u64) -> Result<()> {
    sqlx::query("DELETE FROM unprojected WHERE tenant_id = $1 AND session_uuid = $2 AND seq <= $3")
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(seq))
        .execute(connection)
        .await?;
    Ok(())
}
