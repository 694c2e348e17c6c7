//! Reading the log. A stretch of it is read only by the journal's `Replay`, which has the memory for it.

use turnlog_core::TenantId;
use turnlog_proto::v1::{Event, Feedback};
use uuid::Uuid;

use crate::segment::{Columns, StoredRow};
use crate::{Error, Result, SessionRef, Store, column, to_sql};

/// A read takes no further row once it has this much. With the largest row, and the seq and time that each
/// event gains, the result stays under the 4 MiB that a gRPC client takes by default.
const READ_BYTES: usize = 512 * 1_024;
const READ_ROWS: i64 = 1_024;
/// Nor a row that begins this many events on. Postgres reads the rows before it adds up their sizes, so this keeps it
/// from reading many more than fit.
const READ_EVENTS: u64 = 2_048;

/// The events of a session after one seq, up to another.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    /// The session.
    pub session_uuid: Uuid,
    /// The seq before the first.
    pub after_seq: u64,
    /// The seq of the last, which must not lie past the head.
    pub through_seq: u64,
}

/// What was read of one stretch among many. It stays encoded until it is asked for.
#[derive(Debug)]
pub struct ShortLog {
    stretch: Stretch,
    rows: Vec<StoredRow>,
}

impl ShortLog {
    /// The most that one holds.
    pub const MAX_BYTES: usize = 256 * 1_024;

    /// The whole stretch, unless it is too long or is damaged. A read of it alone then tells which.
    pub fn events(self) -> Option<Vec<Event>> {
        let Stretch { after_seq, through_seq, .. } = self.stretch;
        let events = unpack(self.rows, after_seq, through_seq).ok()?;
        let is_whole =
            after_seq + events.len() as u64 >= through_seq && first_missing(&events, after_seq).is_none();
        is_whole.then_some(events)
    }
}

/// The events of these rows that lie in a stretch, until there are enough for one read.
fn unpack(stored: Vec<StoredRow>, after_seq: u64, through_seq: u64) -> Result<Vec<Event>> {
    let mut events = Vec::with_capacity(through_seq.saturating_sub(after_seq).min(READ_EVENTS) as usize);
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
    Ok(events)
}

fn first_missing(events: &[Event], after_seq: u64) -> Option<u64> {
    (after_seq + 1..).zip(events).find(|(seq, event)| event.seq != *seq).map(|(seq, _)| seq)
}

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
        let events = unpack(stored, after_seq, through_seq)?;

        match first_missing(&events, after_seq) {
            Some(seq) => Err(self.explain_hole(session, seq).await),
            None if events.is_empty() => Err(self.explain_hole(session, after_seq + 1).await),
            None => Ok(events),
        }
    }

    /// Reads stretches of many logs of a tenant in one statement, and at most [`ShortLog::MAX_BYTES`] of each.
    pub async fn read_short_logs(&self, tenant: TenantId, stretches: &[Stretch]) -> Result<Vec<ShortLog>> {
        let max_row_bytes = ShortLog::MAX_BYTES / 4;
        let rows =
            self.read_rows(tenant, stretches, ShortLog::MAX_BYTES - max_row_bytes, max_row_bytes).await?;
        Ok(stretches.iter().zip(rows).map(|(&stretch, rows)| ShortLog { stretch, rows }).collect())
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
        let stretch =
            Stretch { session_uuid: session.uuid, after_seq: first_seq.saturating_sub(1), through_seq };
        Ok(self
            .read_rows(session.tenant, &[stretch], enough_bytes, usize::MAX)
            .await?
            .pop()
            .unwrap_or_default())
    }

    /// The rows of each stretch, less those that are larger than `max_row_bytes`.
    async fn read_rows(
        &self,
        tenant: TenantId,
        stretches: &[Stretch],
        enough_bytes: usize,
        max_row_bytes: usize,
    ) -> Result<Vec<Vec<StoredRow>>> {
        type Arrays = (i64, Vec<i64>, Vec<i64>, Vec<i64>, Vec<i16>, Vec<Vec<u8>>);
        let last_seq =
            |stretch: &Stretch| stretch.through_seq.min(stretch.after_seq.saturating_add(READ_EVENTS));

        let query = sqlx::query_as::<_, Arrays>(include_str!("log.sql"))
            .bind(tenant.0)
            .bind(column(stretches, |stretch| stretch.session_uuid))
            .bind(column(stretches, |stretch| to_sql(stretch.after_seq + 1)))
            .bind(column(stretches, |stretch| to_sql(last_seq(stretch))))
            .bind(READ_ROWS)
            .bind(to_sql(enough_bytes as u64))
            .bind(to_sql(max_row_bytes as u64));

        let mut rows = vec![Vec::new(); stretches.len()];
        for (place, first_seqs, last_seqs, times_us, formats, events) in query.fetch_all(&self.pool).await? {
            let row = |(index, events)| {
                StoredRow::from((
                    first_seqs[index],
                    last_seqs[index],
                    times_us[index],
                    formats[index],
                    events,
                ))
            };
            rows[place as usize - 1] = events.into_iter().enumerate().map(row).collect();
        }
        Ok(rows)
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
