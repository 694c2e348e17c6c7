//! Finding the messages that hold some search terms.

use sqlx::QueryBuilder;
use turnlog_core::TenantId;
use turnlog_proto::v1::{Message, Role, SessionFilter};
use uuid::Uuid;

use super::facets::push_session_filter;
use super::index::{TITLE_SEQ, decode_entry};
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

/// Which entries to look for.
#[derive(Debug)]
pub struct Search {
    /// Their tenant.
    pub tenant: TenantId,
    /// Their one session, if it is named.
    pub session_uuid: Option<Uuid>,
    /// What their sessions are like.
    pub filter: SessionFilter,
    /// Their role, if it is stated.
    pub role: Role,
    /// Titles are among them.
    pub has_titles: bool,
    /// They have all of these.
    pub terms: Vec<i32>,
}

impl Store {
    /// The candidates of a search, newest first. `max_bytes` limits one message, as for [`Store::list_messages`].
    pub async fn search(
        &self,
        search: &Search,
        beyond: Option<MessagePosition>,
        max_rows: usize,
        max_bytes: usize,
    ) -> Result<Page<Candidate>> {
        let (tenant, max_rows) = (search.tenant, max_rows as i64);

        // Rows past the page come back empty, which tells that there are more without reading them.
        let mut query =
            QueryBuilder::new("SELECT session_uuid, seq, session_id, octet_length(body), CASE WHEN");
        query.push(" row_number() OVER so_far <= ").push_bind(max_rows);
        query.push(" AND octet_length(body) <= ").push_bind(to_sql(max_bytes as u64));
        query.push(" AND sum(octet_length(body)) OVER so_far - octet_length(body) < ").push_bind(PAGE_BYTES);

        // The index may still have what has left history. That comes back as an empty entry.
        query.push(
            " THEN body END
             FROM (SELECT tenant_id, session_uuid, seq FROM search_terms AS found WHERE tenant_id = ",
        );
        query.push_bind(tenant.0).push(" AND terms @> ").push_bind(&search.terms);
        if let Some(uuid) = search.session_uuid {
            query.push(" AND session_uuid = ").push_bind(uuid);
        }
        if let Some(MessagePosition { uuid, seq }) = beyond {
            query
                .push(" AND (session_uuid, seq) < (")
                .push_bind(uuid)
                .push(", ")
                .push_bind(to_sql(seq))
                .push(")");
        }
        if !search.has_titles {
            query.push(" AND seq > 0");
        }
        if search.role != Role::Unspecified {
            query.push(" AND role = ").push_bind(i32::from(search.role));
        }
        push_session_filter(&mut query, tenant, &search.filter);

        query.push(" ORDER BY session_uuid DESC, seq DESC LIMIT ").push_bind(max_rows + 1).push(
            ") AS page,
             LATERAL (
                 SELECT coalesce(min(session_id), '') AS session_id FROM session_summaries
                 WHERE (tenant_id, session_uuid) = (page.tenant_id, page.session_uuid)
             ) AS named,
             LATERAL (SELECT coalesce(CASE
                 WHEN session_id = '' THEN NULL
                 WHEN seq = 0 THEN (
                     SELECT summary FROM session_summaries WHERE (tenant_id, session_uuid) = (page.tenant_id, page.session_uuid)
                 )
                 ELSE (
                     SELECT message FROM messages
                     WHERE (tenant_id, session_uuid, seq, rewind_seq) = (page.tenant_id, page.session_uuid, page.seq, 0)
                 )
             END, '') AS body OFFSET 0) AS entry
             WINDOW so_far AS (ORDER BY session_uuid DESC, seq DESC ROWS UNBOUNDED PRECEDING)
             ORDER BY session_uuid DESC, seq DESC",
        );
        // Planned for its own terms each time: a rare one is best looked up, and a common one met on the way.
        let rows: Vec<Row> = query.build_query_as().persistent(false).fetch_all(&self.pool).await?;

        let mut page = Page { rows: Vec::new(), has_more: false };
        for (uuid, seq, session_id, size_bytes, body) in rows {
            if body.is_none() && page.rows.is_empty() {
                return Err(Error::Oversize(size_bytes as usize));
            }
            let Some(body) = body else { return Ok(Page { has_more: true, ..page }) };
            let position = MessagePosition { uuid, seq: seq as u64 };
            // An empty message matches no query, and keeps the page's cursor moving.
            let message = match seq {
                TITLE_SEQ => decode_entry(seq, &body),
                _ => self.decode_listed(tenant, &session_id, &body).await,
            };
            let message = message.unwrap_or_default();
            page.rows.push(Candidate { position, session_id, message });
        }
        Ok(page)
    }
}
