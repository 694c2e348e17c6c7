//! Usage across tenants, for the operator.

use turnlog_core::TenantId;
use turnlog_proto::v1::{ListUsageRequest, TenantUsage, TimeRange};

use crate::{Page, Result, Store};

impl Store {
    /// A page of tenants, by name, each with the sum of what it spent in this time.
    pub async fn sum_usage_by_tenant(
        &self,
        spent: TimeRange,
        after_name: &str,
        max_rows: usize,
    ) -> Result<Page<TenantUsage>> {
        let tenants = self.list_tenants(after_name, max_rows).await?;
        let request = ListUsageRequest { spent: Some(spent), ..ListUsageRequest::default() };

        // Each is the sum that the tenant itself is given, and no query spans tenants.
        let mut rows = Vec::new();
        for tenant in tenants.rows {
            let Ok(tenant_id) = tenant.tenant_id.parse().map(TenantId) else { continue };
            let sum = self.sum_usage(tenant_id, None, &request, None, 1).await?.rows.pop();
            let sum = sum.map(|(_, sum)| sum).unwrap_or_default();

            rows.push(TenantUsage {
                tenant: tenant.name,
                usage: Some(sum.usage.unwrap_or_default()),
                report_count: sum.report_count,
                unpriced_count: sum.unpriced_count,
            });
        }
        Ok(Page { rows, has_more: tenants.has_more })
    }
}
