//! Reading the log. A stretch of it is read only by the journal's `Replay`, which has the memory for it.

use turnlog_proto::v1::{Event, Feedback};

use crate::segment::{Columns, StoredRow};
use crate::{Error, Result, SessionRef, Store, to_sql};

/// A read takes no further row once it has this much. With the largest row, and the seq and time that each
/// event gains, the result stays under the 4 MiB that a gRPC client takes by default.
const READ_BYTES: usize = 512 * 1_024;
const READ_ROWS: i64 = 1_024;
/// Nor a row that begins this many events on. Postgres reads the rows before it adds up their sizes, so this keeps it
/// from reading many more than fit.
const READ_EVENTS: u64 = 2_048;

impl Store {
    /// The next events after `after_seq`, up to `through_seq`, which must not lie past the head.
    ///
    /// It gives at least one unless the range is empty, and is bounded in bytes, so call it until it is.
    pub async fn read_log(
        &self,
        session: SessionRef,
        after_seq: u64,
        through_seq: u64,
    ) -> Result<Vec<Event>> {
        if after_seq >= through_seq {
            return Ok(Vec::new());
        }

        let stored = self.stored_rows(session, after_seq + 1, through_seq, READ_BYTES).await?;
        let mut events = Vec::with_capacity((through_seq - after_seq).min(READ_EVENTS) as usize);
        let mut read_bytes = 0;

        for stored in stored {
            if read_bytes >= READ_BYTES {
                break;
            }
            for row in stored.open()? {
                if after_seq < row.last_seq && row.first_seq <= through_seq && read_bytes < READ_BYTES {
                    read_bytes += row.events.len();
                    row.unpack_onto(&mut events)?;
                }
            }
        }
        events.retain(|event| after_seq < event.seq && event.seq <= through_seq);

        let first_missing = (after_seq + 1..).zip(&events).find(|(seq, event)| event.seq != *seq);
        match first_missing {
            Some((seq, _)) => Err(self.explain_hole(session, seq).await),
            None if events.is_empty() => Err(self.explain_hole(session, after_seq + 1).await),
            None => Ok(events),
        }
    }

    /// The rows from the one that holds `first_seq`, until they reach `through_seq` or about `enough_bytes`.
    ///
    /// It is one statement, so a stretch that is being sealed is seen either as rows or as a segment.
    pub(crate) async fn stored_rows(
        &self,
        session: SessionRef,
        first_seq: u64,
        through_seq: u64,
        enough_bytes: usize,
    ) -> Result<Vec<StoredRow>> {
        // The first row is not found by `max`, for which the planner may scan all of a session's rows, as it
        // underestimates them. A segment counts for about what it opens to.
        let rows = sqlx::query_as::<_, Columns>(
            "SELECT first_seq, last_seq, commit_time_us, format, events
             FROM (
                 SELECT *, sum(size) OVER (ORDER BY first_seq ROWS UNBOUNDED PRECEDING) - size AS bytes_before
                 FROM log, LATERAL (
                     SELECT octet_length(events) * CASE WHEN format = 1 THEN 1 ELSE 4 END AS size
                 ) AS opened
                 WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq <= $4
                   AND first_seq >= (
                       SELECT first_seq FROM log
                       WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq <= $3
                       ORDER BY first_seq DESC
                       LIMIT 1
                   )
                 ORDER BY first_seq
                 LIMIT $5
             ) AS stretch
             WHERE bytes_before < $6
             ORDER BY first_seq",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(first_seq))
        .bind(to_sql(through_seq.min(first_seq.saturating_add(READ_EVENTS - 1))))
        .bind(READ_ROWS)
        .bind(to_sql(enough_bytes as u64));

        Ok(rows.fetch_all(&self.pool).await?.into_iter().map(StoredRow::from).collect())
    }

    /// The event at `seq`, which must be in the log.
    #[allow(clippy::disallowed_methods, reason = "it is one event, and no stretch")]
    pub async fn read_event(&self, session: SessionRef, seq: u64) -> Result<Event> {
        self.read_log(session, seq.saturating_sub(1), seq).await?.pop().ok_or(Error::Hole(seq))
    }

    /// When the event at `seq` was committed, if the log has one. With its seq, that tells an event from any which
    /// takes its place after a failover.
    pub async fn commit_time_us(&self, session: SessionRef, seq: u64) -> Result<Option<i64>> {
        // Only a seq in the midst of a segment needs the row's content.
        let row: Option<Columns> = sqlx::query_as(
            "SELECT first_seq, last_seq, commit_time_us, format,
                    CASE WHEN format <> 1 AND last_seq > $3 THEN events ELSE '' END
             FROM log
             WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq <= $3
             ORDER BY first_seq DESC
             LIMIT 1",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(seq))
        .fetch_optional(&self.pool)
        .await?;
        let Some(stored) = row.map(StoredRow::from) else { return Ok(None) };

        let rows = if stored.row.events.is_empty() { vec![stored.row] } else { stored.open()? };
        Ok(rows.iter().find(|row| row.last_seq >= seq).map(|row| row.commit_time_us))
    }

    /// The seqs of those of the session's own events that have one of these ids.
    pub async fn find_session_events(&self, session: SessionRef, event_ids: &[&str]) -> Result<Vec<u64>> {
        let seqs: Vec<i64> = sqlx::query_scalar(
            "SELECT seq
             FROM unnest($3::text[]) AS wanted (event_id), LATERAL (
                 SELECT seq FROM session_events
                 WHERE tenant_id = $1 AND session_uuid = $2 AND event_id = wanted.event_id
                 LIMIT 1
             ) AS found",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(event_ids)
        .fetch_all(&self.pool)
        .await?;

        Ok(seqs.into_iter().map(|seq| seq as u64).collect())
    }

    /// The seq of the newest event that brought a version of a page's message into the log.
    pub async fn find_client_message(&self, session: SessionRef, id: &str) -> Result<Option<u64>> {
        let query = sqlx::query_scalar::<_, Option<i64>>(
            "SELECT max(seq) FROM session_events
             WHERE tenant_id = $1 AND session_uuid = $2 AND event_id > $3 AND event_id < $3 || 'g'",
        );
        let query = query
            .bind(session.tenant.0)
            .bind(session.uuid)
            .bind(turnlog_core::index::client_message_prefix(id));
        Ok(query.fetch_one(&self.pool).await?.map(|seq| seq as u64))
    }

    /// The entries of the session's index that begin with `prefix`, each with its event's seq, in the order of the log.
    pub async fn find_indexed(&self, session: SessionRef, prefix: &str) -> Result<Vec<(String, u64)>> {
        let query = sqlx::query_as::<_, (String, i64)>(
            "SELECT event_id, seq FROM session_events
             WHERE tenant_id = $1 AND session_uuid = $2 AND event_id > $3 AND event_id < $3 || $4
             ORDER BY seq",
        );
        let query = query.bind(session.tenant.0).bind(session.uuid).bind(prefix).bind(char::MAX.to_string());
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(|(entry, seq)| (entry, seq as u64)).collect())
    }

    /// Under how many other names and actors the run of this feedback has had any. The read model may be behind.
    pub async fn count_other_feedback(&self, session: SessionRef, feedback: &Feedback) -> Result<usize> {
        let (of_run, own) = turnlog_core::index::feedback_prefixes(feedback);
        let query = sqlx::query_scalar::<_, i64>(
            "SELECT count(DISTINCT left(event_id, length($4))) FROM session_events
             WHERE tenant_id = $1 AND session_uuid = $2 AND event_id > $3 AND event_id < $3 || 'g'
               AND NOT starts_with(event_id, $4)",
        );
        let query = query.bind(session.tenant.0).bind(session.uuid).bind(of_run).bind(own);
        Ok(query.fetch_one(&self.pool).await? as usize)
    }
}
