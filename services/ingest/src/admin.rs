//! `AdminService`: tenants, and their agents and secrets.

use tonic::{Request, Response, Status, Streaming};
use turnlog_core::{Fault, Reason, TenantId, agent, check_id};
use turnlog_host::Caller;
use turnlog_proto::v1;
use turnlog_proto::v1::admin_service_server::AdminService;
use turnlog_proto::v1::{
    ApplyAgentRequest, ApplyAgentResponse, CreateTenantRequest, CreateTenantResponse, DeleteSecretRequest,
    DeleteSecretResponse, GetAgentRequest, GetAgentResponse, GetQuotasRequest, GetQuotasResponse,
    GetRebuildRequest, GetRebuildResponse, ListAgentsRequest, ListAgentsResponse, ListSecretsRequest,
    ListSecretsResponse, PutSecretRequest, PutSecretResponse, SetQuotasRequest, SetQuotasResponse,
    StartRebuildRequest, StartRebuildResponse,
};

use crate::Ingest;

/// A page token is this version mark and the last name of the page before.
const AGENTS_TOKEN: &str = "agents1.";

#[tonic::async_trait]
impl AdminService for Ingest {
    type ExportTenantStream = crate::archive::Export;

    async fn create_tenant(
        &self,
        request: Request<CreateTenantRequest>,
    ) -> Result<Response<CreateTenantResponse>, Status> {
        let (caller, name) = (Caller::of(&request)?, &request.get_ref().name);
        caller.audit_target(name);
        check_id("name", name)?;

        let created = self.host.store.create_tenant(name).await?;
        let taken = || Reason::AlreadyExists.because(format!("there is already a tenant named {name:?}"));
        let created = created.ok_or_else(taken)?;
        self.give_default_quotas(self.one_tenant(&caller, name).await?).await?;
        Ok(Response::new(created))
    }

    async fn apply_agent(
        &self,
        request: Request<ApplyAgentRequest>,
    ) -> Result<Response<ApplyAgentResponse>, Status> {
        let caller = Caller::of(&request)?;
        let ApplyAgentRequest { name, spec } = request.into_inner();
        caller.audit_target(&name);
        let spec = spec.unwrap_or_default();
        check_id("name", &name)?;
        agent::check_spec(&spec)?;

        Ok(Response::new(self.host.store.apply_agent(caller.tenant()?, &name, &spec).await?))
    }

    async fn get_agent(
        &self,
        request: Request<GetAgentRequest>,
    ) -> Result<Response<GetAgentResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        let GetAgentRequest { name, version } = request.get_ref();
        Ok(Response::new(GetAgentResponse { agent: Some(self.find_agent(tenant, name, *version).await?) }))
    }

    async fn list_agents(
        &self,
        request: Request<ListAgentsRequest>,
    ) -> Result<Response<ListAgentsResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        let after_name = match request.get_ref().page_token.as_str() {
            "" => "",
            token => {
                token.strip_prefix(AGENTS_TOKEN).filter(|name| check_id("name", name).is_ok()).ok_or_else(
                    || Reason::InvalidCursor.because("the page token is not from a list of agents"),
                )?
            }
        };

        let page = self.host.store.list_agents(tenant, after_name).await?;
        let last = page.rows.last().filter(|_| page.has_more);
        let next_page_token = last.map(|agent| format!("{AGENTS_TOKEN}{}", agent.name)).unwrap_or_default();
        Ok(Response::new(ListAgentsResponse { agents: page.rows, next_page_token }))
    }

    async fn put_secret(
        &self,
        request: Request<PutSecretRequest>,
    ) -> Result<Response<PutSecretResponse>, Status> {
        let caller = Caller::of(&request)?;
        let PutSecretRequest { name, value } = request.get_ref();
        caller.audit_target(name);
        Ok(Response::new(PutSecretResponse {
            secret: Some(self.host.put_secret(caller.tenant()?, name, value).await?),
        }))
    }

    async fn delete_secret(
        &self,
        request: Request<DeleteSecretRequest>,
    ) -> Result<Response<DeleteSecretResponse>, Status> {
        let (caller, name) = (Caller::of(&request)?, &request.get_ref().name);
        caller.audit_target(name);
        check_id("name", name)?;
        Ok(Response::new(DeleteSecretResponse {
            existed: self.host.store.delete_secret(caller.tenant()?, name).await?,
        }))
    }

    async fn list_secrets(
        &self,
        request: Request<ListSecretsRequest>,
    ) -> Result<Response<ListSecretsResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        Ok(Response::new(ListSecretsResponse { secrets: self.host.store.list_secrets(tenant).await? }))
    }

    async fn get_retention(
        &self,
        request: Request<v1::GetRetentionRequest>,
    ) -> Result<Response<v1::GetRetentionResponse>, Status> {
        let retention = self.host.store.retention(Caller::of(&request)?.tenant()?).await?;
        Ok(Response::new(v1::GetRetentionResponse { retention: Some(retention) }))
    }

    async fn set_retention(
        &self,
        request: Request<v1::SetRetentionRequest>,
    ) -> Result<Response<v1::SetRetentionResponse>, Status> {
        Ok(Response::new(self.retain(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn delete_tenant(
        &self,
        request: Request<v1::DeleteTenantRequest>,
    ) -> Result<Response<v1::DeleteTenantResponse>, Status> {
        let tenant = self.one_tenant(&Caller::of(&request)?, &request.get_ref().name).await?;
        self.host.store.delete_tenant(tenant).await?;
        Ok(Response::new(v1::DeleteTenantResponse {}))
    }

    async fn export_tenant(
        &self,
        request: Request<v1::ExportTenantRequest>,
    ) -> Result<Response<Self::ExportTenantStream>, Status> {
        Ok(Response::new(self.start_export(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn import_tenant(
        &self,
        request: Request<Streaming<v1::ImportTenantRequest>>,
    ) -> Result<Response<v1::ImportTenantResponse>, Status> {
        Ok(Response::new(self.import_archive(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn set_quotas(
        &self,
        request: Request<SetQuotasRequest>,
    ) -> Result<Response<SetQuotasResponse>, Status> {
        let report = self.change_quotas(&Caller::of(&request)?, request.get_ref()).await?;
        Ok(Response::new(SetQuotasResponse { report: Some(report) }))
    }

    async fn get_quotas(
        &self,
        request: Request<GetQuotasRequest>,
    ) -> Result<Response<GetQuotasResponse>, Status> {
        let report = self.host.store.quota_report(Caller::of(&request)?.tenant()?).await?;
        Ok(Response::new(GetQuotasResponse { report: Some(report) }))
    }

    async fn start_rebuild(
        &self,
        request: Request<StartRebuildRequest>,
    ) -> Result<Response<StartRebuildResponse>, Status> {
        let tenant = self.chosen_tenant(&Caller::of(&request)?, &request.get_ref().tenant).await?;

        let session_count = self.host.store.request_rebuild(tenant).await?;
        Ok(Response::new(StartRebuildResponse { session_count }))
    }

    async fn get_rebuild(
        &self,
        request: Request<GetRebuildRequest>,
    ) -> Result<Response<GetRebuildResponse>, Status> {
        let tenant = self.chosen_tenant(&Caller::of(&request)?, &request.get_ref().tenant).await?;
        Ok(Response::new(self.host.store.rebuild_progress(tenant).await?))
    }
}

impl Ingest {
    /// The tenant with this name, which becomes the target of the audit entry. An empty name stands for all.
    pub(crate) async fn chosen_tenant(&self, caller: &Caller, name: &str) -> Result<Option<TenantId>, Fault> {
        if name.is_empty() {
            return Ok(None);
        }
        caller.audit_target(name);
        check_id("tenant", name)?;

        let unknown = || Reason::NotFound.because(format!("there is no tenant named {name:?}"));
        let tenant = self.host.store.tenant_named(name).await?.ok_or_else(unknown)?;
        caller.audit_tenant(tenant);
        Ok(Some(tenant))
    }
}
