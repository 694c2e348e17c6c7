//! Summing a tenant's usage.

use turnlog_core::TenantId;
use turnlog_proto::v1::{ListUsageRequest, SessionFilter, UsageDimension, UsageSum};
use uuid::Uuid;

use crate::read_models::facets::{bounds_us, facets, label};
use crate::{Page, Result, Store};

/// What a sum is of, which is also its place among the sums. A dimension that was not asked for is blank.
#[derive(Clone, Debug, Default)]
pub struct UsageKey {
    /// The day in UTC, counted from 1970.
    pub day: i64,
    /// The model.
    pub model: String,
    /// The session.
    pub session_id: String,
    /// The end user.
    pub end_user: String,
    /// The agent.
    pub agent: String,
    /// Stands for the label.
    pub label_key: String,
}

type SumRow =
    (i64, String, String, String, String, String, Vec<u8>, [i64; 5], Option<f64>, bool, i64, i64, i64);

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
        let [spent_us, created_us, updated_us] =
            [request.spent, filter.created, filter.updated].map(bounds_us);
        let SessionFilter { agent, end_user, .. } = filter.clone();
        let meets_deleted = filter == SessionFilter { agent, end_user, ..SessionFilter::default() };

        let rows: Vec<SumRow> = sqlx::query_as(include_str!("sums.sql"))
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
            .bind(updated_us.0)
            .bind(updated_us.1)
            .bind(filter == SessionFilter::default())
            .bind(meets_deleted)
            .bind(&filter.agent)
            .bind(&filter.end_user)
            .bind(is_by(UsageDimension::EndUser))
            .bind(is_by(UsageDimension::Agent))
            .bind(is_by(UsageDimension::Label))
            .bind(if request.label_name.is_empty() { Vec::new() } else { label(&request.label_name, "") })
            .bind(beyond.map(|key| &key.end_user))
            .bind(beyond.map(|key| &key.agent))
            .bind(beyond.map(|key| &key.label_key))
            .fetch_all(&self.pool)
            .await?;

        Ok(Page::first(max_rows, rows.into_iter().map(keyed_sum)))
    }
}

fn keyed_sum(row: SumRow) -> (UsageKey, UsageSum) {
    let (
        day,
        model,
        session_id,
        end_user,
        agent,
        label_key,
        label,
        tokens,
        cost_usd,
        cost_estimated,
        reports,
        unpriced,
        requests,
    ) = row;
    let sum = UsageSum {
        day: String::new(),
        model: model.clone(),
        session_id: session_id.clone(),
        usage: Some(super::usage(tokens, cost_usd, cost_estimated)),
        report_count: reports as u64,
        unpriced_count: unpriced as u64,
        end_user: end_user.clone(),
        agent: agent.clone(),
        label: String::from_utf8_lossy(&label).into_owned(),
        request_count: requests as u64,
    };
    (UsageKey { day, model, session_id, end_user, agent, label_key }, sum)
}
