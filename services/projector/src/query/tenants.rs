//! The operator's view of usage across tenants.

use turnlog_core::Fault;
use turnlog_host::PageTokens;
use turnlog_proto::v1::{ListTenantUsageRequest, ListTenantUsageResponse};

use super::page_size;
use super::sessions::check_range;
use crate::Projector;

impl Projector {
    pub(crate) async fn tenant_usage(
        &self,
        request: &ListTenantUsageRequest,
    ) -> Result<ListTenantUsageResponse, Fault> {
        let spent = request.spent.unwrap_or_default();
        check_range("spent", request.spent)?;

        let tokens = PageTokens::<String>::new("usage of tenants", &spent);
        let after_name = tokens.read(&request.page_token)?.unwrap_or_default();
        let page =
            self.host.store.sum_usage_by_tenant(spent, &after_name, page_size(request.page_size)).await?;

        let next_page_token = tokens.after(page.last_before_more().map(|last| last.tenant.clone()));
        Ok(ListTenantUsageResponse { sums: page.rows, next_page_token })
    }
}
