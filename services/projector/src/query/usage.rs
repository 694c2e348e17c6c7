//! A tenant's usage and cost.

use turnlog_core::{Fault, Reason, check_optional_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{ListUsageRequest, ListUsageResponse, UsageDimension, UsageSum};
use turnlog_quotas::Work;
use turnlog_store::UsageKey;

use super::sessions::{check_filter, check_range};
use super::{day_name, page_size};
use crate::Projector;

impl Projector {
    pub(crate) async fn usage(
        &self,
        work: &Work,
        request: &ListUsageRequest,
    ) -> Result<ListUsageResponse, Fault> {
        check(request)?;
        let question = ListUsageRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("usage", &question);
        let beyond = tokens.read(&request.page_token)?;

        let session_uuid = self.narrow_to(work, &request.session_id).await?;
        let max_rows = page_size(request.page_size);
        let page = self
            .host
            .store
            .sum_usage(work.tenant(), session_uuid, request, beyond.as_ref(), max_rows)
            .await?;
        let next_page_token = tokens.after(page.last_before_more().map(|(key, _)| key.clone()));

        let is_by_day = request.group_by().any(|dimension| dimension == UsageDimension::Day);
        let name_day = |(key, sum): (UsageKey, UsageSum)| match is_by_day {
            true => UsageSum { day: day_name(key.day), ..sum },
            false => sum,
        };
        Ok(ListUsageResponse { sums: page.rows.into_iter().map(name_day).collect(), next_page_token })
    }
}

fn check(request: &ListUsageRequest) -> Result<(), Fault> {
    let known = request.group_by().filter(|dimension| *dimension != UsageDimension::Unspecified);
    if known.count() < request.group_by.len() {
        return Err(
            Reason::InvalidRequest.because("group_by takes day, model, session, end user, agent and label")
        );
    }

    check_optional_id("model", &request.model)?;
    check_range("spent", request.spent)?;
    request.filter.iter().try_for_each(check_filter)
}
