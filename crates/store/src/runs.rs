//! Reading the records that the reducer keeps of runs.

use turnlog_proto::internal::RunRecord;

use crate::page::{Listing, decode_all};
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
        let listing = Listing {
            table: "runs",
            seq_column: "first_seq",
            body_column: "record",
            rewind_column: "0::bigint",
            hidden_through_seq: 0,
            complete: |_, _| 0,
        };
        listing.read(&self.pool, session, page, crate::page::PAGE_BYTES as usize).await
    }
}
