//! `SessionService`: which session a caller means, and which query answers.

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tonic::{Request, Response, Status};
use turnlog_access::{Caller, Reader};
use turnlog_core::Fault;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::session_service_server::SessionService;
use turnlog_proto::v1::*;
use turnlog_quotas::Reservation;

use crate::query::PAGE_MEMORY_BYTES;
use crate::{Projector, browser};

type Answer<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl SessionService for Projector {
    type SubscribeStream = BoxStream<'static, Result<SubscribeResponse, Status>>;
    type SubscribeChangesStream = BoxStream<'static, Result<SubscribeChangesResponse, Status>>;

    async fn get_session(&self, request: Request<GetSessionRequest>) -> Answer<GetSessionResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        let session = self.session(&reader, request.get_ref().at_seq).await?;
        Ok(Response::new(GetSessionResponse { session: Some(session) }))
    }

    async fn list_sessions(&self, request: Request<ListSessionsRequest>) -> Answer<ListSessionsResponse> {
        let ((caller, _page), mut request) = (begin_query(&request).await?, request.into_inner());
        browser::narrow_list(&caller, &mut request)?;
        Ok(Response::new(self.sessions(caller.tenant()?, &request).await?))
    }

    async fn search_messages(
        &self,
        request: Request<SearchMessagesRequest>,
    ) -> Answer<SearchMessagesResponse> {
        let (caller, _page) = begin_query(&request).await?;
        Ok(Response::new(self.search(&caller, request.get_ref()).await?))
    }

    async fn search_runs(&self, request: Request<SearchRunsRequest>) -> Answer<SearchRunsResponse> {
        let (caller, _page) = begin_query(&request).await?;
        Ok(Response::new(self.found_runs(caller.tenant()?, request.get_ref()).await?))
    }

    async fn get_statistics(&self, request: Request<GetStatisticsRequest>) -> Answer<GetStatisticsResponse> {
        let (caller, _page) = begin_query(&request).await?;
        Ok(Response::new(self.statistics(caller.tenant()?, request.get_ref()).await?))
    }

    async fn list_changes(&self, request: Request<ListChangesRequest>) -> Answer<ListChangesResponse> {
        let (caller, _page) = begin_query(&request).await?;
        Ok(Response::new(self.changes(caller.tenant()?, request.get_ref()).await?))
    }

    async fn subscribe_changes(
        &self,
        request: Request<SubscribeChangesRequest>,
    ) -> Answer<Self::SubscribeChangesStream> {
        let tenant = Caller::of(&request)?.tenant()?;
        let slot = self.journal.quotas().open_stream(tenant).await?;
        let batches = self.clone().follow_changes(tenant, request.into_inner()).await?;
        Ok(Response::new(slot.held_by(batches).err_into().boxed()))
    }

    async fn list_usage(&self, request: Request<ListUsageRequest>) -> Answer<ListUsageResponse> {
        let (caller, _page) = begin_query(&request).await?;
        Ok(Response::new(self.usage(&caller.work, request.get_ref()).await?))
    }

    async fn list_tenant_usage(
        &self,
        request: Request<ListTenantUsageRequest>,
    ) -> Answer<ListTenantUsageResponse> {
        Ok(Response::new(self.tenant_usage(request.get_ref()).await?))
    }

    async fn get_run(&self, request: Request<GetRunRequest>) -> Answer<GetRunResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        let mut run = self.marked_run(&reader, &request.get_ref().run_id).await?;
        reader.caller.filter_run(&mut run);
        Ok(Response::new(GetRunResponse { run: Some(run) }))
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Answer<ListRunsResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        let mut page = self.runs(&reader, request.get_ref()).await?;
        page.runs.iter_mut().for_each(|run| reader.caller.filter_run(run));
        Ok(Response::new(page))
    }

    async fn get_event(&self, request: Request<GetEventRequest>) -> Answer<GetEventResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        let event = self.event(&reader.key, request.get_ref().seq).await?;
        Ok(Response::new(GetEventResponse { event: Some(event) }))
    }

    async fn list_events(&self, request: Request<ListEventsRequest>) -> Answer<ListEventsResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        Ok(Response::new(self.events(&reader, request.get_ref()).await?))
    }

    async fn get_message(&self, request: Request<GetMessageRequest>) -> Answer<GetMessageResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        let message = self.message(&reader, request.get_ref()).await?;
        Ok(Response::new(GetMessageResponse { message: Some(message) }))
    }

    async fn list_messages(&self, request: Request<ListMessagesRequest>) -> Answer<ListMessagesResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        Ok(Response::new(self.messages(&reader, request.get_ref()).await?))
    }

    async fn read_part(&self, request: Request<ReadPartRequest>) -> Answer<ReadPartResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        Ok(Response::new(self.part(&reader, request.get_ref()).await?))
    }

    async fn get_model_request(
        &self,
        request: Request<GetModelRequestRequest>,
    ) -> Answer<GetModelRequestResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        Ok(Response::new(self.model_request(&reader, request.get_ref()).await?))
    }

    async fn list_checkpoints(
        &self,
        request: Request<ListCheckpointsRequest>,
    ) -> Answer<ListCheckpointsResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        Ok(Response::new(self.checkpoints(&reader, request.get_ref()).await?))
    }

    async fn list_transcripts(
        &self,
        request: Request<ListTranscriptsRequest>,
    ) -> Answer<ListTranscriptsResponse> {
        let (reader, _page) = self.reader(&request, &request.get_ref().session_id).await?;
        let session = self.journal.session(&reader.key).await?.session;
        let transcripts = self.journal.transcripts(session).await?.by_name.into_keys().collect();
        Ok(Response::new(ListTranscriptsResponse { transcripts }))
    }

    async fn get_blob(&self, request: Request<GetBlobRequest>) -> Answer<GetBlobResponse> {
        let work = Caller::of(&request)?.work;
        let GetBlobRequest { blob_id, offset_bytes } = request.get_ref();
        Ok(Response::new(self.blob(&work, blob_id, *offset_bytes).await?))
    }

    async fn verify(&self, request: Request<VerifyRequest>) -> Answer<VerifyResponse> {
        Ok(Response::new(self.verify_page(&Caller::of(&request)?, request.get_ref()).await?))
    }

    async fn subscribe(&self, request: Request<SubscribeRequest>) -> Answer<Self::SubscribeStream> {
        let caller = Caller::of(&request)?;
        let key = caller.session(&request.get_ref().session_id)?;
        let slot = self.journal.quotas().open_stream(key.tenant()).await?;
        let &SubscribeRequest { after_seq, after_commit_time, .. } = request.get_ref();
        let follower = self.journal.follow(&caller.work, &key, after_seq).await?;
        if let Some(time) = after_commit_time {
            follower.check_seen(after_seq, to_micros(time)).await?;
        }
        Ok(Response::new(
            slot.held_by(self.clone().batches(follower))
                .map_ok(|events| SubscribeResponse { events })
                .err_into()
                .boxed(),
        ))
    }
}

impl Projector {
    /// Like [`begin_query`], for a query of one session. The policy says whether a browser token gets this far.
    async fn reader<T: Sync>(
        &self,
        request: &Request<T>,
        session_id: &str,
    ) -> Result<(Reader, Reservation), Fault> {
        let (caller, page) = begin_query(request).await?;
        Ok((caller.reader(&self.host.store, session_id).await?, page))
    }
}

/// Waits for the memory for a page, and gives the caller.
async fn begin_query<T: Sync>(request: &Request<T>) -> Result<(Caller, Reservation), Fault> {
    let caller = Caller::of(request)?;
    let page = caller.work.reserve(PAGE_MEMORY_BYTES).await?;
    Ok((caller, page))
}
