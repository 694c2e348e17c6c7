//! Swapping the rows of finished runs for compressed segments.
//!
//! A log's segments are always a prefix of it. So whoever seals starts at the same row as any rival, and a
//! compare-and-set on that row lets only one of them through.

use std::time::Duration;

use prost::Message;
use turnlog_core::TenantId;
use turnlog_proto::internal::{LogRow, RunRecord};
use uuid::Uuid;

use crate::segment::StoredRow;
use crate::{FORMAT, Pool, Result, SessionRef, Store, Workload, to_sql};

/// A segment is opened whole to read any of it, so it takes no further row once it has this much.
const SEGMENT_BYTES: usize = 256 * 1_024;

/// Runs of one session that have ended, and are this caller's to seal.
#[derive(Debug)]
pub struct Unsealed {
    /// The session.
    pub session: SessionRef,
    /// The tenant's name for it.
    pub session_id: String,
    run_ids: Vec<String>,
    records: Vec<Vec<u8>>,
    claim_time_us: i64,
}

impl Store {
    /// A handle with connections of its own, which plan each of these statements once.
    pub fn for_sealing(&self, max_connections: u32) -> Store {
        Store { pool: Pool::new(&self.server, Workload::Seals, max_connections), ..self.clone() }
    }

    /// Claims runs of any tenant that ended at least `age` ago. Unless they are sealed, they are due again after
    /// as long.
    pub async fn claim_unsealed(&self, age: Duration, max_runs: i64) -> Result<Vec<Unsealed>> {
        type Row = (Uuid, Uuid, String, Vec<String>, Vec<Vec<u8>>, i64);

        let rows: Vec<Row> = sqlx::query_as(
            "WITH claimed AS (
                 UPDATE runs
                 SET unsealed_since_us = (SELECT now_us())
                 WHERE ctid = ANY (array(
                     SELECT ctid
                     FROM runs
                     WHERE deadline_us IS NULL AND unsealed_since_us <= (SELECT now_us() - $1)
                       AND NOT is_set_aside(tenant_id, session_id)
                     ORDER BY unsealed_since_us
                     LIMIT $2
                     FOR NO KEY UPDATE SKIP LOCKED
                 ))
                 RETURNING tenant_id, session_uuid, session_id, run_id, record, unsealed_since_us
             )
             SELECT tenant_id, session_uuid, session_id, array_agg(run_id), array_agg(record), unsealed_since_us
             FROM claimed
             GROUP BY tenant_id, session_uuid, session_id, unsealed_since_us",
        )
        .bind(to_sql(age.as_micros() as u64))
        .bind(max_runs)
        .fetch_all(&self.pool)
        .await?;

        let unsealed = |(tenant_id, uuid, session_id, run_ids, records, claim_time_us): Row| Unsealed {
            session: SessionRef { tenant: TenantId(tenant_id), uuid },
            session_id,
            run_ids,
            records,
            claim_time_us,
        };
        Ok(rows.into_iter().map(unsealed).collect())
    }

    /// Seals the session's log through the last of these runs.
    pub async fn seal(&self, runs: &Unsealed) -> Result<()> {
        let (mut first_seq, mut through_seq) = (u64::MAX, 0);
        for record in &runs.records {
            let run = RunRecord::decode(&record[..])?.run.unwrap_or_default();
            (first_seq, through_seq) = (first_seq.min(run.first_seq), through_seq.max(run.last_seq));
        }

        // The segments nearly always end where the runs begin, and a search from there reads none of the runs' rows.
        let mut sealed_seq = self.sealed_seq(runs.session, first_seq).await?;
        while sealed_seq < through_seq {
            let rows = self.rows_to_seal(runs.session, sealed_seq, through_seq).await?;
            if rows.is_empty() {
                let further_seq = self.sealed_seq(runs.session, through_seq).await?;
                if further_seq <= std::mem::replace(&mut sealed_seq, further_seq) {
                    return Ok(());
                }
                continue;
            }

            let segment = StoredRow::seal(&rows)?;
            if !self.swap(runs.session, &segment).await? {
                return Ok(());
            }
            sealed_seq = segment.row.last_seq;
        }
        self.mark_sealed(runs).await
    }

    /// Where the segments end, or else some seq from `through_seq` on that is in one.
    async fn sealed_seq(&self, session: SessionRef, through_seq: u64) -> Result<u64> {
        let seq: Option<i64> = sqlx::query_scalar(
            "SELECT last_seq
             FROM log
             WHERE tenant_id = $1 AND session_uuid = $2 AND format <> $3 AND first_seq <= $4
             ORDER BY first_seq DESC
             LIMIT 1",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(FORMAT)
        .bind(to_sql(through_seq))
        .fetch_optional(&self.pool)
        .await?;

        Ok(seq.unwrap_or(0) as u64)
    }

    /// A segment's worth of rows from after `sealed_seq`, or none if they are no longer plain rows.
    async fn rows_to_seal(
        &self,
        session: SessionRef,
        sealed_seq: u64,
        through_seq: u64,
    ) -> Result<Vec<LogRow>> {
        let (mut rows, mut seq, mut room_bytes) = (Vec::new(), sealed_seq, SEGMENT_BYTES);

        while seq < through_seq && room_bytes > 0 {
            let stored = self.stored_rows(session, seq + 1, through_seq, room_bytes).await?;
            if stored.last().is_none_or(|stored| stored.row.last_seq <= seq) {
                return Err(self.explain_hole(session, seq + 1).await);
            }
            if stored.iter().any(|stored| stored.format != FORMAT) {
                return Ok(Vec::new());
            }

            for StoredRow { row, .. } in stored {
                if row.first_seq != seq + 1 || row.last_seq <= seq {
                    return Err(self.explain_hole(session, seq + 1).await);
                }
                (seq, room_bytes) = (row.last_seq, room_bytes.saturating_sub(row.events.len()));
                rows.push(row);
            }
        }
        Ok(rows)
    }

    /// Turns the first of a segment's rows into the segment and deletes the others, unless a rival came first. It
    /// does not wait for the disk: a crash brings the rows back, and undoes the later mark that they are sealed.
    async fn swap(&self, session: SessionRef, segment: &StoredRow) -> Result<bool> {
        let swapped = sqlx::query_scalar(
            "WITH sealed AS (
                 UPDATE log
                 SET last_seq = $4, commit_time_us = $5, format = $6, events = $7
                 WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq = $3 AND format = $8
                 RETURNING first_seq
             ),
             deleted AS (
                 DELETE FROM log
                 WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq > $3 AND first_seq <= $4
                   AND EXISTS (SELECT FROM sealed)
             )
             SELECT EXISTS (SELECT FROM sealed) FROM set_config('synchronous_commit', 'off', true)",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(segment.row.first_seq))
        .bind(to_sql(segment.row.last_seq))
        .bind(segment.row.commit_time_us)
        .bind(segment.format)
        .bind(&segment.row.events[..])
        .bind(FORMAT);

        Ok(swapped.fetch_one(&self.pool).await?)
    }

    /// A run that has been written since it was claimed has more to seal, and stays due. So does one whose mark is lost
    /// in a crash.
    async fn mark_sealed(&self, runs: &Unsealed) -> Result<()> {
        sqlx::query(
            "UPDATE runs
             SET unsealed_since_us = NULL
             FROM set_config('synchronous_commit', 'off', true)
             WHERE ctid = ANY (array(
                 SELECT locked.ctid
                 FROM unnest((SELECT $3::text[])) AS claimed (run_id), LATERAL (
                     SELECT ctid FROM runs
                     WHERE tenant_id = $1 AND session_uuid = $2 AND run_id = claimed.run_id AND unsealed_since_us = $4
                     FOR NO KEY UPDATE SKIP LOCKED
                 ) AS locked
             ))",
        )
        .bind(runs.session.tenant.0)
        .bind(runs.session.uuid)
        .bind(&runs.run_ids)
        .bind(runs.claim_time_us)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
