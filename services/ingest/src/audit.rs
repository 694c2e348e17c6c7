//! Listing the audit log, which the guard writes.

use turnlog_access::Caller;
use turnlog_core::Fault;
use turnlog_host::PageTokens;
use turnlog_proto::v1::{ListAuditEntriesRequest, ListAuditEntriesResponse};
use turnlog_store::page_size;

use crate::Ingest;

impl Ingest {
    pub(crate) async fn audit_entries(
        &self,
        caller: &Caller,
        request: &ListAuditEntriesRequest,
    ) -> Result<ListAuditEntriesResponse, Fault> {
        let tokens = PageTokens::new("audit entries", &());
        let before = tokens.read(&request.page_token)?;

        // Only the operator can be outside any tenant, and is then given the entries of all.
        let tenant = caller.tenant().ok();
        let page = self.host.store.list_audit_entries(tenant, before, page_size(request.page_size)).await?;

        let next_page_token = tokens.after(page.last_before_more().map(|(position, _)| *position));
        let entries = page.rows.into_iter().map(|(_, entry)| entry).collect();
        Ok(ListAuditEntriesResponse { entries, next_page_token })
    }
}
