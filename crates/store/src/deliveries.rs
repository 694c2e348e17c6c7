//! The queue of each webhook. A delivery that is being tried is due again later, so a crash only delays it.

use std::time::Duration;

use turnlog_core::TenantId;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{Delivery, DeliveryStatus};
use uuid::Uuid;

use crate::changes::ChangeRow;
use crate::{Page, Result, Store, to_sql};

/// Names one webhook's queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WebhookKey {
    /// The tenant.
    pub tenant: TenantId,
    /// The webhook.
    pub webhook_id: String,
}

impl WebhookKey {
    /// The position in the feed of the change that a delivery of this webhook has.
    pub fn position_of(&self, delivery_id: &str) -> Option<u64> {
        delivery_id.strip_prefix(&self.webhook_id)?.strip_prefix('_')?.parse().ok()
    }
}

#[derive(sqlx::FromRow)]
struct DeliveryRow {
    #[sqlx(flatten)]
    change: ChangeRow,
    webhook_id: String,
    status: i32,
    attempt_count: i32,
    outcome: String,
    due_time_us: i64,
}

impl From<DeliveryRow> for Delivery {
    fn from(row: DeliveryRow) -> Delivery {
        Delivery {
            delivery_id: format!("{}_{}", row.webhook_id, row.change.position),
            change: Some(row.change.into()),
            status: row.status,
            attempt_count: row.attempt_count as u32,
            outcome: row.outcome,
            due_time: (row.status == i32::from(DeliveryStatus::Pending))
                .then(|| from_micros(row.due_time_us)),
        }
    }
}

/// Binds a queue's key as the first two parameters.
macro_rules! keyed {
    ($query:expr, $key:expr) => {
        $query.bind($key.tenant.0).bind(&$key.webhook_id)
    };
}

impl Store {
    /// The webhooks of any tenant that have a delivery due. Those of a suspended tenant wait.
    pub async fn due_webhooks(&self) -> Result<Vec<WebhookKey>> {
        let query = sqlx::query_as(
            "SELECT tenant_id, webhook_id FROM webhooks JOIN tenants USING (tenant_id)
             WHERE suspend_time_us IS NULL AND (
                 SELECT min(due_time_us) FROM deliveries
                 WHERE (tenant_id, webhook_id) = (webhooks.tenant_id, webhooks.webhook_id) AND status = 1
             ) <= (SELECT now_us())",
        );
        let rows: Vec<(Uuid, String)> = query.fetch_all(&self.pool).await?;
        Ok(rows
            .into_iter()
            .map(|(tenant_id, webhook_id)| WebhookKey { tenant: TenantId(tenant_id), webhook_id })
            .collect())
    }

    /// Begins an attempt at some due deliveries, which nobody else then tries for `period`.
    pub async fn claim_deliveries(
        &self,
        key: &WebhookKey,
        period: Duration,
        max_rows: usize,
    ) -> Result<Vec<Delivery>> {
        let query = sqlx::query_as::<_, DeliveryRow>(
            "WITH claimed AS (
                 UPDATE deliveries SET due_time_us = now_us() + $3, attempt_count = attempt_count + 1
                 WHERE ctid = ANY (array(
                     SELECT ctid FROM deliveries
                     WHERE tenant_id = $1 AND webhook_id = $2 AND status = 1 AND due_time_us <= (SELECT now_us())
                       AND (SELECT suspend_time_us IS NULL FROM tenants WHERE tenant_id = $1)
                     ORDER BY due_time_us
                     LIMIT $4
                     FOR UPDATE SKIP LOCKED
                 ))
                 RETURNING *
             )
             SELECT * FROM claimed JOIN changes USING (tenant_id, position) ORDER BY position",
        );
        let query = keyed!(query, key).bind(period.as_micros() as i64).bind(max_rows as i64);
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(Delivery::from).collect())
    }

    /// Stores a claimed delivery's status and outcome, unless it has been queued or claimed again meanwhile.
    pub async fn finish_attempt(
        &self,
        key: &WebhookKey,
        delivery: &Delivery,
        retry_delay: Duration,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE deliveries SET status = $5, outcome = $6, due_time_us = now_us() + $7
             WHERE (tenant_id, webhook_id, position, attempt_count) = ($1, $2, $3, $4)",
        );
        let query = keyed!(query, key).bind(key.position_of(&delivery.delivery_id).map(to_sql));
        let query = query.bind(delivery.attempt_count as i32).bind(delivery.status).bind(&delivery.outcome);
        query.bind(retry_delay.as_micros() as i64).execute(&self.pool).await?;
        Ok(())
    }

    /// A page of deliveries, newest first. A status of zero means any.
    pub async fn list_deliveries(
        &self,
        key: &WebhookKey,
        status: i32,
        before: Option<u64>,
        max_rows: usize,
    ) -> Result<Page<Delivery>> {
        let query = sqlx::query_as::<_, DeliveryRow>(
            "SELECT * FROM deliveries JOIN changes USING (tenant_id, position)
             WHERE tenant_id = $1 AND webhook_id = $2 AND position < $3 AND $4 IN (0, status)
             ORDER BY position DESC
             LIMIT $5 + 1",
        );
        let query =
            keyed!(query, key).bind(before.map_or(i64::MAX, to_sql)).bind(status).bind(max_rows as i64);
        Ok(Page::first(max_rows, query.fetch_all(&self.pool).await?.into_iter().map(Delivery::from)))
    }

    /// Queues the delivery at a position anew, or else all that have not been delivered. Tells how many there were.
    pub async fn redeliver(&self, key: &WebhookKey, position: Option<u64>) -> Result<u64> {
        let query = sqlx::query(
            "UPDATE deliveries SET status = 1, attempt_count = 0, due_time_us = now_us()
             WHERE tenant_id = $1 AND webhook_id = $2 AND (position = $3 OR ($3 IS NULL AND status <> $4))",
        );
        let query = keyed!(query.persistent(false), key).bind(position.map(to_sql));
        Ok(query.bind(i32::from(DeliveryStatus::Delivered)).execute(&self.pool).await?.rows_affected())
    }
}
