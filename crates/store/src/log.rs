//! Reading the log. Every reader comes through [`Store::read_log`].

use turnlog_proto::internal::LogRow;
use turnlog_proto::v1::Event;

use crate::error::check_format;
use crate::{Error, Result, SessionRef, Store, to_sql};

/// A read takes no further row once it has this much. With the largest row, and the seq and time that each
/// event gains, the result stays under the 4 MiB that a gRPC client takes by default.
const READ_BYTES: i64 = 512 * 1_024;
const READ_ROWS: i64 = 1_024;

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

        // The first row is not found by `max`, for which Postgres reads all the rows of a session that it
        // takes for short.
        let rows: Vec<(i64, i64, i64, i16, Vec<u8>)> = sqlx::query_as(
            "SELECT first_seq, last_seq, commit_time_us, format, events
             FROM (
                 SELECT *, sum(octet_length(events)) OVER (ORDER BY first_seq ROWS UNBOUNDED PRECEDING) AS bytes
                 FROM log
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
             WHERE bytes - octet_length(events) < $6
             ORDER BY first_seq",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(after_seq + 1))
        .bind(to_sql(through_seq))
        .bind(READ_ROWS)
        .bind(READ_BYTES)
        .fetch_all(&self.pool)
        .await?;

        let mut events = Vec::new();
        for (first_seq, last_seq, commit_time_us, format, bytes) in rows {
            check_format(format)?;
            let row = LogRow {
                first_seq: first_seq as u64,
                last_seq: last_seq as u64,
                commit_time_us,
                events: bytes.into(),
            };
            events.extend(
                row.unpack()?.into_iter().filter(|event| after_seq < event.seq && event.seq <= through_seq),
            );
        }

        let first_missing = (after_seq + 1..).zip(&events).find(|(seq, event)| event.seq != *seq);
        match first_missing {
            Some((seq, _)) => Err(Error::Hole(seq)),
            None if events.is_empty() => Err(Error::Hole(after_seq + 1)),
            None => Ok(events),
        }
    }

    /// The event at `seq`, which must be in the log.
    pub async fn read_event(&self, session: SessionRef, seq: u64) -> Result<Event> {
        self.read_log(session, seq.saturating_sub(1), seq).await?.pop().ok_or(Error::Hole(seq))
    }

    /// The seqs of those of the session's own events that have one of these ids.
    pub async fn find_session_events(&self, session: SessionRef, event_ids: &[&str]) -> Result<Vec<u64>> {
        let seqs: Vec<i64> = sqlx::query_scalar(
            "SELECT seq FROM session_events WHERE tenant_id = $1 AND session_uuid = $2 AND event_id = ANY($3)",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(event_ids)
        .fetch_all(&self.pool)
        .await?;

        Ok(seqs.into_iter().map(|seq| seq as u64).collect())
    }
}
