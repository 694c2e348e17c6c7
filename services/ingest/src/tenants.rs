//! What the operator does to tenants.

use futures::{StreamExt, stream};
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, SessionKey, TenantId, check_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    CancelRequest, CreateTenantResponse, ListTenantsRequest, ListTenantsResponse, ResumeTenantResponse,
    SuspendTenantResponse,
};
use turnlog_store::page_size;

use crate::Ingest;

const CANCELS_AT_ONCE: usize = 32;

impl Ingest {
    pub(crate) async fn new_tenant(
        &self,
        caller: &Caller,
        name: &str,
    ) -> Result<CreateTenantResponse, Fault> {
        caller.audit_target(name);
        check_id("name", name)?;

        let taken = || Reason::AlreadyExists.because(format!("there is already a tenant named {name:?}"));
        let quotas = self.host.settings.default_quotas.as_ref();
        let (tenant, created) = self.host.store.create_tenant(name, quotas).await?.ok_or_else(taken)?;
        caller.audit_tenant(tenant);
        Ok(created)
    }

    pub(crate) async fn tenants(&self, request: &ListTenantsRequest) -> Result<ListTenantsResponse, Fault> {
        let tokens = PageTokens::<String>::new("tenants", &());
        let after_name = tokens.read(&request.page_token)?.unwrap_or_default();
        let page = self.host.store.list_tenants(&after_name, page_size(request.page_size)).await?;

        let next_page_token = tokens.after(page.last_before_more().map(|tenant| tenant.name.clone()));
        Ok(ListTenantsResponse { tenants: page.rows, next_page_token })
    }

    /// The mark comes first. From then on no run is claimed, so none can start work behind the cancels.
    ///
    /// Only agents' runs are canceled. Any other costs the service nothing, and its producer may yet resume it.
    pub(crate) async fn suspend(&self, caller: &Caller, name: &str) -> Result<SuspendTenantResponse, Fault> {
        let tenant_id = self.named_tenant(caller, name).await?;
        let tenant = self.host.store.set_suspended(tenant_id, true).await?;

        let mut runs = self.host.store.running_runs_of_tenant(tenant_id).await?;
        runs.retain(|(_, run)| run.agent_version > 0);
        let cancels = stream::iter(runs).map(|(key, run)| self.cancel_for_suspension(key, run.run_id));

        // A session that cannot be written to spares no other.
        let outcomes: Vec<_> = cancels.buffer_unordered(CANCELS_AT_ONCE).collect().await;
        let canceled_run_count = outcomes.into_iter().collect::<Result<Vec<()>, Fault>>()?.len() as u64;
        Ok(SuspendTenantResponse { tenant, canceled_run_count })
    }

    pub(crate) async fn resume(&self, caller: &Caller, name: &str) -> Result<ResumeTenantResponse, Fault> {
        let tenant_id = self.named_tenant(caller, name).await?;
        Ok(ResumeTenantResponse { tenant: self.host.store.set_suspended(tenant_id, false).await? })
    }

    /// The tenant with this name, which becomes the target of the audit entry. An empty name stands for all.
    pub(crate) async fn chosen_tenant(&self, caller: &Caller, name: &str) -> Result<Option<TenantId>, Fault> {
        if name.is_empty() { Ok(None) } else { self.named_tenant(caller, name).await.map(Some) }
    }

    /// The tenant with this name, which becomes the target of the audit entry.
    pub(crate) async fn named_tenant(&self, caller: &Caller, name: &str) -> Result<TenantId, Fault> {
        caller.audit_target(name);
        check_id("the tenant's name", name)?;

        let tenant = self.host.store.require_tenant(name).await?;
        caller.audit_tenant(tenant);
        Ok(tenant)
    }

    async fn cancel_for_suspension(&self, key: SessionKey, run_id: String) -> Result<(), Fault> {
        let (session_id, reason) = (key.id().to_owned(), "the tenant was suspended".to_owned());
        let cancel = CancelRequest { session_id, run_id, reason, discard: false };
        self.journal.send(&key, cancel).await.map(drop)
    }
}
