//! Finding the messages that hold some search terms.

use turnlog_core::TenantId;
use turnlog_proto::v1::{Message, SessionFilter};
use uuid::Uuid;

use super::facets::facets;
use crate::{Error, Page, Result, Store, to_sql};

/// A page takes no further message once it has this much.
const PAGE_BYTES: i64 = 4 * 1_024 * 1_024;

/// A session's UUID, a message's seq, the session's name, and the message's size and bytes.
type Row = (Uuid, i64, String, i32, Option<Vec<u8>>);

/// A message's place among those of its tenant. A session's UUID begins with the time of its creation.
#[derive(Clone, Copy, Debug)]
pub struct MessagePosition {
    /// Its session.
    pub uuid: Uuid,
    /// Its seq.
    pub seq: u64,
}

/// A message that holds the terms. They are hashes and have no order, so it may yet lack the words.
#[derive(Debug)]
pub struct Candidate {
    /// Its place.
    pub position: MessagePosition,
    /// Its session's name.
    pub session_id: String,
    /// The message.
    pub message: Message,
}

impl Store {
    /// The messages of a tenant, or of one of its sessions, that hold all of `terms`, newest first.
    ///
    /// An `end_user` that is not empty leaves out the sessions of all others. `max_bytes` limits one message, as
    /// for [`Store::list_messages`].
    #[allow(clippy::too_many_arguments, reason = "they are the conditions of one query")]
    pub async fn search(
        &self,
        tenant: TenantId,
        session_uuid: Option<Uuid>,
        end_user: &str,
        terms: &[i32],
        beyond: Option<MessagePosition>,
        max_rows: usize,
        max_bytes: usize,
    ) -> Result<Page<Candidate>> {
        let start = MessagePosition { uuid: session_uuid.unwrap_or(Uuid::max()), seq: u64::MAX };
        let beyond = beyond.unwrap_or(start);

        // Rows past the page come back empty, which tells that there are more without reading them.
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT session_uuid, seq, session_id, octet_length(message),
                    CASE WHEN row_number() OVER so_far <= $6 AND octet_length(message) <= $9
                          AND sum(octet_length(message)) OVER so_far - octet_length(message) < $7
                         THEN message END
             FROM (
                 SELECT tenant_id, session_uuid, seq, message
                 FROM messages
                 WHERE tenant_id = $1 AND ($2::uuid IS NULL OR session_uuid = $2)
                   AND terms @> $3 AND (session_uuid, seq) < ($4, $5)
                   AND ($8::bytea IS NULL OR session_uuid IN (
                       SELECT session_uuid FROM session_facets WHERE tenant_id = $1 AND facet = $8
                   ))
                 ORDER BY session_uuid DESC, seq DESC
                 LIMIT $6 + 1
             ) AS page
             JOIN session_summaries USING (tenant_id, session_uuid)
             WINDOW so_far AS (ORDER BY session_uuid DESC, seq DESC ROWS UNBOUNDED PRECEDING)
             ORDER BY session_uuid DESC, seq DESC",
        )
        // Planned for its own terms each time: a rare one is best looked up, and a common one met on the way.
        .persistent(false)
        .bind(tenant.0)
        .bind(session_uuid)
        .bind(terms)
        .bind(beyond.uuid)
        .bind(to_sql(beyond.seq))
        .bind(max_rows as i64)
        .bind(PAGE_BYTES)
        .bind(facets(&SessionFilter { end_user: end_user.to_owned(), ..SessionFilter::default() }).pop())
        .bind(to_sql(max_bytes as u64))
        .fetch_all(&self.pool)
        .await?;

        let mut page = Page { rows: Vec::new(), has_more: false };
        for (uuid, seq, session_id, size_bytes, body) in rows {
            if body.is_none() && page.rows.is_empty() {
                return Err(Error::Oversize(size_bytes as usize));
            }
            let Some(body) = body else { return Ok(Page { has_more: true, ..page }) };
            let position = MessagePosition { uuid, seq: seq as u64 };
            // An empty message matches no query, and keeps the page's cursor moving.
            let message = self.decode_listed(tenant, &session_id, &body).await.unwrap_or_default();
            page.rows.push(Candidate { position, session_id, message });
        }
        Ok(page)
    }
}
