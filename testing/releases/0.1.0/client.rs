//! Code that was written against the Rust client of 0.1.0. It names each item with its types, and must go on compiling.

use std::collections::BTreeMap;
use std::time::Duration;

use turnlog_client::v1::admin_service_client::AdminServiceClient;
use turnlog_client::v1::control_service_client::ControlServiceClient;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::ingest_service_client::IngestServiceClient;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::session_service_client::SessionServiceClient;
use turnlog_client::v1::worker_service_client::WorkerServiceClient;
use turnlog_client::v1::*;
use turnlog_client::{
    Builder, Bytes, Client, Code, Error, ExportNews, ImportNews, ImportOptions, Job, Notice, Result, Status,
    Stream, Timestamp, Transport,
};

/// Connecting, and the generated clients.
pub fn connect() -> Result<Client> {
    let builder: Builder = Client::builder("url", "key").projector_url("url").tenant("name").ca_pem("pem");
    let client = builder.traceparent("").retry_for(Duration::ZERO).wait_for_rates(Duration::ZERO).build()?;

    let _: IngestServiceClient<Transport> = client.ingest();
    let _: ControlServiceClient<Transport> = client.control();
    let _: WorkerServiceClient<Transport> = client.workers();
    let _: AdminServiceClient<Transport> = client.admin();
    let _: SessionServiceClient<Transport> = client.sessions();
    Ok(client.clone())
}

/// Making and inspecting events.
pub fn event(receipt: &Receipt, usage: Usage) -> Event {
    let parts = vec![Part::text("a", "text"), Part::new("b", Content::Json("1".into()))];
    let event = Event::new("event", "run", Body::ItemStarted(ItemStarted { parts, ..Default::default() }));

    let _: [bool; 3] = [event.is_delta(), event.starts_run(), event.ends_run()];
    let _: Option<Timestamp> = event.happened_at();
    let _: Vec<&str> = event.parts().iter().map(Part::payload).chain(event.blob_ids()).collect();
    let _: [bool; 2] = [receipt.is_failure(), RunStatus::Running.is_terminal()];
    let _: [u64; 3] = [usage.prompt_tokens(), usage.generated_tokens(), usage.total_tokens()];
    event
}

/// Writing. It can be spawned.
pub fn write(client: Client, event: Event) -> impl Future<Output = Result<()>> + Send + 'static {
    let options = ImportOptions::default().source("codex").session("session").pace(true);
    let _: Stream<ImportNews> = client.import(&b""[..], options);

    async move {
        let _: AppendResponse = client.append("session", [event]).await?;
        let _: AppendResponse = client.append_with(AppendRequest::default()).await?;
        let _: ForkResponse = client.fork(ForkRequest::default()).await?;
        let _: DeleteSessionResponse = client.delete_session("session").await?;
        Ok(())
    }
}

/// Reading one session.
pub async fn read(client: &Client, event: Event, message: Message) -> Result<()> {
    let _: [Session; 2] = [client.get_session("session").await?, client.get_session_at("session", 1).await?];
    let _: Option<Session> = client.find_session("session").await?;
    let _: Stream<Event> = client.subscribe("session", 0);
    let _: [Stream<Bytes>; 2] =
        [client.export("session", "events"), client.export_at("session", "events", 1)];

    let _: Bytes = client.blob("blob").await?;
    let _: Event = client.fill_event(event).await?;
    let message: Message = client.fill_message("session", message).await?;
    let _: Message = client.fill_message_at("session", message, 1).await?;
    let _: GetModelRequestResponse = client.model_request("session", 1).await?;
    Ok(())
}

/// Lists.
pub fn list(client: &Client) {
    let _: Stream<Session> = client.list_sessions(ListSessionsRequest::default());
    let _: Stream<SearchHit> = client.search(SearchMessagesRequest::default());
    let _: Stream<UsageSum> = client.list_usage(ListUsageRequest::default());
    let _: Stream<Agent> = client.list_agents(ListAgentsRequest::default());
    let _: Stream<Run> = client.list_runs(ListRunsRequest::default());
    let _: Stream<Checkpoint> = client.list_checkpoints(ListCheckpointsRequest::default());
    let _: Stream<Event> = client.list_events(ListEventsRequest::default());
    let _: Stream<Message> = client.list_messages(ListMessagesRequest::default());
}

/// The operator's work.
pub async fn operate(client: &Client) -> Result<()> {
    let _: Stream<Tenant> = client.list_tenants(ListTenantsRequest::default());
    let _: Stream<TenantUsage> = client.list_tenant_usage(ListTenantUsageRequest::default());
    let _: Stream<Key> = client.list_keys(ListKeysRequest::default());
    let _: Stream<AuditEntry> = client.list_audit_entries(ListAuditEntriesRequest::default());
    let _: Stream<VerifyResponse> = client.verify(VerifyRequest::default());
    let _: Stream<ExportNews> = client.export_tenant(ExportTenantRequest::default());

    let _: ImportTenantResponse = client.import_tenant(&b""[..], ImportTenantRequest::default()).await?;
    let _: GetRebuildResponse = client.rebuild("tenant", |_: u64, _: u64| {}).await?;
    let _: GetRebuildResponse = client.rebuild_with(StartRebuildRequest::default(), |_, _| {}).await?;
    Ok(())
}

/// A worker.
pub async fn work(client: &Client, event: Event) -> Result<()> {
    let claimed: Option<Job> = client.claim(ClaimRunRequest::default()).await?;
    let Some(mut job) = claimed else { return Ok(()) };
    let _: (&ClaimedRun, &Run, &Client, Stream<Event>) = (job.claimed(), job.run(), job.client(), job.log());

    let _: AppendResponse = job.append([event]).await?;
    job.keep_alive().await?;
    match job.notice().await {
        Notice::Resolved { scope_id, resolution, .. } => {
            drop::<(String, InteractionResolved)>((scope_id, resolution))
        }
        Notice::Steering(input) if job.take_steering(&input.input_id).await? => {}
        Notice::Lost(error) => return Err(error),
        Notice::Ended => return Ok(()),
        _ => {}
    }
    job.release().await
}

/// Errors.
pub fn inspect(status: Status) -> Box<dyn std::error::Error + Send + Sync> {
    let error = Error::from(status);
    let _: (Code, Option<&str>, &str) = (error.code(), error.reason(), error.message());
    let _: (&BTreeMap<String, String>, Option<Duration>) = (error.metadata(), error.retry_after());
    let _: [bool; 3] = [error.is_unavailable(), error.is_rate_limited(), error.is_transient()];
    error.into()
}
