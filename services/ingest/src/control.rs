//! `ControlService`: what a user does to a session.

use tonic::{Request, Response, Status};
use turnlog_host::Caller;
use turnlog_journal::unexpected_reply;
use turnlog_proto::internal::{command, reply};
use turnlog_proto::v1::control_service_server::ControlService;
use turnlog_proto::v1::{AnswerRequest, AnswerResponse, CancelRequest, CancelResponse};

use crate::{Ingest, ensure_key};

#[tonic::async_trait]
impl ControlService for Ingest {
    async fn cancel(&self, request: Request<CancelRequest>) -> Result<Response<CancelResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let request = request.into_inner();
        let stored = self.journal.session(&key).await?;

        // The runs are named here, so that a command which is sent twice cannot stop a later one.
        let run_ids = if request.run_id.is_empty() {
            let running = self.host.store.running_runs(stored.session).await?;
            running.into_iter().filter_map(|record| Some(record.run?.run_id)).collect()
        } else {
            vec![request.run_id.clone()]
        };

        let mut response = CancelResponse::default();
        for run_id in run_ids {
            match self
                .journal
                .send(&key, command::Kind::Cancel(CancelRequest { run_id, ..request.clone() }))
                .await?
            {
                Some(reply::Kind::Canceled(canceled)) => response.runs.extend(canceled.runs),
                _ => return Err(unexpected_reply().into()),
            }
        }
        Ok(Response::new(response))
    }

    async fn answer(&self, request: Request<AnswerRequest>) -> Result<Response<AnswerResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let mut request = request.into_inner();
        ensure_key(&mut request.key);
        self.journal.session(&key).await?;

        match self.journal.send(&key, command::Kind::Answer(request)).await? {
            Some(reply::Kind::Answered(response)) => Ok(Response::new(response)),
            _ => Err(unexpected_reply().into()),
        }
    }
}
