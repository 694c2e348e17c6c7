//! The operator's view of usage across tenants.

use turnlog_core::{Fault, check_id};
use turnlog_proto::v1::{ListTenantUsageRequest, ListTenantUsageResponse, TimeRange};

use super::sessions::check_range;
use super::{bound_kind, page_size};
use crate::{Projector, cursor};

impl Projector {
    pub(crate) async fn tenant_usage(
        &self,
        request: &ListTenantUsageRequest,
    ) -> Result<ListTenantUsageResponse, Fault> {
        let spent = TimeRange { start_time: request.start_time, end_time: request.end_time };
        check_range("start_time to end_time", Some(spent))?;

        let kind = bound_kind("tenants", &spent);
        let parse = |name: &str| check_id("name", name).ok().map(|()| name.to_owned());
        let after_name = cursor::decode_with(&kind, &request.page_token, parse)?.unwrap_or_default();
        let page =
            self.host.store.sum_usage_by_tenant(spent, &after_name, page_size(request.page_size)).await?;

        let last = page.rows.last().filter(|_| page.has_more);
        let next_page_token = last.map(|last| cursor::encode_text(&kind, &last.tenant)).unwrap_or_default();
        Ok(ListTenantUsageResponse { sums: page.rows, next_page_token })
    }
}
