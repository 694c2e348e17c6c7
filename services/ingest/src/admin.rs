//! `AdminService`: what an operator does.

use tonic::{Request, Response, Status};
use turnlog_core::{Reason, check_id};
use turnlog_host::Caller;
use turnlog_proto::v1::admin_service_server::AdminService;
use turnlog_proto::v1::{CreateTenantRequest, CreateTenantResponse};

use crate::Ingest;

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
}
