//! Listing a tenant's sessions.

use sqlx::AssertSqlSafe;
use turnlog_core::TenantId;
use turnlog_proto::v1::{Session, SessionFilter, SessionOrder};
use uuid::Uuid;

use super::facets::bounds_us;
use crate::{Result, SessionRef, Store};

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

/// For a list that has to do with activity. Whether to walk the times or to sort a facet's sessions is left to the planner.
const BY_ACTIVITY: &str = "
    SELECT time_us, session_uuid, session_id,
        CASE WHEN sum(octet_length(summary)) OVER so_far - octet_length(summary) <= $6 THEN summary ELSE '' END
    FROM (
        SELECT * FROM (
            SELECT *, CASE WHEN $7 THEN update_time_us ELSE create_time_us END AS time_us,
                      CASE WHEN $7 THEN create_time_us ELSE update_time_us END AS other_time_us
            FROM session_summaries
        ) AS summary
        WHERE tenant_id = $1 AND time_us >= $2 AND (time_us, session_uuid) < ($3, $4)
          AND other_time_us >= $8 AND other_time_us < $9
          {facets}
        ORDER BY time_us DESC, session_uuid DESC
        LIMIT $5
    ) AS page
    WINDOW so_far AS (ORDER BY time_us DESC, session_uuid DESC ROWS UNBOUNDED PRECEDING)
    ORDER BY time_us DESC, session_uuid DESC";
/// The conditions for one facet, and for more. Outside any `OR`, the first can be planned as a join. The planner takes the
/// second to pass almost no row, so a list that needs neither must not have them.
const FACET_CONDITIONS: [&str; 2] = [
    " AND session_uuid IN (SELECT session_uuid FROM session_facets WHERE tenant_id = $1 AND facet = $11)",
    " AND cardinality($10::bytea[]) = (
          SELECT count(*) FROM session_facets
          WHERE tenant_id = $1 AND session_uuid = summary.session_uuid AND facet = ANY($10)
      )",
];

/// A session's place in a list. By creation it never changes, so paging neither skips nor repeats a session.
#[derive(Clone, Copy, Debug)]
pub struct SessionPosition {
    /// The time that the list is ordered by.
    pub time_us: i64,
    /// Orders the sessions of one moment.
    pub uuid: Uuid,
}

impl Store {
    /// A session's summary as far as it has been projected, which its `head_seq` tells.
    pub async fn summary(&self, session: SessionRef) -> Result<Option<Session>> {
        let query = sqlx::query_scalar::<_, Vec<u8>>(
            "SELECT summary FROM session_summaries WHERE tenant_id = $1 AND session_uuid = $2",
        );
        let summary = query.bind(session.tenant.0).bind(session.uuid).fetch_optional(&self.pool).await?;
        Ok(summary.map(|bytes| prost::Message::decode(bytes.as_slice())).transpose()?)
    }

    /// The tenant's sessions that meet `filter`, newest first, from after `beyond` on. Those that begin
    /// past `max_bytes` are left empty.
    pub async fn list_sessions(
        &self,
        tenant: TenantId,
        filter: &SessionFilter,
        order: SessionOrder,
        beyond: Option<SessionPosition>,
        max_rows: usize,
        max_bytes: usize,
    ) -> Result<Vec<(SessionPosition, Session)>> {
        let is_by_activity = order == SessionOrder::Updated;
        let (ordered, other) =
            if is_by_activity { (filter.updated, filter.created) } else { (filter.created, filter.updated) };
        let ((start_us, end_us), other_us) = (bounds_us(ordered), bounds_us(other));
        let beyond = beyond.unwrap_or(SessionPosition { time_us: end_us, uuid: Uuid::nil() });
        let facets = self.rarest_facets(tenant, filter).await?;

        let has_activity = is_by_activity || filter.updated.is_some();
        let statement = match (has_activity, facets.is_empty()) {
            (true, _) => BY_ACTIVITY.replace("{facets}", &FACET_CONDITIONS[..facets.len().min(2)].concat()),
            (false, true) => ALL.to_owned(),
            (false, false) => WITH_FACETS.to_owned(),
        };

        let mut query = sqlx::query_as(AssertSqlSafe(statement))
            .persistent(!has_activity)
            .bind(tenant.0)
            .bind(start_us)
            .bind(beyond.time_us)
            .bind(beyond.uuid)
            .bind(max_rows as i64)
            .bind(max_bytes as i64);
        if has_activity {
            query = query
                .bind(is_by_activity)
                .bind(other_us.0)
                .bind(other_us.1)
                .bind(&facets)
                .bind(facets.first());
        } else if let Some((first, others)) = facets.split_first() {
            query = query.bind(first).bind(others);
        }

        let rows: Vec<(i64, Uuid, String, Vec<u8>)> = query.fetch_all(&self.pool).await?;
        let mut sessions = Vec::with_capacity(rows.len());

        for (time_us, uuid, session_id, summary) in rows {
            let session = self.decode_listed(tenant, &session_id, &summary).await;
            let session = session.unwrap_or_else(|| Session { session_id, ..Session::default() });
            sessions.push((SessionPosition { time_us, uuid }, session));
        }
        Ok(sessions)
    }
}
