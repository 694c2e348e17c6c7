//! Lists as streams, which fetch a page only when the one before is used up.

use async_stream::try_stream;
use futures::{StreamExt, TryStreamExt};

use crate::v1::{
    Event, GetSessionRequest, ListEventsRequest, ListMessagesRequest, ListRunsRequest, ListSessionsRequest,
    Message, Run, Session,
};
use crate::{Client, Result, Stream};

/// The generated requests and responses page alike, but share no trait.
macro_rules! pages {
    ($client:expr, $method:ident, $request:expr, $field:ident) => {{
        let (client, mut request) = ($client.clone(), $request);
        Box::pin(try_stream! {
            loop {
                let page = client.retrying(|| async { client.sessions().$method(request.clone()).await }).await?;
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
        let request = GetSessionRequest { session_id: session_id.into() };
        let response = self.retrying(|| async { self.sessions().get_session(request.clone()).await }).await?;
        Ok(response.session.unwrap_or_default())
    }

    /// The tenant's sessions, newest first.
    pub fn list_sessions(&self, request: ListSessionsRequest) -> Stream<Session> {
        pages!(self, list_sessions, request, sessions)
    }

    /// A session's runs.
    pub fn list_runs(&self, request: ListRunsRequest) -> Stream<Run> {
        pages!(self, list_runs, request, runs)
    }

    /// A session's log. A large payload is left in its blob: see [`Client::fill_event`].
    pub fn list_events(&self, request: ListEventsRequest) -> Stream<Event> {
        pages!(self, list_events, request, events)
    }

    /// A session's history, with every part whole.
    pub fn list_messages(&self, request: ListMessagesRequest) -> Stream<Message> {
        let (client, session_id) = (self.clone(), request.session_id.clone());
        let messages: Stream<Message> = pages!(self, list_messages, request, messages);

        let fill = move |message| {
            let (client, session_id) = (client.clone(), session_id.clone());
            async move { client.fill_message(&session_id, message).await }
        };
        messages.and_then(fill).boxed()
    }
}
