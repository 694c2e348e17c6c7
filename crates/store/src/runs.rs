//! Reading the records that the reducer keeps of runs.

use turnlog_core::SessionKey;
use turnlog_proto::internal::RunRecord;
use uuid::Uuid;

use crate::page::{Listing, decode_all};
use crate::sessions::stored_key;
use crate::{Page, Result, SeqPage, SessionRef, Store};

impl Store {
    /// The runs that are running.
    pub async fn running_runs(&self, session: SessionRef) -> Result<Vec<RunRecord>> {
        let query =
            "SELECT record FROM runs WHERE tenant_id = $1 AND session_uuid = $2 AND deadline_us IS NOT NULL";
        decode_all(
            sqlx::query_scalar::<_, Vec<u8>>(query)
                .bind(session.tenant.0)
                .bind(session.uuid)
                .fetch_all(&self.pool)
                .await?,
        )
    }

    /// Those of these runs that exist.
    pub async fn find_runs(&self, session: SessionRef, run_ids: &[&str]) -> Result<Vec<RunRecord>> {
        // A lookup for each. For `run_id = ANY`, the planner underestimates a session's runs, and scans them all.
        // The subquery hides the array's length, for which it would plan the statement again at every call.
        let query = "
            SELECT record
            FROM unnest((SELECT $3::text[])) AS wanted (run_id), LATERAL (
                SELECT record FROM runs WHERE tenant_id = $1 AND session_uuid = $2 AND run_id = wanted.run_id LIMIT 1
            ) AS found";
        let records =
            sqlx::query_scalar::<_, Vec<u8>>(query).bind(session.tenant.0).bind(session.uuid).bind(run_ids);
        decode_all(records.fetch_all(&self.pool).await?)
    }

    /// A page of runs, by the seq of their start.
    pub async fn list_runs(&self, session: SessionRef, page: SeqPage) -> Result<Page<RunRecord>> {
        let listing = Listing { table: "runs", seq_column: "first_seq", body_column: "record" };
        listing.read(&self.pool, session, page).await
    }

    /// The runs of any tenant whose stored deadline has passed, the most overdue first.
    pub async fn overdue_runs(&self, max_rows: i64) -> Result<Vec<(SessionKey, String)>> {
        let rows: Vec<(Uuid, String, String)> = sqlx::query_as(
            "SELECT tenant_id, session_id, run_id
             FROM runs
             WHERE deadline_us <= (SELECT now_us()) AND NOT is_set_aside(tenant_id, session_id)
             ORDER BY deadline_us
             LIMIT $1",
        )
        .bind(max_rows)
        .fetch_all(&self.pool)
        .await?;

        let keyed = |(tenant_id, session_id, run_id): (Uuid, String, String)| {
            Some((stored_key(tenant_id, &session_id)?, run_id))
        };
        Ok(rows.into_iter().filter_map(keyed).collect())
    }
}
