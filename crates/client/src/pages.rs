//! Lists as streams, which fetch a page only when the one before is used up.

use async_stream::try_stream;
use futures::{StreamExt, TryStreamExt};

use crate::v1::{
    AuditEntry, Checkpoint, Event, GetSessionRequest, Key, ListAuditEntriesRequest, ListCheckpointsRequest,
    ListEventsRequest, ListKeysRequest, ListMessagesRequest, ListRunsRequest, ListSessionsRequest,
    ListTenantUsageRequest, ListTenantsRequest, ListUsageRequest, Message, Run, SearchHit,
    SearchMessagesRequest, Session, Tenant, TenantUsage, UsageSum,
};
use crate::{Client, Result, Stream};

/// The generated requests and responses page alike, but share no trait.
macro_rules! pages {
    ($client:expr, $method:ident, $request:expr, $field:ident) => {
        pages!($client, sessions, $method, $request, $field)
    };
    ($client:expr, $service:ident, $method:ident, $request:expr, $field:ident) => {{
        let (client, mut request) = ($client.clone(), $request);
        Box::pin(try_stream! {
            loop {
                let page = client.retrying(|| async { client.$service().$method(request.clone()).await }).await?;
                for entry in page.$field {
                    yield entry;
                }
                if page.next_page_token.is_empty() {
                    break;
                }
                request.page_token = page.next_page_token;
            }
        })
    }};
}

impl Client {
    /// Describes a session.
    pub async fn get_session(&self, session_id: &str) -> Result<Session> {
        self.get_session_at(session_id, 0).await
    }

    /// Describes a session as it stood just after the event at `at_seq`. Zero means now.
    pub async fn get_session_at(&self, session_id: &str, at_seq: u64) -> Result<Session> {
        let request = GetSessionRequest { session_id: session_id.into(), at_seq };
        let response = self.retrying(|| async { self.sessions().get_session(request.clone()).await }).await?;
        Ok(response.session.unwrap_or_default())
    }

    /// The tenant's sessions, newest first.
    pub fn list_sessions(&self, request: ListSessionsRequest) -> Stream<Session> {
        pages!(self, list_sessions, request, sessions)
    }

    /// The messages and tool calls that hold some words.
    pub fn search(&self, request: SearchMessagesRequest) -> Stream<SearchHit> {
        pages!(self, search_messages, request, hits)
    }

    /// Sums of tokens and cost.
    pub fn list_usage(&self, request: ListUsageRequest) -> Stream<UsageSum> {
        pages!(self, list_usage, request, sums)
    }

    /// The tenants, by name. It takes the operator's key.
    pub fn list_tenants(&self, request: ListTenantsRequest) -> Stream<Tenant> {
        pages!(self, admin, list_tenants, request, tenants)
    }

    /// What each tenant has spent. It takes the operator's key.
    pub fn list_tenant_usage(&self, request: ListTenantUsageRequest) -> Stream<TenantUsage> {
        pages!(self, list_tenant_usage, request, sums)
    }

    /// The tenant's keys, oldest first.
    pub fn list_keys(&self, request: ListKeysRequest) -> Stream<Key> {
        pages!(self, admin, list_keys, request, keys)
    }

    /// The audit log, newest first.
    pub fn list_audit_entries(&self, request: ListAuditEntriesRequest) -> Stream<AuditEntry> {
        pages!(self, admin, list_audit_entries, request, entries)
    }

    /// A session's runs.
    pub fn list_runs(&self, request: ListRunsRequest) -> Stream<Run> {
        pages!(self, list_runs, request, runs)
    }

    /// The checkpoints that a session points to.
    pub fn list_checkpoints(&self, request: ListCheckpointsRequest) -> Stream<Checkpoint> {
        pages!(self, list_checkpoints, request, checkpoints)
    }

    /// A session's log. A large payload is left in its blob: see [`Client::fill_event`].
    pub fn list_events(&self, request: ListEventsRequest) -> Stream<Event> {
        pages!(self, list_events, request, events)
    }

    /// A session's history, with every part whole.
    pub fn list_messages(&self, request: ListMessagesRequest) -> Stream<Message> {
        let (client, session_id, at_seq) = (self.clone(), request.session_id.clone(), request.at_seq);
        let messages: Stream<Message> = pages!(self, list_messages, request, messages);

        let fill = move |message| {
            let (client, session_id) = (client.clone(), session_id.clone());
            async move { client.fill_message_at(&session_id, message, at_seq).await }
        };
        messages.and_then(fill).boxed()
    }
}
