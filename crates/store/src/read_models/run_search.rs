//! Finding runs across a tenant's sessions.

use prost::Message;
use sqlx::{Postgres, QueryBuilder};
use turnlog_core::TenantId;
use turnlog_proto::internal::RunRecord;
use turnlog_proto::v1::{FoundRun, NumberRange, Run, RunFilter, SessionFilter, TimeRange};
use uuid::Uuid;

use super::facets::{push_range, push_session_filter};
use crate::page::PAGE_BYTES;
use crate::{Page, Result, SessionRef, Store};

const OF_RUN: &str = "(tenant_id, session_uuid) = (found.tenant_id, found.session_uuid)";

/// A run's place among those of its tenant.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct RunPosition {
    /// When it started.
    pub start_us: i64,
    /// Its session.
    pub session_uuid: Uuid,
    /// The seq of its start.
    pub first_seq: i64,
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    position: RunPosition,
    session_id: String,
    end_user: String,
    run_id: String,
    agent: String,
    has_feedback: bool,
    rewind_seq: Option<i64>,
    /// None past the page.
    record: Option<Vec<u8>>,
}

impl Store {
    /// The runs that meet a filter, the newest first, from after `beyond` on.
    pub async fn search_runs(
        &self,
        tenant: TenantId,
        filter: &RunFilter,
        started: Option<TimeRange>,
        beyond: Option<RunPosition>,
        max_rows: usize,
    ) -> Result<Page<(RunPosition, FoundRun)>> {
        let mut query = QueryBuilder::new(format!(
            "SELECT start_us, session_uuid, found.first_seq, found.session_id, end_user, run_id, agent,
                    EXISTS (SELECT FROM feedback WHERE {OF_RUN} AND run_id = found.run_id) AS has_feedback,
                    (SELECT min(seq) FROM rewinds WHERE {OF_RUN} AND found.first_seq BETWEEN from_seq AND seq) AS rewind_seq,
                    CASE WHEN row_number() OVER so_far <= {max_rows}
                          AND sum(octet_length(record)) OVER so_far - octet_length(record) < {PAGE_BYTES}
                         THEN record END AS record
             FROM (
                 SELECT found.*, session_id, end_user
                 FROM run_summaries AS found JOIN session_summaries USING (tenant_id, session_uuid)
                 WHERE tenant_id = "
        ));
        push_range(query.push_bind(tenant.0), "start_us", started);
        if let Some(RunPosition { start_us, session_uuid, first_seq }) = beyond {
            query.push(" AND (start_us, found.session_uuid, first_seq) < (").push_bind(start_us);
            query.push(", ").push_bind(session_uuid).push(", ").push_bind(first_seq).push(")");
        }
        push_filter(&mut query, tenant, filter);
        query.push(format_args!(
            " ORDER BY start_us DESC, found.session_uuid DESC, first_seq DESC LIMIT {max_rows} + 1
             ) AS found,
             LATERAL (SELECT coalesce((SELECT record FROM runs WHERE {OF_RUN} AND run_id = found.run_id), '') AS record OFFSET 0) AS run
             WINDOW so_far AS (ORDER BY start_us DESC, session_uuid DESC, first_seq DESC ROWS UNBOUNDED PRECEDING)
             ORDER BY start_us DESC, session_uuid DESC, first_seq DESC"
        ));

        let rows: Vec<Row> = query.build_query_as().persistent(false).fetch_all(&self.pool).await?;
        let (mut page, mut size_bytes) = (Page { rows: Vec::new(), has_more: false }, 0);

        for row in rows {
            let Some(record) = row.record.as_ref().filter(|_| size_bytes < PAGE_BYTES as usize) else {
                return Ok(Page { has_more: true, ..page });
            };
            // A damaged record is for a read of its session to report.
            let run = RunRecord::decode(&**record).unwrap_or_default().run.unwrap_or_default();
            let mut run = Run {
                run_id: row.run_id,
                agent: row.agent,
                rewind_seq: row.rewind_seq.unwrap_or(0) as u64,
                ..run
            };
            if row.has_feedback {
                run.feedback = self
                    .feedback(SessionRef { tenant, uuid: row.position.session_uuid }, &[&run.run_id])
                    .await?;
            }

            size_bytes += run.encoded_len();
            page.rows.push((
                row.position,
                FoundRun { session_id: row.session_id, end_user: row.end_user, run: Some(run) },
            ));
        }
        Ok(page)
    }
}

fn push_filter(query: &mut QueryBuilder<Postgres>, tenant: TenantId, filter: &RunFilter) {
    let (end_user, labels) = (filter.end_user.clone(), filter.labels.clone());
    push_session_filter(query, tenant, &SessionFilter { end_user, labels, ..SessionFilter::default() });

    if filter.status != 0 {
        query.push(" AND status = ").push_bind(filter.status);
    }
    if filter.awaits_person {
        query.push(" AND awaits_person");
    }
    push_equal(query, "agent", &filter.agent);
    push_equal(query, "error_code", &filter.error_code);
    push_within(query, "cost_usd", filter.cost_usd);
    push_within(query, "duration_us / 1000.0", filter.duration_ms);

    for (kind, name, failed) in
        [("NOT is_tool", &filter.model, false), ("is_tool", &filter.tool, filter.tool_failed)]
    {
        if failed || !name.is_empty() {
            query.push(format_args!(
                " AND EXISTS (SELECT FROM steps WHERE {OF_RUN} AND run_seq = found.first_seq AND {kind}"
            ));
            push_equal(query, "name", name);
            query.push(if failed { " AND failed)" } else { ")" });
        }
    }
    if !filter.feedback.is_empty() || filter.feedback_value.is_some() {
        query
            .push(format_args!(" AND EXISTS (SELECT FROM feedback WHERE {OF_RUN} AND run_id = found.run_id"));
        push_equal(query, "name", &filter.feedback);
        push_within(query, "value", filter.feedback_value);
        query.push(")");
    }
}

/// Adds the condition that a column has a value, unless that is empty.
pub(super) fn push_equal(query: &mut QueryBuilder<Postgres>, column: &'static str, value: &str) {
    if !value.is_empty() {
        query.push(format_args!(" AND {column} = ")).push_bind(value);
    }
}

fn push_within(query: &mut QueryBuilder<Postgres>, expression: &'static str, range: Option<NumberRange>) {
    let NumberRange { min, max } = range.unwrap_or_default();
    for (relation, bound) in [(">=", min), ("<=", max)] {
        if let Some(bound) = bound {
            query.push(format_args!(" AND {expression} {relation} ")).push_bind(bound);
        }
    }
}
