//! Tenants' quotas, and the counts that the replicas share to enforce them.

mod places;
mod rates;
mod sizes;

use sqlx::PgExecutor;
use turnlog_core::TenantId;
use turnlog_core::quota::Quota;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{QuotaReport, Quotas};
use uuid::Uuid;

use crate::{Result, Store, to_sql};

/// What a replica needs to know of a tenant to enforce its quotas.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    /// The limits that apply. None is zero.
    pub limits: Quotas,
    /// The last measure of its logs and blobs, and all that replicas have let in since.
    pub stored_bytes: u64,
    /// That measure is more than an hour old, or there is none.
    pub is_measure_old: bool,
}

impl Store {
    /// Changes the limits that are given, forgives any debt, and lets the stored bytes be measured at once.
    pub async fn set_quotas(&self, tenant: TenantId, limits: &Quotas) -> Result<()> {
        write_quotas(&self.pool, tenant, limits).await
    }

    /// The standing of those of these tenants that have ever had quotas.
    pub async fn standings(&self, tenants: &[TenantId]) -> Result<Vec<(TenantId, Standing)>> {
        let rows: Vec<(Uuid, Vec<Option<i64>>, i64, bool)> = sqlx::query_as(
            "SELECT tenant_id,
                    ARRAY[
                        nullif(events_per_second, 0), nullif(bytes_per_second, 0), nullif(stored_bytes, 0),
                        nullif(open_streams, 0), nullif(concurrent_runs, 0)
                    ],
                    coalesce(measured_bytes + added_bytes - counted_bytes, 0),
                    coalesce(measure_time_us, 0) < now_us() - 3600000000
             FROM quotas LEFT JOIN stored_sizes USING (tenant_id)
             WHERE tenant_id = ANY($1)",
        )
        .bind(tenants.iter().map(|tenant| tenant.0).collect::<Vec<_>>())
        .fetch_all(&self.pool)
        .await?;

        let standing = |(tenant_id, limits, stored_bytes, is_measure_old): (_, Vec<_>, i64, _)| {
            let (limits, stored_bytes) = (amounts(&limits), stored_bytes.max(0).cast_unsigned());
            (TenantId(tenant_id), Standing { limits, stored_bytes, is_measure_old })
        };
        Ok(rows.into_iter().map(standing).collect())
    }

    /// A tenant's limits and use. Its stored bytes are measured first, unless that was done a moment ago.
    pub async fn quota_report(&self, tenant: TenantId) -> Result<QuotaReport> {
        self.measure_stored_bytes(tenant).await?;
        let limits = self.standings(&[tenant]).await?.pop().unwrap_or((tenant, Standing::default())).1.limits;

        let (used, measure_time_us): (Vec<Option<i64>>, Option<i64>) = sqlx::query_as(
            "WITH rates AS (
                 SELECT quota, (faded(recent, now_us() - draw_time_us) / 10)::bigint AS rate
                 FROM rate_buckets WHERE tenant_id = $1
             )
             SELECT ARRAY[
                        coalesce((SELECT rate FROM rates WHERE quota = 'events_per_second'), 0),
                        coalesce((SELECT rate FROM rates WHERE quota = 'bytes_per_second'), 0),
                        measured_bytes + added_bytes - counted_bytes,
                        (SELECT coalesce(sum(stream_count), 0)::bigint FROM stream_counts
                         WHERE tenant_id = $1 AND expire_time_us > now_us()),
                        (SELECT count(*) FROM runs WHERE tenant_id = $1 AND deadline_us IS NOT NULL)
                    ],
                    nullif(measure_time_us, 0)
             FROM (SELECT) AS one LEFT JOIN stored_sizes ON tenant_id = $1",
        )
        .bind(tenant.0)
        .fetch_one(&self.pool)
        .await?;

        let mut used = amounts(&used);
        for quota in [Quota::EventsPerSecond, Quota::BytesPerSecond, Quota::OpenStreams] {
            if quota.of(&limits).is_none() {
                quota.set(&mut used, None);
            }
        }
        Ok(QuotaReport {
            limits: Some(limits),
            used: Some(used),
            measure_time: measure_time_us.map(from_micros),
        })
    }
}

/// Reads an array that is in the order of [`Quota::ALL`].
fn amounts(array: &[Option<i64>]) -> Quotas {
    let mut amounts = Quotas::default();
    for (quota, amount) in Quota::ALL.iter().zip(array) {
        quota.set(&mut amounts, amount.map(|amount| amount.max(0).cast_unsigned()));
    }
    amounts
}

pub(crate) async fn write_quotas(
    database: impl PgExecutor<'_>,
    tenant: TenantId,
    limits: &Quotas,
) -> Result<()> {
    let query = sqlx::query(
        "WITH forgiven AS (DELETE FROM rate_buckets WHERE tenant_id = $1),
         woken AS (UPDATE stored_sizes SET rest_until_us = 0 WHERE tenant_id = $1)
         INSERT INTO quotas (
             tenant_id, events_per_second, bytes_per_second, stored_bytes, open_streams, concurrent_runs
         )
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (tenant_id) DO UPDATE SET
             events_per_second = coalesce($2, quotas.events_per_second),
             bytes_per_second = coalesce($3, quotas.bytes_per_second),
             stored_bytes = coalesce($4, quotas.stored_bytes),
             open_streams = coalesce($5, quotas.open_streams),
             concurrent_runs = coalesce($6, quotas.concurrent_runs)",
    );

    let amounts = Quota::ALL.iter().map(|quota| quota.of(limits).map(to_sql));
    amounts.fold(query.bind(tenant.0), |query, amount| query.bind(amount)).execute(database).await?;
    Ok(())
}
