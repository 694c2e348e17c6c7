//! A served `IngestService` that tells its callers what it saw.

use std::sync::{Arc, LazyLock};

use axum::extract::Request as HttpRequest;
use axum::middleware::{self, Next};
use axum::routing::get;
use axum::{Router, response};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::{Barrier, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;
use tonic::{Request, Response, Status, Streaming};
use tonic_types::StatusExt;
use turnlog_core::{Reason, TenantId};
use turnlog_host::server::{self, Api, HttpError, Routes};
use turnlog_host::telemetry::{self, Telemetry};
use turnlog_proto::v1::ingest_service_client::IngestServiceClient;
use turnlog_proto::v1::ingest_service_server::{IngestService, IngestServiceServer};
use turnlog_proto::v1::*;
use turnlog_quotas::MemoryBudget;

/// The guard refuses a call that has this header.
pub const STRANGER: &str = "x-stranger";

static TELEMETRY: LazyLock<Telemetry> = LazyLock::new(|| telemetry::init("test").unwrap());

pub struct Fixture {
    pub url: String,
    pub ready: watch::Sender<bool>,
    pub shutdown: CancellationToken,
    pub serving: JoinHandle<anyhow::Result<()>>,
    /// `KeepAlive` meets the test here twice: when it has begun, and before it answers.
    pub barrier: Arc<Barrier>,
}

impl Fixture {
    pub async fn start() -> Fixture {
        LazyLock::force(&TELEMETRY);
        Fixture::start_without_telemetry().await
    }

    pub async fn start_without_telemetry() -> Fixture {
        let barrier = Arc::new(Barrier::new(2));
        let taken = async || HttpError::from(Reason::AlreadyExists.because("taken")).with("storedCount", 3);
        let api = Api::default()
            .grpc(IngestServiceServer::new(Mirror(barrier.clone())))
            .merge(Api::default().http(Routes::default().get("/v1/things/{id}", taken)))
            .public(Router::new().route("/page", get("a page")));
        Fixture::serve(api, barrier).await
    }

    pub async fn serve(api: Api, barrier: Arc<Barrier>) -> Fixture {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (ready, readiness) = watch::channel(true);
        let shutdown = CancellationToken::new();

        let guard = |router: Router| router.route_layer(middleware::from_fn(guard));
        let serving = tokio::spawn(server::serve(listener, api, guard, readiness, shutdown.clone()));
        Fixture { url, ready, shutdown, serving, barrier }
    }

    pub async fn channel(&self) -> Channel {
        Channel::from_shared(self.url.clone()).unwrap().connect().await.unwrap()
    }

    pub async fn client(&self) -> IngestServiceClient<Channel> {
        IngestServiceClient::new(self.channel().await)
    }

    pub fn get(&self, path: &str) -> reqwest::RequestBuilder {
        http().get(format!("{}{path}", self.url))
    }

    pub fn post(&self, method: &str, body: impl Into<reqwest::Body>) -> reqwest::RequestBuilder {
        http().post(format!("{}/turnlog.v1.IngestService/{method}", self.url)).body(body)
    }
}

fn http() -> reqwest::Client {
    telemetry::install_crypto();
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// The HTTP status and the JSON body.
pub async fn answer(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "application/json");
    (response.status().as_u16(), response.json().await.unwrap())
}

pub fn reason(status: &Status) -> String {
    status.get_details_error_info().unwrap().reason
}

#[derive(Clone)]
struct Tenant(&'static str);

async fn guard(mut request: HttpRequest, next: Next) -> response::Response {
    if request.headers().contains_key(STRANGER) {
        return server::refuse(request.headers(), Reason::InvalidKey.because("who are you?").into());
    }
    tracing::Span::current().record("tenant", "acme");
    request.extensions_mut().insert(Tenant("acme"));
    let work = MemoryBudget::new(256 << 20).work(TenantId(Default::default()));
    request.extensions_mut().insert(work.clone());
    server::download(next.run(request).await, work)
}

struct Mirror(Arc<Barrier>);

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl IngestService for Mirror {
    type AppendStreamStream = BoxStream<'static, Result<AppendStreamResponse, Status>>;
    type ImportStream = BoxStream<'static, Result<ImportResponse, Status>>;

    /// Gives back the tenant, the session and its own `traceparent`, each as a receipt's message.
    async fn append(&self, request: Request<AppendRequest>) -> Reply<AppendResponse> {
        let tenant = request.extensions().get::<Tenant>().unwrap().0.to_owned();
        let seen =
            [tenant, request.into_inner().session_id, telemetry::trace_parent(&tracing::Span::current())];
        let receipts = seen.map(|message| Receipt { message, ..Default::default() }).into();
        Ok(Response::new(AppendResponse { receipts, ..Default::default() }))
    }

    async fn append_stream(
        &self,
        _: Request<Streaming<AppendStreamRequest>>,
    ) -> Reply<Self::AppendStreamStream> {
        Ok(Response::new(futures::stream::pending().boxed()))
    }

    async fn import(&self, request: Request<Streaming<ImportRequest>>) -> Reply<Self::ImportStream> {
        Ok(Response::new(request.into_inner().map_ok(|_| ImportResponse::default()).boxed()))
    }

    async fn append_transcript(
        &self,
        _: Request<AppendTranscriptRequest>,
    ) -> Reply<AppendTranscriptResponse> {
        Ok(Response::new(AppendTranscriptResponse::default()))
    }

    async fn keep_alive(&self, _: Request<KeepAliveRequest>) -> Reply<KeepAliveResponse> {
        self.0.wait().await;
        self.0.wait().await;
        Ok(Response::new(KeepAliveResponse::default()))
    }

    async fn acquire_lease(&self, _: Request<AcquireLeaseRequest>) -> Reply<AcquireLeaseResponse> {
        let holder = ("holder".to_owned(), "other".to_owned());
        let mut status = Reason::LeaseHeld.because("held by “other”").into_status_with([holder]);
        status.metadata_mut().insert("retry-after", 2.into());
        Err(status)
    }

    async fn renew_lease(&self, _: Request<RenewLeaseRequest>) -> Reply<RenewLeaseResponse> {
        Ok(Response::new(RenewLeaseResponse::default()))
    }

    async fn release_lease(&self, _: Request<ReleaseLeaseRequest>) -> Reply<ReleaseLeaseResponse> {
        Ok(Response::new(ReleaseLeaseResponse::default()))
    }

    async fn put_blob(&self, request: Request<PutBlobRequest>) -> Reply<PutBlobResponse> {
        let size_bytes = request.into_inner().content.len() as u64;
        Ok(Response::new(PutBlobResponse { size_bytes, ..Default::default() }))
    }
}
