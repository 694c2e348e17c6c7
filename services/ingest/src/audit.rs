//! Listing the audit log, which the guard writes.

use turnlog_core::Fault;
use turnlog_host::Caller;
use turnlog_proto::v1::{ListAuditEntriesRequest, ListAuditEntriesResponse};
use turnlog_store::{AuditPosition, page_size};

use crate::Ingest;
use crate::pages::List;

const ENTRIES: List = List("entries");

impl Ingest {
    pub(crate) async fn audit_entries(
        &self,
        caller: &Caller,
        request: &ListAuditEntriesRequest,
    ) -> Result<ListAuditEntriesResponse, Fault> {
        let before = match ENTRIES.place(&request.page_token)? {
            "" => None,
            place => Some(parse(place).ok_or_else(|| ENTRIES.foreign_token())?),
        };

        // Only the operator can be outside any tenant, and is then given the entries of all.
        let tenant = caller.tenant().ok();
        let page = self.host.store.list_audit_entries(tenant, before, page_size(request.page_size)).await?;

        let next_page_token =
            ENTRIES.next_token(&page, |(last, _)| format!("{}.{}", last.time_us, last.entry_id));
        let entries = page.rows.into_iter().map(|(_, entry)| entry).collect();
        Ok(ListAuditEntriesResponse { entries, next_page_token })
    }
}

fn parse(place: &str) -> Option<AuditPosition> {
    let (time_us, entry_id) = place.split_once('.')?;
    Some(AuditPosition { time_us: time_us.parse().ok()?, entry_id: entry_id.parse().ok()? })
}
