//! Storing reports of usage, and summing them.

use turnlog_core::TenantId;
use turnlog_proto::v1::{ListUsageRequest, Usage, UsageDimension, UsageSum};
use uuid::Uuid;

use super::facets::{bounds_us, facets};
use crate::column;
use crate::{Connection, Page, Projection, Result, SessionRef, Store, to_sql};

/// One report of usage.
#[derive(Debug)]
pub struct UsageRow {
    /// The seq of its event.
    pub seq: u64,
    /// When it was made.
    pub time_us: i64,
    /// The model, where it is known.
    pub model: String,
    /// The response, where it is named.
    pub response_id: String,
    /// The tokens and their cost.
    pub usage: Usage,
}

impl UsageRow {
    /// The tokens as they are stored, in the order of their columns.
    pub(super) fn tokens(&self) -> [i64; 5] {
        let Usage {
            input_tokens,
            cache_read_tokens,
            cache_write_tokens,
            output_tokens,
            reasoning_tokens,
            ..
        } = self.usage;
        [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens].map(to_sql)
    }
}

/// What a sum is of, which is also its place among the sums. A dimension that was not asked for is blank.
#[derive(Clone, Debug)]
pub struct UsageKey {
    /// The day in UTC, counted from 1970.
    pub day: i64,
    /// The model.
    pub model: String,
    /// The session.
    pub session_id: String,
}

type SumRow = (i64, String, String, [i64; 5], Option<f64>, bool, i64, i64);

impl Store {
    /// The sums that `request` asks for, from after `beyond` on. The caller names their days.
    pub async fn sum_usage(
        &self,
        tenant: TenantId,
        session_uuid: Option<Uuid>,
        request: &ListUsageRequest,
        beyond: Option<&UsageKey>,
        max_rows: usize,
    ) -> Result<Page<(UsageKey, UsageSum)>> {
        let is_by = |dimension| request.group_by().any(|asked| asked == dimension);
        let filter = request.filter.clone().unwrap_or_default();
        let (spent_us, created_us) = (bounds_us(request.spent), bounds_us(filter.created));

        let rows: Vec<SumRow> = sqlx::query_as(include_str!("usage.sql"))
            // Planned for its own arguments each time, so that the conditions not asked for fall away.
            .persistent(false)
            .bind(tenant.0)
            .bind(is_by(UsageDimension::Day))
            .bind(is_by(UsageDimension::Model))
            .bind(is_by(UsageDimension::Session))
            .bind(session_uuid)
            .bind(&request.model)
            .bind(spent_us.0)
            .bind(spent_us.1)
            .bind(created_us.0)
            .bind(created_us.1)
            .bind(facets(&filter))
            .bind(beyond.map(|key| key.day))
            .bind(beyond.map(|key| &key.model))
            .bind(beyond.map(|key| &key.session_id))
            .bind(max_rows as i64 + 1)
            .fetch_all(&self.pool)
            .await?;

        Ok(Page::first(max_rows, rows.into_iter().map(keyed_sum)))
    }
}

fn keyed_sum(row: SumRow) -> (UsageKey, UsageSum) {
    let (day, model, session_id, tokens, cost_usd, cost_estimated, reports, unpriced) = row;
    let [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens] =
        tokens.map(|count| count as u64);
    let usage = Usage {
        input_tokens,
        cache_read_tokens,
        cache_write_tokens,
        output_tokens,
        reasoning_tokens,
        cost_usd,
        cost_estimated,
    };

    let sum = UsageSum {
        day: String::new(),
        model: model.clone(),
        session_id: session_id.clone(),
        usage: Some(usage),
        report_count: reports as u64,
        unpriced_count: unpriced as u64,
    };
    (UsageKey { day, model, session_id }, sum)
}

pub(super) async fn write_usage(
    connection: &mut Connection,
    session: SessionRef,
    projection: &Projection,
) -> Result<()> {
    if projection.disowns_usage {
        sqlx::query("DELETE FROM usage_reports WHERE tenant_id = $1 AND session_uuid = $2")
            .bind(session.tenant.0)
            .bind(session.uuid)
            .execute(&mut *connection)
            .await?;
    }

    let rows = &projection.usage;
    if rows.is_empty() {
        return Ok(());
    }

    sqlx::query(
        "INSERT INTO usage_reports (
             tenant_id, session_uuid, seq, time_us, model, cost_usd,
             input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens,
             cost_estimated, response_id
         )
         SELECT $1, $2, * FROM unnest(
             $3::bigint[], $4::bigint[], $5::text[], $6::double precision[],
             $7::bigint[], $8::bigint[], $9::bigint[], $10::bigint[], $11::bigint[],
             $12::bool[], $13::text[]
         )
         ON CONFLICT DO NOTHING",
    )
    .bind(session.tenant.0)
    .bind(session.uuid)
    .bind(column(rows, |row| to_sql(row.seq)))
    .bind(column(rows, |row| row.time_us))
    .bind(column(rows, |row| row.model.as_str()))
    .bind(column(rows, |row| row.usage.cost_usd))
    .bind(column(rows, |row| to_sql(row.usage.input_tokens)))
    .bind(column(rows, |row| to_sql(row.usage.cache_read_tokens)))
    .bind(column(rows, |row| to_sql(row.usage.cache_write_tokens)))
    .bind(column(rows, |row| to_sql(row.usage.output_tokens)))
    .bind(column(rows, |row| to_sql(row.usage.reasoning_tokens)))
    .bind(column(rows, |row| row.usage.cost_estimated))
    .bind(column(rows, |row| Some(row.response_id.as_str()).filter(|id| !id.is_empty())))
    .execute(connection)
    .await?;
    Ok(())
}
