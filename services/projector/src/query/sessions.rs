//! A tenant's sessions.

use turnlog_access::Reader;
use turnlog_core::{Fault, Reason, SessionKey, TenantId, limits};
use turnlog_host::PageTokens;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{
    ListSessionsRequest, ListSessionsResponse, Session, SessionFilter, SessionOrder, SessionStatus, TimeRange,
};
use turnlog_quotas::Work;
use uuid::Uuid;

use super::{PAGE_BYTES, known, page_size, trim_to_fit};
use crate::Projector;

impl Projector {
    pub(crate) async fn session(&self, reader: &Reader, at_seq: u64) -> Result<Session, Fault> {
        if at_seq == 0
            && let Some(projected) = self.current(&reader.caller.work, &reader.key).await?
        {
            return Ok(projected.history.session());
        }
        self.past_session(reader, at_seq).await
    }

    /// The one session that a query names, if it names any, with its read models brought up to date.
    pub(super) async fn narrow_to(&self, work: &Work, session_id: &str) -> Result<Option<Uuid>, Fault> {
        if session_id.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.freshen(work, &SessionKey::new(work.tenant(), session_id)?).await?.uuid))
    }

    pub(crate) async fn sessions(
        &self,
        tenant: TenantId,
        request: &ListSessionsRequest,
    ) -> Result<ListSessionsResponse, Fault> {
        let filter = request.filter.clone().unwrap_or_default();
        check_filter(&filter)?;

        let order: SessionOrder = known("order_by", request.order_by)?;
        let list = if order == SessionOrder::Updated { "sessions by activity" } else { "sessions" };
        let tokens = PageTokens::new(list, &filter);
        let beyond = tokens.read(&request.page_token)?;
        let page_size = page_size(request.page_size);

        let rows =
            self.host.store.list_sessions(tenant, &filter, order, beyond, page_size + 1, PAGE_BYTES).await?;
        let (positions, mut sessions): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        sessions.truncate(page_size);
        trim_to_fit(&mut sessions);

        let last = positions[..sessions.len()].last().filter(|_| positions.len() > sessions.len());
        Ok(ListSessionsResponse { sessions, next_page_token: tokens.after(last.copied()) })
    }
}

pub(super) fn check_filter(filter: &SessionFilter) -> Result<(), Fault> {
    known::<SessionStatus>("status", filter.status)?;
    limits::LABELS.check("the number of labels", filter.labels.len())?;
    check_range("created", filter.created).and(check_range("updated", filter.updated))
}

pub(super) fn check_range(field: &str, range: Option<TimeRange>) -> Result<(), Fault> {
    match range {
        Some(TimeRange { start_time: Some(start), end_time: Some(end) })
            if to_micros(end) < to_micros(start) =>
        {
            Err(Reason::InvalidRequest.because(format!("the time range `{field}` ends before it starts")))
        }
        _ => Ok(()),
    }
}
