//! Keeping the search index, which follows history in its own time.

use prost::Message as _;
use turnlog_core::TenantId;
use turnlog_proto::v1::{Message, MessageStatus, Part, Session, TitleSource};
use uuid::Uuid;

use super::MessageRow;
use super::batch::Batch;
use crate::page::check_first;
use crate::{Connection, Page, Projection, Result, Store, column, to_sql};

/// Where the index has a session's title.
pub(super) const TITLE_SEQ: i64 = 0;
const BATCH_ROWS: i64 = 2_000;
/// A batch takes no further entry once it has this much.
const BATCH_BYTES: i64 = 1_024 * 1_024;

/// An entry that the index lacks.
#[derive(Debug)]
pub struct Unindexed {
    /// The entry, which is empty if it has gone since.
    pub message: Message,
    /// What it is found by, for the caller to fill in.
    pub terms: Vec<i32>,
    session_uuid: Uuid,
    seq: i64,
    cursor_seq: i64,
}

type Row = (Uuid, i64, i64, i32, Option<Vec<u8>>);

impl Store {
    /// The tenants whose index is behind.
    pub async fn unindexed_tenants(&self) -> Result<Vec<TenantId>> {
        self.tenants_in("unindexed").await
    }

    /// A batch of what the index lacks of a tenant, or of one of its sessions. `max_bytes` limits one entry, as for
    /// [`Store::list_messages`].
    pub async fn unindexed(
        &self,
        tenant: TenantId,
        session_uuid: Option<Uuid>,
        max_bytes: usize,
    ) -> Result<Page<Unindexed>> {
        let query = sqlx::query_as(
            "SELECT session_uuid, seq, cursor_seq, octet_length(body),
                    CASE WHEN row_number() OVER so_far <= $4 AND octet_length(body) <= $6
                          AND sum(octet_length(body)) OVER so_far - octet_length(body) < $5
                         THEN body END
             FROM (
                 SELECT session_uuid, seq, max(cursor_seq) AS cursor_seq
                 FROM unindexed
                 WHERE tenant_id = $1 AND session_uuid BETWEEN $2 AND $3
                 GROUP BY session_uuid, seq
                 ORDER BY session_uuid, seq
                 LIMIT $4 + 1
             ) AS lacking,
             LATERAL (SELECT coalesce(CASE seq
                 WHEN 0 THEN (SELECT summary FROM session_summaries WHERE (tenant_id, session_uuid) = ($1, lacking.session_uuid))
                 ELSE (SELECT message FROM messages WHERE (tenant_id, session_uuid, seq) = ($1, lacking.session_uuid, lacking.seq))
             END, '') AS body OFFSET 0) AS entry
             WINDOW so_far AS (ORDER BY session_uuid, seq ROWS UNBOUNDED PRECEDING)
             ORDER BY session_uuid, seq",
        );
        let query = query
            .bind(tenant.0)
            .bind(session_uuid.unwrap_or_default())
            .bind(session_uuid.unwrap_or(Uuid::max()));
        let query = query.bind(BATCH_ROWS).bind(BATCH_BYTES).bind(to_sql(max_bytes as u64));
        let rows: Vec<Row> = query.fetch_all(&self.pool).await?;

        check_first(rows.first().filter(|row| row.4.is_none()).map(|row| (row.3, None)).as_ref())?;
        Page::until_empty(rows.into_iter().map(|(session_uuid, seq, cursor_seq, _, body)| {
            // Damage is for a read of its session to report.
            let message = decode_entry(seq, &body?).unwrap_or_default();
            Some(Ok(Unindexed { message, terms: Vec::new(), session_uuid, seq, cursor_seq }))
        }))
    }

    /// Stores the terms of those entries that no other indexer has stored, and no deletion has taken, meanwhile.
    pub async fn index(&self, tenant: TenantId, entries: &[Unindexed]) -> Result<()> {
        // Postgres has no array of arrays of unequal lengths, so each entry's terms are a slice of one array.
        let (mut terms, mut slices) = (Vec::<i32>::new(), Vec::new());
        for entry in entries {
            slices.push((terms.len() as i32 + 1, (terms.len() + entry.terms.len()) as i32));
            terms.extend_from_slice(&entry.terms);
        }

        let query = sqlx::query(
            "WITH given AS (
                 SELECT * FROM unnest($2::uuid[], $3::bigint[], $4::bigint[], $5::integer[], $6::integer[], $7::integer[])
                     AS given (session_uuid, seq, cursor_seq, role, first_term, last_term)
             ),
             done AS (
                 DELETE FROM unindexed
                 WHERE ctid = ANY (array(
                     SELECT held.ctid FROM given, LATERAL (
                         SELECT ctid FROM unindexed
                         WHERE (tenant_id, session_uuid, seq) = ($1, given.session_uuid, given.seq)
                           AND cursor_seq <= given.cursor_seq
                         FOR UPDATE
                     ) AS held
                 ))
                 RETURNING session_uuid, seq
             )
             INSERT INTO search_terms (tenant_id, session_uuid, seq, role, terms)
             SELECT $1, session_uuid, seq, role, ((SELECT $8::integer[]))[first_term:last_term]
             FROM given
             WHERE ((session_uuid, seq) IN (TABLE done)) IS TRUE
             ON CONFLICT (tenant_id, session_uuid, seq) DO UPDATE SET role = excluded.role, terms = excluded.terms
                 WHERE (search_terms.role, search_terms.terms) <> (excluded.role, excluded.terms)",
        );
        query
            .bind(tenant.0)
            .bind(column(entries, |entry| entry.session_uuid))
            .bind(column(entries, |entry| entry.seq))
            .bind(column(entries, |entry| entry.cursor_seq))
            .bind(column(entries, |entry| entry.message.role))
            .bind(column(&slices, |(first, _)| *first))
            .bind(column(&slices, |(_, last)| *last))
            .bind(terms)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

pub(super) async fn write_unindexed(connection: &mut Connection, batch: &Batch<'_>) -> Result<()> {
    let (uuids, rows) = batch.rows(|Projection { before, summary, upserted, .. }| {
        let messages = upserted.iter().filter(|row| is_searched(row)).map(|row| to_sql(row.message.seq));
        let title = (searched_title(before) != searched_title(summary)).then_some(TITLE_SEQ);
        messages.chain(title).map(|seq| (seq, to_sql(summary.head_seq)))
    });
    let (seqs, cursor_seqs): (Vec<_>, Vec<_>) = rows.into_iter().unzip();

    if !seqs.is_empty() {
        let query = batch.query(
            "INSERT INTO unindexed (tenant_id, session_uuid, seq, cursor_seq)
             SELECT $1, * FROM unnest($2::uuid[], $3::bigint[], $4::bigint[])
             ON CONFLICT DO NOTHING",
        );
        query.bind(uuids).bind(seqs).bind(cursor_seqs).execute(connection).await?;
    }
    Ok(())
}

pub(super) fn is_searched(row: &MessageRow) -> bool {
    row.rewind_seq == 0 && row.message.status() != MessageStatus::Open
}

/// A title that repeats the first message is found as that message.
fn searched_title(session: &Session) -> &str {
    if session.title_source() == TitleSource::FirstMessage { "" } else { &session.title }
}

/// A session's title, as an entry to search.
pub(super) fn title_entry(session: &Session) -> Message {
    Message {
        parts: vec![Part::text("", searched_title(session))],
        start_time: session.create_time,
        ..Message::default()
    }
}

/// The entry at a seq, from the bytes of its message, or for the title from those of the summary.
pub(super) fn decode_entry(seq: i64, body: &[u8]) -> Option<Message> {
    if seq == TITLE_SEQ {
        Some(title_entry(&Session::decode(body).ok()?))
    } else {
        Message::decode(body).ok()
    }
}
