//! `AdminService`: tenants, and their keys, agents and secrets. The policy has already said who may ask.

use tonic::{Request, Response, Status, Streaming};
use turnlog_access::Caller;
use turnlog_access::sign_in::SignIn;
use turnlog_proto::v1::admin_service_server::AdminService;
use turnlog_proto::v1::*;

use crate::Ingest;

type Answer<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl AdminService for Ingest {
    type ExportTenantStream = crate::archive::Export;

    async fn create_tenant(&self, request: Request<CreateTenantRequest>) -> Answer<CreateTenantResponse> {
        Ok(Response::new(self.new_tenant(&Caller::of(&request)?, &request.get_ref().name).await?))
    }

    async fn list_tenants(&self, request: Request<ListTenantsRequest>) -> Answer<ListTenantsResponse> {
        Ok(Response::new(self.tenants(request.get_ref()).await?))
    }

    async fn suspend_tenant(&self, request: Request<SuspendTenantRequest>) -> Answer<SuspendTenantResponse> {
        Ok(Response::new(self.suspend(&Caller::of(&request)?, &request.get_ref().name).await?))
    }

    async fn resume_tenant(&self, request: Request<ResumeTenantRequest>) -> Answer<ResumeTenantResponse> {
        Ok(Response::new(self.resume(&Caller::of(&request)?, &request.get_ref().name).await?))
    }

    async fn create_key(&self, request: Request<CreateKeyRequest>) -> Answer<CreateKeyResponse> {
        Ok(Response::new(self.new_key(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn list_keys(&self, request: Request<ListKeysRequest>) -> Answer<ListKeysResponse> {
        Ok(Response::new(self.keys(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn revoke_key(&self, request: Request<RevokeKeyRequest>) -> Answer<RevokeKeyResponse> {
        Ok(Response::new(self.revoke(&Caller::of(&request)?, &request.get_ref().key_id).await?))
    }

    async fn create_token(&self, request: Request<CreateTokenRequest>) -> Answer<CreateTokenResponse> {
        let (metadata, extensions, request) = request.into_parts();
        Ok(Response::new(Caller::among(&extensions)?.mint_token(&metadata.into_headers(), request)?))
    }

    async fn list_audit_entries(
        &self,
        request: Request<ListAuditEntriesRequest>,
    ) -> Answer<ListAuditEntriesResponse> {
        Ok(Response::new(self.audit_entries(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn get_caller(&self, request: Request<GetCallerRequest>) -> Answer<GetCallerResponse> {
        Ok(Response::new(self.describe_caller(&Caller::of(&request)?).await?))
    }

    async fn set_identity_provider(
        &self,
        request: Request<SetIdentityProviderRequest>,
    ) -> Answer<SetIdentityProviderResponse> {
        let provider = request.get_ref().provider.as_ref();
        self.change_provider(&Caller::of(&request)?, &*SignIn::of(&request)?, provider).await?;
        Ok(Response::new(SetIdentityProviderResponse {}))
    }

    async fn get_identity_provider(
        &self,
        request: Request<GetIdentityProviderRequest>,
    ) -> Answer<GetIdentityProviderResponse> {
        let provider = self.host.store.identity_provider(Caller::of(&request)?.tenant()?).await?;
        Ok(Response::new(GetIdentityProviderResponse { provider }))
    }

    async fn begin_sign_in(&self, request: Request<BeginSignInRequest>) -> Answer<BeginSignInResponse> {
        Ok(Response::new(SignIn::of(&request)?.begin(&request.get_ref().tenant).await?))
    }

    async fn finish_sign_in(&self, request: Request<FinishSignInRequest>) -> Answer<FinishSignInResponse> {
        Ok(Response::new(SignIn::of(&request)?.finish(request.get_ref()).await?))
    }

    async fn apply_agent(&self, request: Request<ApplyAgentRequest>) -> Answer<ApplyAgentResponse> {
        Ok(Response::new(self.apply(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn get_agent(&self, request: Request<GetAgentRequest>) -> Answer<GetAgentResponse> {
        let tenant = Caller::of(&request)?.tenant()?;
        let GetAgentRequest { name, version } = request.get_ref();
        Ok(Response::new(GetAgentResponse { agent: Some(self.find_agent(tenant, name, *version).await?) }))
    }

    async fn list_agents(&self, request: Request<ListAgentsRequest>) -> Answer<ListAgentsResponse> {
        Ok(Response::new(self.agents(Caller::of(&request)?.tenant()?, request.get_ref()).await?))
    }

    async fn put_secret(&self, request: Request<PutSecretRequest>) -> Answer<PutSecretResponse> {
        let secret = self.store_secret(&Caller::of(&request)?, request.into_inner()).await?;
        Ok(Response::new(PutSecretResponse { secret: Some(secret) }))
    }

    async fn delete_secret(&self, request: Request<DeleteSecretRequest>) -> Answer<DeleteSecretResponse> {
        let existed = self.remove_secret(&Caller::of(&request)?, request.into_inner()).await?;
        Ok(Response::new(DeleteSecretResponse { existed }))
    }

    async fn list_secrets(&self, request: Request<ListSecretsRequest>) -> Answer<ListSecretsResponse> {
        let secrets = self.secrets(Caller::of(&request)?.tenant()?, &request.get_ref().end_user).await?;
        Ok(Response::new(ListSecretsResponse { secrets }))
    }

    async fn create_webhook(&self, request: Request<CreateWebhookRequest>) -> Answer<CreateWebhookResponse> {
        Ok(Response::new(self.new_webhook(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn list_webhooks(&self, request: Request<ListWebhooksRequest>) -> Answer<ListWebhooksResponse> {
        let stored = self.host.store.webhooks(Caller::of(&request)?.tenant()?).await?;
        Ok(Response::new(ListWebhooksResponse { webhooks: stored.into_iter().map(Webhook::from).collect() }))
    }

    async fn delete_webhook(&self, request: Request<DeleteWebhookRequest>) -> Answer<DeleteWebhookResponse> {
        let existed = self.remove_webhook(&Caller::of(&request)?, &request.get_ref().webhook_id).await?;
        Ok(Response::new(DeleteWebhookResponse { existed }))
    }

    async fn rotate_webhook_secret(
        &self,
        request: Request<RotateWebhookSecretRequest>,
    ) -> Answer<RotateWebhookSecretResponse> {
        let secret = self.rotate_secret(&Caller::of(&request)?, request.get_ref()).await?;
        Ok(Response::new(RotateWebhookSecretResponse { secret }))
    }

    async fn list_deliveries(
        &self,
        request: Request<ListDeliveriesRequest>,
    ) -> Answer<ListDeliveriesResponse> {
        Ok(Response::new(self.deliveries(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn redeliver(&self, request: Request<RedeliverRequest>) -> Answer<RedeliverResponse> {
        let delivery_count = self.queue_again(&Caller::of(&request)?, request.get_ref()).await?;
        Ok(Response::new(RedeliverResponse { delivery_count }))
    }

    async fn list_notes(&self, request: Request<ListNotesRequest>) -> Answer<ListNotesResponse> {
        Ok(Response::new(self.notes(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn delete_notes(&self, request: Request<DeleteNotesRequest>) -> Answer<DeleteNotesResponse> {
        Ok(Response::new(self.remove_notes(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn set_budget(&self, request: Request<SetBudgetRequest>) -> Answer<SetBudgetResponse> {
        Ok(Response::new(self.change_budget(&Caller::of(&request)?, request.into_inner().budget).await?))
    }

    async fn list_budgets(&self, request: Request<ListBudgetsRequest>) -> Answer<ListBudgetsResponse> {
        Ok(Response::new(self.budget_page(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn list_end_user_sessions(
        &self,
        request: Request<ListEndUserSessionsRequest>,
    ) -> Answer<ListEndUserSessionsResponse> {
        Ok(Response::new(self.end_user_sessions(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn delete_end_user(&self, request: Request<DeleteEndUserRequest>) -> Answer<DeleteEndUserResponse> {
        Ok(Response::new(self.erase_end_user(&Caller::of(&request)?, &request.get_ref().end_user).await?))
    }

    async fn get_retention(&self, request: Request<GetRetentionRequest>) -> Answer<GetRetentionResponse> {
        let retention = self.host.store.retention(Caller::of(&request)?.tenant()?).await?;
        Ok(Response::new(GetRetentionResponse { retention: Some(retention) }))
    }

    async fn set_retention(&self, request: Request<SetRetentionRequest>) -> Answer<SetRetentionResponse> {
        Ok(Response::new(self.retain(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn delete_tenant(&self, request: Request<DeleteTenantRequest>) -> Answer<DeleteTenantResponse> {
        let tenant = self.named_tenant(&Caller::of(&request)?, &request.get_ref().name).await?;
        self.host.store.delete_tenant(tenant).await?;
        Ok(Response::new(DeleteTenantResponse {}))
    }

    async fn export_tenant(&self, request: Request<ExportTenantRequest>) -> Answer<Self::ExportTenantStream> {
        Ok(Response::new(self.start_export(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn import_tenant(
        &self,
        request: Request<Streaming<ImportTenantRequest>>,
    ) -> Answer<ImportTenantResponse> {
        Ok(Response::new(self.import_archive(&Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn set_quotas(&self, request: Request<SetQuotasRequest>) -> Answer<SetQuotasResponse> {
        let report = self.change_quotas(&Caller::of(&request)?, request.get_ref()).await?;
        Ok(Response::new(SetQuotasResponse { report: Some(report) }))
    }

    async fn get_quotas(&self, request: Request<GetQuotasRequest>) -> Answer<GetQuotasResponse> {
        let report = self.host.store.quota_report(Caller::of(&request)?.tenant()?).await?;
        Ok(Response::new(GetQuotasResponse { report: Some(report) }))
    }

    async fn start_rebuild(&self, request: Request<StartRebuildRequest>) -> Answer<StartRebuildResponse> {
        let tenant = self.chosen_tenant(&Caller::of(&request)?, &request.get_ref().tenant).await?;

        let session_count = self.host.store.request_rebuild(tenant, request.get_ref().only_set_aside).await?;
        Ok(Response::new(StartRebuildResponse { session_count }))
    }

    async fn move_blobs(&self, request: Request<MoveBlobsRequest>) -> Answer<MoveBlobsResponse> {
        Ok(Response::new(self.move_page(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn get_rebuild(&self, request: Request<GetRebuildRequest>) -> Answer<GetRebuildResponse> {
        let tenant = self.chosen_tenant(&Caller::of(&request)?, &request.get_ref().tenant).await?;
        Ok(Response::new(self.host.store.rebuild_progress(tenant).await?))
    }
}
