//! Setting a tenant's quotas. The journal enforces them.

use turnlog_access::Caller;
use turnlog_core::Fault;
use turnlog_proto::v1::{QuotaReport, SetQuotasRequest};

use crate::Ingest;

impl Ingest {
    pub(crate) async fn change_quotas(
        &self,
        caller: &Caller,
        request: &SetQuotasRequest,
    ) -> Result<QuotaReport, Fault> {
        let tenant = self.named_tenant(caller, &request.tenant).await?;
        self.host.store.set_quotas(tenant, &request.limits.unwrap_or_default()).await?;

        // The report measures what is stored, which a new limit on that must start from.
        let report = self.host.store.quota_report(tenant).await?;
        self.journal.quotas().reload(tenant).await?;
        Ok(report)
    }
}
