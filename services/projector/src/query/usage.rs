//! A tenant's usage and cost.

use jiff::Span;
use jiff::civil::date;
use turnlog_core::{Fault, Reason, TenantId, check_optional_id};
use turnlog_proto::v1::{ListUsageRequest, ListUsageResponse, UsageDimension, UsageSum};
use turnlog_store::UsageKey;

use super::sessions::{check_filter, check_range};
use super::{bound_kind, page_size};
use crate::{Projector, cursor};

impl Projector {
    pub(crate) async fn usage(
        &self,
        tenant: TenantId,
        request: &ListUsageRequest,
    ) -> Result<ListUsageResponse, Fault> {
        check(request)?;
        let question = ListUsageRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let kind = bound_kind("usage", &question);
        let beyond = cursor::decode_with(&kind, &request.page_token, parse_key)?;

        let session_uuid = self.narrow_to(tenant, &request.session_id).await?;
        let page_size = page_size(request.page_size);
        let mut rows =
            self.host.store.sum_usage(tenant, session_uuid, request, beyond.as_ref(), page_size + 1).await?;

        let has_more = rows.len() > page_size;
        rows.truncate(page_size);
        let token =
            rows.last().filter(|_| has_more).map(|(key, _)| cursor::encode_text(&kind, &print_key(key)));

        let is_by_day = request.group_by().any(|dimension| dimension == UsageDimension::Day);
        let name_day = |(key, sum): (UsageKey, UsageSum)| match is_by_day {
            true => UsageSum {
                day: date(1970, 1, 1).saturating_add(Span::new().days(key.day)).to_string(),
                ..sum
            },
            false => sum,
        };
        Ok(ListUsageResponse {
            sums: rows.into_iter().map(name_day).collect(),
            next_page_token: token.unwrap_or_default(),
        })
    }
}

fn check(request: &ListUsageRequest) -> Result<(), Fault> {
    let known = request.group_by().filter(|dimension| *dimension != UsageDimension::Unspecified);
    if known.count() < request.group_by.len() {
        return Err(Reason::InvalidRequest.because("group_by takes day, model and session"));
    }

    check_optional_id("model", &request.model)?;
    check_range("spent", request.spent)?;
    request.filter.iter().try_for_each(check_filter)
}

/// Neither name can hold a line break.
fn print_key(key: &UsageKey) -> String {
    format!("{}\n{}\n{}", key.day, key.model, key.session_id)
}

fn parse_key(text: &str) -> Option<UsageKey> {
    let mut lines = text.split('\n').filter(|line| check_optional_id("a name", line).is_ok());
    Some(UsageKey {
        day: lines.next()?.parse().ok()?,
        model: lines.next()?.into(),
        session_id: lines.next()?.into(),
    })
}
