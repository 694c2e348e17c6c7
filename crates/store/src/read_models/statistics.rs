//! Counting a tenant's steps and runs. Sums are held to what their types can carry, since a report may state any number.

use sqlx::{Postgres, QueryBuilder};
use turnlog_core::TenantId;
use turnlog_proto::v1::{
    FeedbackSum, GetStatisticsRequest, Outcomes, Percentiles, SessionFilter, Statistic, StatisticsSubject,
};

use super::facets::{push_range, push_session_filter};
use super::run_search::push_equal;
use crate::{Page, Result, Store};

const FEEDBACK_NAMES: i64 = 32;
/// A page of agents has no more rows than this, since each may have that many names.
const AGENT_ROWS: usize = 300;

const OF_STEPS: &str = "
    sum(count)::bigint AS count,
    count(*) FILTER (WHERE failed) AS failed_count,
    percentile_disc(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY duration_us) AS duration_us,
    percentile_disc(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY first_token_us) AS first_token_us,
    (1e6 * sum(output_tokens) FILTER (WHERE duration_us > first_token_us AND output_tokens > 0)
        / sum(duration_us - first_token_us) FILTER (WHERE duration_us > first_token_us AND output_tokens > 0)
    )::double precision AS tokens_per_second";

/// The statuses are those of `turnlog.v1.RunStatus`.
const OF_RUNS: &str = "
    count(*) AS count,
    count(*) FILTER (WHERE status = 4) AS failed_count,
    percentile_disc(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY duration_us) AS duration_us,
    ARRAY[count(*) FILTER (WHERE status = 3), count(*) FILTER (WHERE status = 5),
          count(*) FILTER (WHERE status = 2), count(*) FILTER (WHERE status = 1)] AS outcomes,
    least(sum(token_count), 9223372036854775807)::bigint AS token_count,
    (CASE WHEN count(cost_usd) > 0 THEN least(sum(cost_usd::numeric), 1e308) END)::double precision AS cost_usd";

/// What a row is of, which is also its place among the rows.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct StatisticKey {
    /// The day in UTC, counted from 1970, or zero for the whole period.
    pub day: i64,
    /// The tool, model or agent.
    pub name: String,
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    key: StatisticKey,
    count: i64,
    failed_count: i64,
    duration_us: Option<[i64; 2]>,
    #[sqlx(default)]
    first_token_us: Option<[i64; 2]>,
    #[sqlx(default)]
    tokens_per_second: Option<f64>,
    #[sqlx(default)]
    outcomes: Option<[i64; 4]>,
    #[sqlx(default)]
    token_count: i64,
    #[sqlx(default)]
    cost_usd: Option<f64>,
}

impl Store {
    /// The rows that `request` asks for, from after `beyond` on. The caller names their days.
    pub async fn statistics(
        &self,
        tenant: TenantId,
        request: &GetStatisticsRequest,
        beyond: Option<&StatisticKey>,
        max_rows: usize,
    ) -> Result<Page<(StatisticKey, Statistic)>> {
        let (figures, max_rows) = match request.subject() {
            StatisticsSubject::Agents => (OF_RUNS, max_rows.min(AGENT_ROWS)),
            _ => (OF_STEPS, max_rows),
        };
        let mut query = QueryBuilder::new(format!("SELECT day, name, {figures} FROM "));
        push_counted(&mut query, tenant, request, beyond);
        query.push(format_args!(" GROUP BY day, name ORDER BY day, name LIMIT {max_rows} + 1"));

        let rows: Vec<Row> = query.build_query_as().persistent(false).fetch_all(&self.pool).await?;
        let mut page = Page::first(max_rows, rows.into_iter().map(Row::keyed));
        if request.subject() == StatisticsSubject::Agents {
            self.add_feedback(tenant, request, beyond, &mut page.rows).await?;
        }
        Ok(page)
    }

    async fn add_feedback(
        &self,
        tenant: TenantId,
        request: &GetStatisticsRequest,
        beyond: Option<&StatisticKey>,
        rows: &mut [(StatisticKey, Statistic)],
    ) -> Result<()> {
        let Some((last, _)) = rows.last() else { return Ok(()) };
        let mut query = QueryBuilder::new(
            "SELECT day, agent, name, count, mean FROM (
                 SELECT day, agent, feedback.name, count(*), round(avg(value::numeric), 12)::double precision AS mean,
                        row_number() OVER (PARTITION BY day, agent ORDER BY count(*) DESC, feedback.name) AS rank
                 FROM ",
        );
        push_counted(&mut query, tenant, request, beyond);
        query.push(" JOIN feedback USING (tenant_id, session_uuid, run_id) WHERE (day, agent) <= (");
        query.push_bind(last.day).push(", ").push_bind(&last.name);
        query.push(format_args!(") GROUP BY 1, 2, 3) AS sums WHERE rank <= {FEEDBACK_NAMES} ORDER BY name"));

        let sums: Vec<(i64, String, String, i64, Option<f64>)> =
            query.build_query_as().persistent(false).fetch_all(&self.pool).await?;
        for (day, agent, name, count, mean) in sums {
            if let Some((_, row)) = rows.iter_mut().find(|(key, _)| (key.day, &key.name) == (day, &agent)) {
                row.feedback.push(FeedbackSum { name, count: count as u64, mean });
            }
        }
        Ok(())
    }
}

/// Adds a subquery of the steps or runs that count, each with a `day` and a `name`.
fn push_counted(
    query: &mut QueryBuilder<Postgres>,
    tenant: TenantId,
    request: &GetStatisticsRequest,
    beyond: Option<&StatisticKey>,
) {
    let day = if request.whole_period {
        "0::bigint"
    } else {
        "floor(start_us / 86400e6::double precision)::bigint"
    };
    let source = match request.subject() {
        StatisticsSubject::Agents => ", agent AS name FROM run_summaries AS found WHERE true",
        StatisticsSubject::Tools => " FROM steps AS found WHERE is_tool",
        _ => " FROM steps AS found WHERE NOT is_tool",
    };
    query.push(format_args!("(SELECT * FROM (SELECT *, {day} AS day{source} AND tenant_id = "));
    push_range(query.push_bind(tenant.0), "start_us", request.started);
    push_equal(query, "agent", &request.agent);

    let (end_user, labels) = (request.end_user.clone(), request.labels.clone());
    push_session_filter(query, tenant, &SessionFilter { end_user, labels, ..SessionFilter::default() });
    query.push(") AS dated");
    if let Some(StatisticKey { day, name }) = beyond {
        query.push(" WHERE (day, name) > (").push_bind(day).push(", ").push_bind(name).push(")");
    }
    query.push(") AS counted");
}

impl Row {
    fn keyed(self) -> (StatisticKey, Statistic) {
        let percentiles =
            |[p50, p95]: [i64; 2]| Percentiles { p50_ms: p50 as f64 / 1e3, p95_ms: p95 as f64 / 1e3 };
        let outcomes = |counts: [i64; 4]| {
            let [completed_count, canceled_count, interrupted_count, running_count] =
                counts.map(|count| count as u64);
            Outcomes { completed_count, canceled_count, interrupted_count, running_count }
        };

        let statistic = Statistic {
            name: self.key.name.clone(),
            count: self.count as u64,
            failed_count: self.failed_count as u64,
            duration: self.duration_us.map(percentiles),
            first_token: self.first_token_us.map(percentiles),
            tokens_per_second: self.tokens_per_second,
            outcomes: self.outcomes.map(outcomes),
            token_count: self.token_count as u64,
            cost_usd: self.cost_usd,
            ..Statistic::default()
        };
        (self.key, statistic)
    }
}
