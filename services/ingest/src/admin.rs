//! `AdminService`: tenants, and their agents and secrets.

use tonic::{Request, Response, Status};
use turnlog_core::{Fault, Reason, TenantId, agent, check_id};
use turnlog_host::Caller;
use turnlog_proto::v1::admin_service_server::AdminService;
use turnlog_proto::v1::{
    ApplyAgentRequest, ApplyAgentResponse, CreateTenantRequest, CreateTenantResponse, DeleteSecretRequest,
    DeleteSecretResponse, GetAgentRequest, GetAgentResponse, GetRebuildRequest, GetRebuildResponse,
    ListAgentsRequest, ListAgentsResponse, ListSecretsRequest, ListSecretsResponse, PutSecretRequest,
    PutSecretResponse, StartRebuildRequest, StartRebuildResponse,
};

use crate::Ingest;

/// A page token is this version mark and the last name of the page before.
const AGENTS_TOKEN: &str = "agents1.";

#[tonic::async_trait]
impl AdminService for Ingest {
    async fn create_tenant(
        &self,
        request: Request<CreateTenantRequest>,
    ) -> Result<Response<CreateTenantResponse>, Status> {
        Caller::of(&request)?.require_operator()?;
        let name = &request.get_ref().name;
        check_id("name", name)?;

        let created = self.host.store.create_tenant(name).await?;
        let taken = || Reason::AlreadyExists.because(format!("there is already a tenant named {name:?}"));
        Ok(Response::new(created.ok_or_else(taken)?))
    }

    async fn apply_agent(
        &self,
        request: Request<ApplyAgentRequest>,
    ) -> Result<Response<ApplyAgentResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        let ApplyAgentRequest { name, spec } = request.into_inner();
        let spec = spec.unwrap_or_default();
        check_id("name", &name)?;
        agent::check_spec(&spec)?;

        Ok(Response::new(self.host.store.apply_agent(tenant, &name, &spec).await?))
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
        let tenant = Caller::of(&request)?.tenant()?;
        let PutSecretRequest { name, value } = request.get_ref();
        Ok(Response::new(PutSecretResponse {
            secret: Some(self.host.put_secret(tenant, name, value).await?),
        }))
    }

    async fn delete_secret(
        &self,
        request: Request<DeleteSecretRequest>,
    ) -> Result<Response<DeleteSecretResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        let name = &request.get_ref().name;
        check_id("name", name)?;
        Ok(Response::new(DeleteSecretResponse {
            existed: self.host.store.delete_secret(tenant, name).await?,
        }))
    }

    async fn list_secrets(
        &self,
        request: Request<ListSecretsRequest>,
    ) -> Result<Response<ListSecretsResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        Ok(Response::new(ListSecretsResponse { secrets: self.host.store.list_secrets(tenant).await? }))
    }

    async fn start_rebuild(
        &self,
        request: Request<StartRebuildRequest>,
    ) -> Result<Response<StartRebuildResponse>, Status> {
        Caller::of(&request)?.require_operator()?;
        let tenant = self.chosen_tenant(&request.get_ref().tenant).await?;

        let session_count = self.host.store.request_rebuild(tenant).await?;
        Ok(Response::new(StartRebuildResponse { session_count }))
    }

    async fn get_rebuild(
        &self,
        request: Request<GetRebuildRequest>,
    ) -> Result<Response<GetRebuildResponse>, Status> {
        Caller::of(&request)?.require_operator()?;
        let tenant = self.chosen_tenant(&request.get_ref().tenant).await?;
        Ok(Response::new(self.host.store.rebuild_progress(tenant).await?))
    }
}

impl Ingest {
    /// The tenant with this name. An empty name chooses none, and so stands for all.
    async fn chosen_tenant(&self, name: &str) -> Result<Option<TenantId>, Fault> {
        if name.is_empty() {
            return Ok(None);
        }
        check_id("tenant", name)?;

        let unknown = || Reason::NotFound.because(format!("there is no tenant named {name:?}"));
        self.host.store.tenant_named(name).await?.ok_or_else(unknown).map(Some)
    }
}
