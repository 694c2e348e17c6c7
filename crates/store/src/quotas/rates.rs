//! The buckets that all replicas draw a tenant's rates from.

use std::time::Duration;

use turnlog_core::TenantId;
use turnlog_core::quota::Quota;

use crate::{Result, Store};

impl Store {
    /// Draws `amount` from a bucket that holds one second's worth, or else tells how long it will stay empty.
    ///
    /// A bucket that holds anything gives any amount, and goes into debt. So no write is too large to pass.
    pub async fn draw(
        &self,
        tenant: TenantId,
        quota: Quota,
        per_second: u64,
        amount: u64,
    ) -> Result<Option<Duration>> {
        let refill_us = (amount as f64 / per_second as f64 * 1e6) as i64;

        let wait_us: Option<i64> = sqlx::query_scalar(
            "WITH drawn AS (
                 INSERT INTO rate_buckets AS bucket (tenant_id, quota, full_time_us, draw_time_us, recent)
                 VALUES ($1, $2, now_us() + $3, now_us(), $4)
                 ON CONFLICT (tenant_id, quota) DO UPDATE SET
                     full_time_us = greatest(bucket.full_time_us, now_us()) + $3,
                     draw_time_us = now_us(),
                     recent = faded(bucket.recent, now_us() - bucket.draw_time_us) + $4
                 WHERE bucket.full_time_us < now_us() + 1000000
                 RETURNING 1
             )
             SELECT greatest(0, (
                 SELECT full_time_us - 1000000 - now_us() FROM rate_buckets WHERE tenant_id = $1 AND quota = $2
             ))
             WHERE NOT EXISTS (SELECT FROM drawn)",
        )
        .bind(tenant.0)
        .bind(quota.name())
        .bind(refill_us)
        .bind(amount as f64)
        .fetch_optional(&self.pool)
        .await?;

        Ok(wait_us.map(|wait_us| Duration::from_micros(wait_us.cast_unsigned())))
    }
}
