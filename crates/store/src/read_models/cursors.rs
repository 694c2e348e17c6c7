//! Where sessions' read models stand, and moving that on.

use prost::Message as _;
use sqlx::Row;
use turnlog_core::TenantId;
use turnlog_proto::internal::{HistoryCheckpoint, SessionHeader};
use turnlog_proto::time::to_micros;
use uuid::Uuid;

use super::batch::Batch;
use super::facets::labels;
use crate::page::decode_sized;
use crate::{Connection, FORMAT, Result, SessionRef, Store, StoredSession, column, to_sql};

/// A session, and where its read models stand.
#[derive(Clone, Debug)]
pub struct Cursor {
    /// The session.
    pub stored: StoredSession,
    /// `None` if it has no read models yet.
    pub checkpoint: Option<HistoryCheckpoint>,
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

    /// The cursor of each of these sessions. One that is gone, set aside or damaged has none, nor has one whose
    /// checkpoint is over `max_bytes`.
    pub async fn cursors(
        &self,
        tenant: TenantId,
        session_ids: &[&str],
        max_bytes: usize,
    ) -> Result<Vec<Option<Cursor>>> {
        type Row = (i64, Uuid, i64, i64, Vec<u8>, Option<Vec<u8>>);

        let query = sqlx::query_as::<_, Row>(
            "SELECT place, session_uuid, version, head_seq, header, checkpoint
             FROM unnest($2::text[]) WITH ORDINALITY AS wanted (id, place),
             LATERAL (SELECT * FROM sessions WHERE tenant_id = $1 AND session_id = wanted.id LIMIT 1) AS held
             LEFT JOIN LATERAL (
                 SELECT checkpoint FROM session_summaries
                 WHERE tenant_id = $1 AND session_uuid = held.session_uuid
                 LIMIT 1
             ) AS summary ON true
             WHERE head_seq > 0 AND format = $3 AND set_aside_cause IS NULL
               AND coalesce(octet_length(checkpoint), 0) <= $4",
        );
        let query = query.bind(tenant.0).bind(session_ids).bind(FORMAT).bind(to_sql(max_bytes as u64));

        let mut cursors = vec![None; session_ids.len()];
        for (place, uuid, version, head_seq, header, checkpoint) in query.fetch_all(&self.pool).await? {
            let checkpoint = checkpoint.map(|bytes| HistoryCheckpoint::decode(&*bytes)).transpose();
            if let (Ok(header), Ok(checkpoint)) = (SessionHeader::decode(&*header), checkpoint) {
                let (session, head_seq) = (SessionRef { tenant, uuid }, head_seq as u64);
                let stored = StoredSession { session, version, head_seq, header, set_aside_cause: None };
                cursors[place as usize - 1] = Some(Cursor { stored, checkpoint });
            }
        }
        Ok(cursors)
    }

    /// Notes that the read models of each of these sessions already reflect its log through a seq.
    pub async fn mark_projected(&self, tenant: TenantId, seqs: &[(Uuid, u64)]) -> Result<()> {
        mark_projected(&mut *self.pool.acquire().await?, tenant, seqs).await
    }
}

/// Stores the summaries whose cursor is still where their projection began, and gives those sessions.
pub(super) async fn move_cursors(connection: &mut Connection, batch: &Batch<'_>) -> Result<Vec<Uuid>> {
    let (uuids, projections) = batch.rows(|projection| [projection]);
    let (label_uuids, labels) = batch.rows(|projection| labels(&projection.summary));
    let summaries = column(&projections, |projection| &projection.summary);

    let query = batch
        .query(include_str!("cursors.sql"))
        .bind(uuids)
        .bind(column(&projections, |projection| to_sql(projection.before.head_seq)))
        .bind(column(&projections, |projection| projection.checkpoint.encode_to_vec()))
        .bind(column(&summaries, |summary| to_sql(summary.head_seq)))
        .bind(column(&summaries, |summary| summary.create_time.map_or(0, to_micros)))
        .bind(column(&summaries, |summary| summary.update_time.map_or(0, to_micros)))
        .bind(column(&summaries, |summary| summary.encode_to_vec()))
        .bind(column(&summaries, |summary| summary.session_id.as_str()))
        .bind(column(&summaries, |summary| summary.end_user.as_str()))
        .bind(label_uuids)
        .bind(labels);
    query.fetch_all(connection).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
}

pub(super) async fn mark_projected(
    connection: &mut Connection,
    tenant: TenantId,
    seqs: &[(Uuid, u64)],
) -> Result<()> {
    let query = sqlx::query(
        "DELETE FROM unprojected
         WHERE ctid = ANY (array(
             SELECT held.ctid FROM unnest($2::uuid[], $3::bigint[]) AS done (uuid, through_seq), LATERAL (
                 SELECT ctid FROM unprojected
                 WHERE tenant_id = $1 AND session_uuid = done.uuid AND seq <= through_seq
                 OFFSET 0
             ) AS held
         ))",
    );
    let query = query.bind(tenant.0).bind(column(seqs, |(uuid, _)| *uuid));
    query.bind(column(seqs, |(_, seq)| to_sql(*seq))).execute(connection).await?;
    Ok(())
}
