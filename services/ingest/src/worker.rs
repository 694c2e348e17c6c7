//! `WorkerService`: how an outside process gets an agent's work.

use std::time::Duration;

use tonic::{Request, Response, Status};
use turnlog_access::Caller;
use turnlog_core::{Reason, WorkerPool, check_id, check_optional_id};
use turnlog_proto::v1::worker_service_server::WorkerService;
use turnlog_proto::v1::{ClaimRunRequest, ClaimRunResponse, TakeSteeringRequest, TakeSteeringResponse};

use crate::Ingest;

/// Proxies end calls that stay silent for much longer.
const MAX_WAIT: Duration = Duration::from_secs(60);

#[tonic::async_trait]
impl WorkerService for Ingest {
    async fn claim_run(
        &self,
        request: Request<ClaimRunRequest>,
    ) -> Result<Response<ClaimRunResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        let ClaimRunRequest { agent, holder, wait_ms, lease_period_ms } = request.into_inner();
        check_id("agent", &agent)?;
        check_optional_id("holder", &holder)?;

        let provider = self.find_or_register_agent(tenant, &agent).await?.spec.unwrap_or_default().provider;
        if !provider.is_empty() {
            let message =
                format!("the agent {agent:?} has the provider {provider}, so the agent-runner serves it");
            return Err(Reason::InvalidRequest.because(message).into());
        }

        let _slot = if wait_ms > 0 { Some(self.journal.quotas().open_stream(tenant).await?) } else { None };
        let mut claimer =
            self.journal.claimer(WorkerPool::Outside { tenant, agent }, &holder, lease_period_ms).await?;
        let wait = Duration::from_millis(wait_ms.into()).min(MAX_WAIT);
        let claimed = claimer.claim_before(self.wait_or_drain(wait)).await?;
        Ok(Response::new(ClaimRunResponse { claimed: claimed.map(|(_, claimed)| claimed) }))
    }

    async fn take_steering(
        &self,
        request: Request<TakeSteeringRequest>,
    ) -> Result<Response<TakeSteeringResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let head_seq = self.journal.send(&key, request.into_inner()).await?;
        Ok(Response::new(TakeSteeringResponse { head_seq }))
    }
}

impl Ingest {
    async fn wait_or_drain(&self, wait: Duration) {
        tokio::time::timeout(wait, self.host.draining.cancelled()).await.ok();
    }
}
