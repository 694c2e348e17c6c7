//! `SessionService`: which session a caller means, and which query answers.

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tonic::{Request, Response, Status};
use turnlog_core::{Fault, SessionKey};
use turnlog_host::Caller;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::session_service_server::SessionService;
use turnlog_proto::v1::{
    GetBlobRequest, GetBlobResponse, GetEventRequest, GetEventResponse, GetMessageRequest,
    GetMessageResponse, GetModelRequestRequest, GetModelRequestResponse, GetRunRequest, GetRunResponse,
    GetSessionRequest, GetSessionResponse, ListCheckpointsRequest, ListCheckpointsResponse,
    ListEventsRequest, ListEventsResponse, ListMessagesRequest, ListMessagesResponse, ListRunsRequest,
    ListRunsResponse, ListSessionsRequest, ListSessionsResponse, ListTenantUsageRequest,
    ListTenantUsageResponse, ListUsageRequest, ListUsageResponse, ReadPartRequest, ReadPartResponse,
    SearchMessagesRequest, SearchMessagesResponse, SubscribeRequest, SubscribeResponse, VerifyRequest,
    VerifyResponse,
};
use turnlog_views::screen;

use crate::{Projector, browser};

type Answer<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl SessionService for Projector {
    type SubscribeStream = BoxStream<'static, Result<SubscribeResponse, Status>>;

    async fn get_session(&self, request: Request<GetSessionRequest>) -> Answer<GetSessionResponse> {
        let (key, _) = self.reader(&request, &request.get_ref().session_id).await?;
        let session = self.session(&key, request.get_ref().at_seq).await?;
        Ok(Response::new(GetSessionResponse { session: Some(session) }))
    }

    async fn list_sessions(&self, request: Request<ListSessionsRequest>) -> Answer<ListSessionsResponse> {
        let (caller, mut request) = (Caller::of(&request)?, request.into_inner());
        browser::narrow_list(&caller, &mut request)?;
        Ok(Response::new(self.sessions(caller.tenant()?, &request).await?))
    }

    async fn search_messages(
        &self,
        request: Request<SearchMessagesRequest>,
    ) -> Answer<SearchMessagesResponse> {
        Ok(Response::new(self.search(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn list_usage(&self, request: Request<ListUsageRequest>) -> Answer<ListUsageResponse> {
        let tenant = Caller::of(&request)?.tenant()?;
        Ok(Response::new(self.usage(tenant, request.get_ref()).await?))
    }

    async fn list_tenant_usage(
        &self,
        request: Request<ListTenantUsageRequest>,
    ) -> Answer<ListTenantUsageResponse> {
        Ok(Response::new(self.tenant_usage(request.get_ref()).await?))
    }

    async fn get_run(&self, request: Request<GetRunRequest>) -> Answer<GetRunResponse> {
        let (key, is_browser) = self.reader(&request, &request.get_ref().session_id).await?;
        let mut run = self.run(&key, &request.get_ref().run_id).await?;
        if is_browser {
            screen::run(&mut run);
        }
        Ok(Response::new(GetRunResponse { run: Some(run) }))
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Answer<ListRunsResponse> {
        let (key, is_browser) = self.reader(&request, &request.get_ref().session_id).await?;
        let mut page = self.runs(&key, request.get_ref()).await?;
        if is_browser {
            page.runs.iter_mut().for_each(screen::run);
        }
        Ok(Response::new(page))
    }

    async fn get_event(&self, request: Request<GetEventRequest>) -> Answer<GetEventResponse> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let event = self.event(&key, request.get_ref().seq).await?;
        Ok(Response::new(GetEventResponse { event: Some(event) }))
    }

    async fn list_events(&self, request: Request<ListEventsRequest>) -> Answer<ListEventsResponse> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        Ok(Response::new(self.events(&key, request.get_ref()).await?))
    }

    async fn get_message(&self, request: Request<GetMessageRequest>) -> Answer<GetMessageResponse> {
        let (key, is_browser) = self.reader(&request, &request.get_ref().session_id).await?;
        let message = self.message(&key, request.get_ref().seq, request.get_ref().at_seq, is_browser).await?;
        Ok(Response::new(GetMessageResponse { message: Some(message) }))
    }

    async fn list_messages(&self, request: Request<ListMessagesRequest>) -> Answer<ListMessagesResponse> {
        let (key, is_browser) = self.reader(&request, &request.get_ref().session_id).await?;
        Ok(Response::new(self.messages(&key, request.get_ref(), is_browser).await?))
    }

    async fn read_part(&self, request: Request<ReadPartRequest>) -> Answer<ReadPartResponse> {
        let (key, is_browser) = self.reader(&request, &request.get_ref().session_id).await?;
        Ok(Response::new(self.part(&key, request.get_ref(), is_browser).await?))
    }

    async fn get_model_request(
        &self,
        request: Request<GetModelRequestRequest>,
    ) -> Answer<GetModelRequestResponse> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        Ok(Response::new(self.model_request(&key, request.get_ref()).await?))
    }

    async fn list_checkpoints(
        &self,
        request: Request<ListCheckpointsRequest>,
    ) -> Answer<ListCheckpointsResponse> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        Ok(Response::new(self.checkpoints(&key, request.get_ref()).await?))
    }

    async fn get_blob(&self, request: Request<GetBlobRequest>) -> Answer<GetBlobResponse> {
        let tenant = Caller::of(&request)?.tenant()?;
        let GetBlobRequest { blob_id, offset_bytes } = request.get_ref();
        Ok(Response::new(self.blob(tenant, blob_id, *offset_bytes).await?))
    }

    async fn verify(&self, request: Request<VerifyRequest>) -> Answer<VerifyResponse> {
        Ok(Response::new(self.verify_page(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn subscribe(&self, request: Request<SubscribeRequest>) -> Answer<Self::SubscribeStream> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let slot = self.journal.gate().open_stream(key.tenant()).await?;
        let &SubscribeRequest { after_seq, after_commit_time, .. } = request.get_ref();
        let follower = self.journal.follow(&key, after_seq).await?;
        if let Some(time) = after_commit_time {
            follower.check_seen(after_seq, to_micros(time)).await?;
        }
        Ok(Response::new(
            slot.held_by(self.relay(follower))
                .map_ok(|events| SubscribeResponse { events })
                .err_into()
                .boxed(),
        ))
    }
}

impl Projector {
    /// The session of a read that browser tokens may make too, and whether this is one.
    async fn reader<T: Sync>(
        &self,
        request: &Request<T>,
        session_id: &str,
    ) -> Result<(SessionKey, bool), Fault> {
        let caller = Caller::of(request)?;
        Ok((self.reach(&caller, session_id).await?, caller.grant().is_some()))
    }
}
