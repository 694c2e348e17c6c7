//! Lists as streams, which fetch a page only when the one before is used up.

use async_stream::try_stream;
use futures::{StreamExt, TryStreamExt, stream};

use crate::v1::*;
use crate::{Client, Stream};

/// The responses of a method, one for each page. The generated types page alike, but share no trait.
macro_rules! pages {
    ($client:ident.$service:ident().$method:ident($request:ident)) => {{
        let (client, mut request) = ($client.clone(), $request);
        let pages: Stream<_> = Box::pin(try_stream! {
            loop {
                let page = client.retrying(|| async { client.$service().$method(request.clone()).await }).await?;
                request.page_token.clone_from(&page.next_page_token);
                yield page;

                if request.page_token.is_empty() {
                    break;
                }
            }
        });
        pages
    }};
}

/// The rows in one field of all those responses.
macro_rules! rows {
    ($client:ident.$service:ident().$method:ident($request:ident).$field:ident) => {{
        let pages = pages!($client.$service().$method($request));
        pages.map_ok(|page| stream::iter(page.$field).map(Ok)).try_flatten().boxed()
    }};
}

impl Client {
    /// The tenant's sessions, newest first.
    pub fn list_sessions(&self, request: ListSessionsRequest) -> Stream<Session> {
        rows!(self.sessions().list_sessions(request).sessions)
    }

    /// The messages and tool calls that hold some words.
    pub fn search(&self, request: SearchMessagesRequest) -> Stream<SearchHit> {
        rows!(self.sessions().search_messages(request).hits)
    }

    /// The runs of any session that meet a filter, newest first.
    pub fn search_runs(&self, request: SearchRunsRequest) -> Stream<FoundRun> {
        rows!(self.sessions().search_runs(request).runs)
    }

    /// The figures of tools, models or agents.
    pub fn statistics(&self, request: GetStatisticsRequest) -> Stream<Statistic> {
        rows!(self.sessions().get_statistics(request).statistics)
    }

    /// A webhook's deliveries, newest first.
    pub fn list_deliveries(&self, request: ListDeliveriesRequest) -> Stream<Delivery> {
        rows!(self.admin().list_deliveries(request).deliveries)
    }

    /// Sums of tokens and cost.
    pub fn list_usage(&self, request: ListUsageRequest) -> Stream<UsageSum> {
        rows!(self.sessions().list_usage(request).sums)
    }

    /// The tenants, by name. It takes the operator's key.
    pub fn list_tenants(&self, request: ListTenantsRequest) -> Stream<Tenant> {
        rows!(self.admin().list_tenants(request).tenants)
    }

    /// What each tenant has spent. It takes the operator's key.
    pub fn list_tenant_usage(&self, request: ListTenantUsageRequest) -> Stream<TenantUsage> {
        rows!(self.sessions().list_tenant_usage(request).sums)
    }

    /// Checks sessions against their logs, a few for each item. It takes the operator's key.
    pub fn verify(&self, request: VerifyRequest) -> Stream<VerifyResponse> {
        pages!(self.sessions().verify(request))
    }

    /// The newest version of each of the tenant's agents, by name.
    pub fn list_agents(&self, request: ListAgentsRequest) -> Stream<Agent> {
        rows!(self.admin().list_agents(request).agents)
    }

    /// The notes that the tenant's agents have saved, newest first.
    pub fn list_notes(&self, request: ListNotesRequest) -> Stream<Note> {
        rows!(self.admin().list_notes(request).notes)
    }

    /// The tenant's budgets, and what has been spent of each.
    pub fn list_budgets(&self, request: ListBudgetsRequest) -> Stream<Budget> {
        rows!(self.admin().list_budgets(request).budgets)
    }

    /// The ids of the sessions that are or were an end user's, and of their forks.
    pub fn list_end_user_sessions(&self, end_user: &str) -> Stream<String> {
        let request = ListEndUserSessionsRequest { end_user: end_user.into(), ..Default::default() };
        rows!(self.admin().list_end_user_sessions(request).session_ids)
    }

    /// The tenant's keys, oldest first.
    pub fn list_keys(&self, request: ListKeysRequest) -> Stream<Key> {
        rows!(self.admin().list_keys(request).keys)
    }

    /// The audit log, newest first.
    pub fn list_audit_entries(&self, request: ListAuditEntriesRequest) -> Stream<AuditEntry> {
        rows!(self.admin().list_audit_entries(request).entries)
    }

    /// A session's runs.
    pub fn list_runs(&self, request: ListRunsRequest) -> Stream<Run> {
        rows!(self.sessions().list_runs(request).runs)
    }

    /// The checkpoints that a session points to.
    pub fn list_checkpoints(&self, request: ListCheckpointsRequest) -> Stream<Checkpoint> {
        rows!(self.sessions().list_checkpoints(request).checkpoints)
    }

    /// A session's log. A large payload is left in its blob: see [`Client::fill_event`].
    pub fn list_events(&self, request: ListEventsRequest) -> Stream<Event> {
        rows!(self.sessions().list_events(request).events)
    }

    /// A session's history, with every part whole.
    pub fn list_messages(&self, request: ListMessagesRequest) -> Stream<Message> {
        let (client, session_id, at_seq) = (self.clone(), request.session_id.clone(), request.at_seq);
        let messages: Stream<Message> = rows!(self.sessions().list_messages(request).messages);

        let fill = move |message| {
            let (client, session_id) = (client.clone(), session_id.clone());
            async move { client.fill_message_at(&session_id, message, at_seq).await }
        };
        messages.and_then(fill).boxed()
    }
}
