//! `ControlService`: what a user does to a session.

use tonic::{Request, Response, Status};
use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, SessionKey, check_id};
use turnlog_journal::unexpected_reply;
use turnlog_proto::internal::SendInput;
use turnlog_proto::v1::control_service_server::ControlService;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    AnswerRequest, AnswerResponse, AppendRequest, Assignment, BusyPolicy, CancelRequest, CancelResponse,
    ClaimCallRequest, ClaimCallResponse, ClearContextRequest, ClearContextResponse, CompactRequest,
    CompactResponse, DeleteSessionRequest, DeleteSessionResponse, Event, ForkRequest, ForkResponse,
    InputWithdrawn, PutFeedbackRequest, PutFeedbackResponse, RewindRequest, RewindResponse,
    SendMessageRequest, SendMessageResponse, TokenRight, UpdateSessionRequest, UpdateSessionResponse,
    WithdrawMessageRequest, WithdrawMessageResponse,
};

use crate::browser::{Sending, check_description};
use crate::{Ingest, ensure_key, redaction};

#[tonic::async_trait]
impl ControlService for Ingest {
    async fn send_message(
        &self,
        request: Request<SendMessageRequest>,
    ) -> Result<Response<SendMessageResponse>, Status> {
        let (caller, request) = (Caller::of(&request)?, request.into_inner());
        if request.busy_policy() == BusyPolicy::Interrupt || !request.replace_run_id.is_empty() {
            caller.require_right(TokenRight::Cancel)?;
        }
        check_description(&caller, &request.end_user, !request.labels.is_empty())?;

        let SendMessageRequest { session_id, agent, parts, options, .. } = &request;
        let sending = Sending { session_id, agent, parts: parts.iter().collect(), options: options.as_ref() };
        let key = self.admit_message(&caller, sending).await?;
        Ok(Response::new(self.send_to_agent(&caller, &key, request, Vec::new()).await?))
    }

    async fn withdraw_message(
        &self,
        request: Request<WithdrawMessageRequest>,
    ) -> Result<Response<WithdrawMessageResponse>, Status> {
        let key = Caller::of(&request)?.reach(&self.host.store, &request.get_ref().session_id).await?;
        let input_id = request.into_inner().input_id;
        check_id("input_id", &input_id)?;
        self.journal.session(&key).await?;

        let event_id = keyed::event_id(Purpose::Withdraw, &input_id);
        let events = vec![Event::new(event_id, "", Body::InputWithdrawn(InputWithdrawn { input_id }))];
        let appended =
            self.journal.append_all(&key, AppendRequest { events, ..AppendRequest::default() }).await?;
        let seq = appended.receipts.first().ok_or_else(unexpected_reply)?.seq;
        Ok(Response::new(WithdrawMessageResponse { seq }))
    }

    async fn clear_context(
        &self,
        request: Request<ClearContextRequest>,
    ) -> Result<Response<ClearContextResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let mut request = request.into_inner();
        ensure_key(&mut request.idempotency_key);
        self.journal.session(&key).await?;

        let seq = self.journal.send(&key, request).await?;
        Ok(Response::new(ClearContextResponse { seq }))
    }

    async fn rewind(&self, request: Request<RewindRequest>) -> Result<Response<RewindResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let mut request = request.into_inner();
        ensure_key(&mut request.idempotency_key);
        self.journal.session(&key).await?;

        let seq = self.journal.send(&key, request).await?;
        Ok(Response::new(RewindResponse { seq }))
    }

    async fn compact(&self, request: Request<CompactRequest>) -> Result<Response<CompactResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let request = request.into_inner();
        self.journal.session(&key).await?;

        let assignment = Assignment { compact_only: true, ..Assignment::default() };
        let (input, _) = self.address(&key, &request.agent, request.idempotency_key, assignment).await?;
        let sent = self.journal.send_input(&key, input, SendInput::default()).await?;
        Ok(Response::new(CompactResponse { input_id: sent.input_id, run_id: sent.run_id, seq: sent.seq }))
    }

    async fn claim_call(
        &self,
        request: Request<ClaimCallRequest>,
    ) -> Result<Response<ClaimCallResponse>, Status> {
        let key = Caller::of(&request)?.reach(&self.host.store, &request.get_ref().session_id).await?;
        let mut request = request.into_inner();
        ensure_key(&mut request.idempotency_key);
        self.journal.session(&key).await?;

        let seq = self.journal.send(&key, request).await?;
        Ok(Response::new(ClaimCallResponse { seq }))
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Result<Response<CancelResponse>, Status> {
        let caller = Caller::of(&request)?;
        let key = caller.reach(&self.host.store, &request.get_ref().session_id).await?;
        let mut request = request.into_inner();
        let stored = self.journal.session(&key).await?;
        redaction::of_cancel(&self.host, &key, &mut request.reason).await?;

        // The runs are named here, so that a command which is sent twice cannot stop a later one.
        let run_ids = if request.run_id.is_empty() {
            let running = self.host.store.running_runs(stored.session).await?;
            running.into_iter().filter_map(|record| Some(record.run?.run_id)).collect()
        } else {
            vec![request.run_id.clone()]
        };

        let mut response = CancelResponse::default();
        for run_id in run_ids {
            response
                .runs
                .extend(self.journal.send(&key, CancelRequest { run_id, ..request.clone() }).await?.runs);
        }
        response.runs.iter_mut().for_each(|run| caller.filter_run(run));
        Ok(Response::new(response))
    }

    async fn fork(&self, request: Request<ForkRequest>) -> Result<Response<ForkResponse>, Status> {
        let parent = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        Ok(Response::new(self.fork_session(&parent, request.into_inner()).await?))
    }

    async fn delete_session(
        &self,
        request: Request<DeleteSessionRequest>,
    ) -> Result<Response<DeleteSessionResponse>, Status> {
        let key = Caller::of(&request)?.reach(&self.host.store, &request.get_ref().session_id).await?;
        Ok(Response::new(self.delete(&key).await?))
    }

    async fn answer(&self, request: Request<AnswerRequest>) -> Result<Response<AnswerResponse>, Status> {
        let caller = Caller::of(&request)?;
        let key = caller.reach(&self.host.store, &request.get_ref().session_id).await?;
        self.journal.session(&key).await?;

        let request = AnswerRequest { client_messages: Vec::new(), ..request.into_inner() };
        Ok(Response::new(self.resolve_interaction(&caller, &key, request).await?))
    }

    async fn update_session(
        &self,
        request: Request<UpdateSessionRequest>,
    ) -> Result<Response<UpdateSessionResponse>, Status> {
        let seq = self.update(&Caller::of(&request)?, request.into_inner()).await?;
        Ok(Response::new(UpdateSessionResponse { seq }))
    }

    async fn put_feedback(
        &self,
        request: Request<PutFeedbackRequest>,
    ) -> Result<Response<PutFeedbackResponse>, Status> {
        let seq = self.give_feedback(&Caller::of(&request)?, request.into_inner()).await?;
        Ok(Response::new(PutFeedbackResponse { seq }))
    }
}

impl Ingest {
    pub(crate) async fn resolve_interaction(
        &self,
        caller: &Caller,
        key: &SessionKey,
        mut request: AnswerRequest,
    ) -> Result<AnswerResponse, Fault> {
        request.actor = Some(caller.as_actor(&request.actor.unwrap_or_default().person));
        ensure_key(&mut request.idempotency_key);
        self.answer_redacted(key, request, |request| self.journal.send(key, request)).await
    }
}
