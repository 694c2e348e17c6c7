//! The usage ledger: a row for each report, with no content. It outlives its session.
//!
//! A commit writes the rows of its events, so that budgets see them at once and no deletion can come first. The projector
//! writes those that are missing, as for a session of an earlier release.

mod sums;
mod tenants;

use sqlx::Postgres;
use sqlx::postgres::PgArguments;
use sqlx::query::QueryScalar;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Usage};

pub use self::sums::UsageKey;
use crate::end_users::name_sha256;
use crate::{Connection, Projection, Result, SessionRef, Store, column, to_sql};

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
    /// The session's end user at the time.
    pub end_user: String,
    /// The session's agent at the time.
    pub agent: String,
    /// The agent-runner reported it, so it is not merely the tenant's word.
    pub is_metered: bool,
    /// How many requests it stands for.
    pub request_count: u32,
}

impl UsageRow {
    /// The row of an event, if it reports usage.
    pub fn of(event: &Event, end_user: &str, agent: &str) -> Option<UsageRow> {
        let Some(Body::UsageReported(report)) = &event.body else { return None };
        Some(UsageRow {
            seq: event.seq,
            time_us: event.happened_at().map_or(0, to_micros),
            model: report.model.clone(),
            response_id: report.response_id.clone(),
            usage: report.usage.unwrap_or_default(),
            end_user: end_user.to_owned(),
            agent: agent.to_owned(),
            is_metered: false,
            request_count: report.request_count.max(1),
        })
    }

    /// The tokens as they are stored, in the order of their columns.
    pub(crate) fn tokens(&self) -> [i64; 5] {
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

impl Store {
    /// Enters a response that was dropped before it could be reported. The row's seq is that of an event of its request.
    ///
    /// It is stored negated, since the log has no report for it. The session may have been deleted meanwhile, or its end
    /// user erased, or its tenant.
    pub async fn add_unreported_usage(
        &self,
        session: SessionRef,
        session_id: &str,
        row: &UsageRow,
    ) -> Result<()> {
        let query = sqlx::query(include_str!("unreported.sql"))
            .bind(session.tenant.0)
            .bind(session.uuid)
            .bind(session_id);
        let query = query.bind(to_sql(row.seq)).bind(&row.model).bind(&row.end_user).bind(&row.agent);
        let [input_tokens, _, _, output_tokens, _] = row.tokens();

        let query = query.bind(input_tokens).bind(output_tokens).bind(row.usage.cost_usd);
        query.bind(name_sha256(session.tenant, &row.end_user)).execute(&self.pool).await?;
        Ok(())
    }

    /// Drops what the tenant itself reported in a session that is to be made anew.
    pub async fn withdraw_usage(&self, session: SessionRef) -> Result<()> {
        withdraw(&mut *self.pool.acquire().await?, session, u64::MAX).await
    }
}

/// The usage with these tokens, in the order of their columns.
pub(crate) fn usage(tokens: [i64; 5], cost_usd: Option<f64>, cost_estimated: bool) -> Usage {
    let [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens] =
        tokens.map(|count| count as u64);
    Usage {
        input_tokens,
        cache_read_tokens,
        cache_write_tokens,
        output_tokens,
        reasoning_tokens,
        cost_usd,
        cost_estimated,
    }
}

/// Binds an array for each of these columns: `seq`, `time_us`, `model`, `cost_usd`, the five of tokens, `cost_estimated`,
/// `response_id`, `end_user`, `agent`, `metered` and `request_count`.
pub(crate) fn bind_rows<'query, T>(
    query: QueryScalar<'query, Postgres, T, PgArguments>,
    rows: &[&'query UsageRow],
) -> QueryScalar<'query, Postgres, T, PgArguments> {
    let query = query
        .bind(column(rows, |row| to_sql(row.seq)))
        .bind(column(rows, |row| row.time_us))
        .bind(column(rows, |row| row.model.as_str()))
        .bind(column(rows, |row| row.usage.cost_usd));

    (0..5)
        .fold(query, |query, bucket| query.bind(column(rows, |row| row.tokens()[bucket])))
        .bind(column(rows, |row| row.usage.cost_estimated))
        .bind(column(rows, |row| Some(row.response_id.as_str()).filter(|id| !id.is_empty())))
        .bind(column(rows, |row| row.end_user.as_str()))
        .bind(column(rows, |row| row.agent.as_str()))
        .bind(column(rows, |row| row.is_metered))
        .bind(column(rows, |row| i64::from(row.request_count)))
}

pub(crate) async fn write_usage(
    connection: &mut Connection,
    session: SessionRef,
    projection: &Projection,
) -> Result<()> {
    if projection.disowns_usage {
        withdraw(connection, session, projection.summary.head_seq).await?;
    }
    if projection.usage.is_empty() {
        return Ok(());
    }

    let query = sqlx::query_scalar::<_, i64>(include_str!("write.sql"))
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(&projection.summary.session_id)
        .bind(projection.is_recreated);
    bind_rows(query, &Vec::from_iter(&projection.usage)).fetch_optional(connection).await?;
    Ok(())
}

pub(crate) async fn withdraw(
    connection: &mut Connection,
    session: SessionRef,
    through_seq: u64,
) -> Result<()> {
    sqlx::query(
        "DELETE FROM usage_reports WHERE tenant_id = $1 AND session_uuid = $2 AND seq <= $3 AND NOT metered",
    )
    .bind(session.tenant.0)
    .bind(session.uuid)
    .bind(to_sql(through_seq))
    .execute(connection)
    .await?;
    Ok(())
}
