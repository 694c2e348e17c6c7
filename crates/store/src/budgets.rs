//! A tenant's budgets, and what has been spent against them.

use std::ops::Range;

use prost::Message;
use turnlog_core::TenantId;
use turnlog_proto::v1::{Budget, Usage};

use crate::page::decode_all;
use crate::{Page, Result, Store};

const OF_TENANT: &str = "";
const OF_EACH_END_USER: &str = "*";

/// A budget's place among its tenant's.
#[derive(Clone, Debug, Default)]
pub struct BudgetPosition {
    /// Whom it covers.
    pub holder: String,
    /// Its period.
    pub period: i32,
}

impl BudgetPosition {
    /// The place of this budget.
    pub fn of(budget: &Budget) -> BudgetPosition {
        let holder = match budget {
            Budget { each_end_user: true, .. } => OF_EACH_END_USER.to_owned(),
            Budget { end_user, .. } if end_user.is_empty() => OF_TENANT.to_owned(),
            Budget { end_user, .. } => holder(end_user),
        };
        BudgetPosition { holder, period: budget.period }
    }
}

/// What has been spent in some time.
#[derive(Clone, Debug, Default)]
pub struct Spent {
    /// The tokens and their cost.
    pub usage: Usage,
    /// The models that the agent-runner has asked at no known price.
    pub unpriced_models: Vec<String>,
}

impl Store {
    /// Replaces a budget, and says whether there was one. One with no limit is removed.
    pub async fn set_budget(&self, tenant: TenantId, budget: &Budget) -> Result<bool> {
        let BudgetPosition { holder, period } = BudgetPosition::of(budget);
        let keyed = |statement| sqlx::query_scalar(statement).bind(tenant.0).bind(&holder).bind(period);

        let query = if budget.max_cost_usd.is_none() && budget.max_tokens.is_none() {
            keyed("DELETE FROM budgets WHERE (tenant_id, holder, period) = ($1, $2, $3) RETURNING true")
        } else {
            // The subquery sees the table as it was before the statement.
            let put = "
                INSERT INTO budgets (tenant_id, holder, period, budget) VALUES ($1, $2, $3, $4)
                ON CONFLICT (tenant_id, holder, period) DO UPDATE SET budget = $4
                RETURNING EXISTS (SELECT FROM budgets WHERE (tenant_id, holder, period) = ($1, $2, $3))";
            keyed(put).bind(budget.encode_to_vec())
        };
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or(false))
    }

    /// A page of the tenant's budgets.
    pub async fn list_budgets(
        &self,
        tenant: TenantId,
        beyond: &BudgetPosition,
        max_rows: usize,
    ) -> Result<Page<Budget>> {
        let query = sqlx::query_scalar(
            "SELECT budget FROM budgets
             WHERE tenant_id = $1 AND (holder, period) > ($2, $3)
             ORDER BY holder, period
             LIMIT $4 + 1",
        );
        let query = query.bind(tenant.0).bind(&beyond.holder).bind(beyond.period).bind(max_rows as i64);
        let budgets = decode_all(query.fetch_all(&self.pool).await?)?;
        Ok(Page::first(max_rows, budgets.into_iter()))
    }

    /// The budgets that hold for an end user, or for nobody if that is empty. A default is given as their own.
    pub async fn budgets_for(&self, tenant: TenantId, end_user: &str) -> Result<Vec<Budget>> {
        let mut holders = vec![OF_TENANT.to_owned()];
        if !end_user.is_empty() {
            holders.extend([OF_EACH_END_USER.to_owned(), holder(end_user)]);
        }

        // The end user's own sorts after the default, and so takes its place.
        let query = sqlx::query_scalar(
            "SELECT DISTINCT ON (holder = '', period) budget
             FROM budgets
             WHERE tenant_id = $1 AND holder = ANY($2)
             ORDER BY holder = '', period, holder DESC",
        );
        let mut budgets: Vec<Budget> =
            decode_all(query.bind(tenant.0).bind(holders).fetch_all(&self.pool).await?)?;

        for budget in budgets.iter_mut().filter(|budget| budget.each_end_user) {
            (budget.each_end_user, budget.end_user) = (false, end_user.to_owned());
        }
        Ok(budgets)
    }

    /// What an end user has spent within these times, or with none, the whole tenant.
    pub async fn spent(&self, tenant: TenantId, end_user: &str, times_us: Range<i64>) -> Result<Spent> {
        let query = sqlx::query_as(
            "SELECT ARRAY(
                        SELECT least(coalesce(tokens, 0), 9223372036854775807)::bigint
                        FROM unnest(ARRAY[input, cache_read, cache_write, output, reasoning]) AS tokens
                    ),
                    least(coalesce(cost, 0), 1e308)::double precision, coalesce(is_estimated, false), coalesce(unpriced, '{}')
             FROM (
                 SELECT sum(input_tokens) AS input, sum(cache_read_tokens) AS cache_read,
                        sum(cache_write_tokens) AS cache_write, sum(output_tokens) AS output,
                        sum(reasoning_tokens) AS reasoning, sum(cost_usd) AS cost, bool_or(cost_estimated) AS is_estimated,
                        array_agg(DISTINCT model) FILTER (WHERE metered AND cost_usd IS NULL) AS unpriced
                 FROM counted_usage
                 WHERE tenant_id = $1 AND ($2 = '' OR end_user = $2) AND time_us >= $3 AND time_us < $4
             ) AS sums",
        );
        // Planned for its own arguments each time, since an end user's reports have an index of their own.
        let query =
            query.persistent(false).bind(tenant.0).bind(end_user).bind(times_us.start).bind(times_us.end);
        let (tokens, cost_usd, cost_estimated, unpriced_models) = query.fetch_one(&self.pool).await?;

        Ok(Spent { usage: crate::ledger::usage(tokens, Some(cost_usd), cost_estimated), unpriced_models })
    }
}

pub(crate) fn holder(end_user: &str) -> String {
    format!("={end_user}")
}
