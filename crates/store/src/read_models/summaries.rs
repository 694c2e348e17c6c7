//! Listing a tenant's sessions.

use turnlog_core::TenantId;
use turnlog_proto::v1::{Session, SessionFilter};
use uuid::Uuid;

use super::facets::{bounds_us, facets};
use crate::{Result, Store};

const ALL: &str = "
    SELECT create_time_us, session_uuid, session_id,
        CASE WHEN sum(octet_length(summary)) OVER so_far - octet_length(summary) <= $6 THEN summary ELSE '' END
    FROM session_summaries
    WHERE tenant_id = $1 AND create_time_us >= $2 AND (create_time_us, session_uuid) < ($3, $4)
    WINDOW so_far AS (ORDER BY create_time_us DESC, session_uuid DESC ROWS UNBOUNDED PRECEDING)
    ORDER BY create_time_us DESC, session_uuid DESC
    LIMIT $5";

/// Walks the sessions that have the first facet, which its index has in order, and looks up the others.
const WITH_FACETS: &str = "
    SELECT page.create_time_us, session_uuid, session_id,
        CASE WHEN sum(octet_length(summary)) OVER so_far - octet_length(summary) <= $6 THEN summary ELSE '' END
    FROM (
        SELECT tenant_id, create_time_us, session_uuid
        FROM session_facets AS first
        WHERE tenant_id = $1 AND facet = $7
          AND create_time_us >= $2 AND (create_time_us, session_uuid) < ($3, $4)
          AND cardinality($8::bytea[]) = (
              SELECT count(*) FROM session_facets
              WHERE tenant_id = $1 AND session_uuid = first.session_uuid AND facet = ANY($8)
          )
        ORDER BY create_time_us DESC, session_uuid DESC
        LIMIT $5
    ) AS page
    JOIN session_summaries USING (tenant_id, session_uuid)
    WINDOW so_far AS (ORDER BY page.create_time_us DESC, session_uuid DESC ROWS UNBOUNDED PRECEDING)
    ORDER BY page.create_time_us DESC, session_uuid DESC";

/// A session's place in the list. It never changes, so paging neither skips nor repeats a session.
#[derive(Clone, Copy, Debug)]
pub struct SessionPosition {
    /// When it was created.
    pub create_time_us: i64,
    /// Orders the sessions of one moment.
    pub uuid: Uuid,
}

impl Store {
    /// The tenant's sessions that meet `filter`, newest first, from after `beyond` on. Those that begin
    /// past `max_bytes` are left empty.
    pub async fn list_sessions(
        &self,
        tenant: TenantId,
        filter: &SessionFilter,
        beyond: Option<SessionPosition>,
        max_rows: usize,
        max_bytes: usize,
    ) -> Result<Vec<(SessionPosition, Session)>> {
        let (start_us, end_us) = bounds_us(filter.created);
        let beyond = beyond.unwrap_or(SessionPosition { create_time_us: end_us, uuid: Uuid::nil() });
        let facets = facets(filter);

        let mut query = sqlx::query_as(if facets.is_empty() { ALL } else { WITH_FACETS })
            .bind(tenant.0)
            .bind(start_us)
            .bind(beyond.create_time_us)
            .bind(beyond.uuid)
            .bind(max_rows as i64)
            .bind(max_bytes as i64);
        if let Some((first, others)) = facets.split_first() {
            query = query.bind(first).bind(others);
        }

        let rows: Vec<(i64, Uuid, String, Vec<u8>)> = query.fetch_all(&self.pool).await?;
        let mut sessions = Vec::with_capacity(rows.len());

        for (create_time_us, uuid, session_id, summary) in rows {
            let session = self.decode_listed(tenant, &session_id, &summary).await;
            let session = session.unwrap_or_else(|| Session { session_id, ..Session::default() });
            sessions.push((SessionPosition { create_time_us, uuid }, session));
        }
        Ok(sessions)
    }
}
