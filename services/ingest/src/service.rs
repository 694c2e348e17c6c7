//! `IngestService`: the API for producers.

use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tonic::{Request, Response, Status, Streaming};
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, TenantId, limits};
use turnlog_proto::v1::ingest_service_server::IngestService;
use turnlog_proto::v1::{
    AcquireLeaseRequest, AcquireLeaseResponse, AppendRequest, AppendResponse, AppendStreamRequest,
    AppendStreamResponse, AppendTranscriptRequest, AppendTranscriptResponse, ImportRequest, ImportResponse,
    KeepAliveRequest, KeepAliveResponse, PutBlobRequest, PutBlobResponse, ReleaseLeaseRequest,
    ReleaseLeaseResponse, RenewLeaseRequest, RenewLeaseResponse,
};

use crate::import::Options;
use crate::{Ingest, ensure_key};

#[tonic::async_trait]
impl IngestService for Ingest {
    type AppendStreamStream = BoxStream<'static, Result<AppendStreamResponse, Status>>;
    type ImportStream = BoxStream<'static, Result<ImportResponse, Status>>;

    async fn append(&self, request: Request<AppendRequest>) -> Result<Response<AppendResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        self.append_once(&key, request.into_inner()).await.map(Response::new)
    }

    async fn append_stream(
        &self,
        request: Request<Streaming<AppendStreamRequest>>,
    ) -> Result<Response<Self::AppendStreamStream>, Status> {
        let work = Caller::of(&request)?.work;
        Ok(Response::new(self.open_stream(work, request.into_inner()).await?.boxed()))
    }

    async fn import(
        &self,
        request: Request<Streaming<ImportRequest>>,
    ) -> Result<Response<Self::ImportStream>, Status> {
        let caller = Caller::of(&request)?;
        let mut requests = request.into_inner();

        let first =
            requests.message().await?.ok_or_else(|| Reason::InvalidRequest.because("the import is empty"))?;
        let options = Options {
            source: first.source,
            session: first.session_id,
            pace: first.pace,
            replace: first.replace,
            idempotency_key: first.idempotency_key,
            continuation: None,
        };
        let input = stream::iter([Ok(first.data)]).chain(requests.map_ok(|request| request.data));

        let news = self.start_import(caller, options, input).await?;
        Ok(Response::new(news.map_ok(|news| ImportResponse { news: Some(news) }).boxed()))
    }

    async fn append_transcript(
        &self,
        request: Request<AppendTranscriptRequest>,
    ) -> Result<Response<AppendTranscriptResponse>, Status> {
        Ok(Response::new(self.keep_transcript(Caller::of(&request)?, request.into_inner()).await?))
    }

    async fn keep_alive(
        &self,
        request: Request<KeepAliveRequest>,
    ) -> Result<Response<KeepAliveResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        Ok(Response::new(self.journal.send(&key, request.into_inner()).await?))
    }

    async fn acquire_lease(
        &self,
        request: Request<AcquireLeaseRequest>,
    ) -> Result<Response<AcquireLeaseResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let mut request = request.into_inner();
        ensure_key(&mut request.idempotency_key);

        let lease = self.journal.send(&key, request).await?;
        Ok(Response::new(AcquireLeaseResponse { lease: Some(lease) }))
    }

    async fn renew_lease(
        &self,
        request: Request<RenewLeaseRequest>,
    ) -> Result<Response<RenewLeaseResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        let lease = self.journal.send(&key, request.into_inner()).await?;
        Ok(Response::new(RenewLeaseResponse { lease: Some(lease) }))
    }

    async fn release_lease(
        &self,
        request: Request<ReleaseLeaseRequest>,
    ) -> Result<Response<ReleaseLeaseResponse>, Status> {
        let key = Caller::of(&request)?.session(&request.get_ref().session_id)?;
        self.journal.send(&key, request.into_inner()).await?;
        Ok(Response::new(ReleaseLeaseResponse {}))
    }

    async fn put_blob(&self, request: Request<PutBlobRequest>) -> Result<Response<PutBlobResponse>, Status> {
        let tenant = Caller::of(&request)?.tenant()?;
        Ok(Response::new(self.store_blob(tenant, &request.get_ref().content).await?))
    }
}

impl Ingest {
    pub(crate) async fn store_blob(
        &self,
        tenant: TenantId,
        content: &Bytes,
    ) -> Result<PutBlobResponse, Fault> {
        limits::PART_BYTES.check("the size of the blob", content.len())?;
        self.journal.quotas().admit_bytes(tenant, content.len()).await?;
        let blob_id = self.host.store.put_blob(tenant, content).await?;
        Ok(PutBlobResponse { blob_id, size_bytes: content.len() as u64 })
    }
}
