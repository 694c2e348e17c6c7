//! Appending. The server knows a retry by its event ids, so an append is always safe to repeat.

use crate::v1::{AppendRequest, AppendResponse, Event};
use crate::{Client, Result};

impl Client {
    /// Appends events to a session, which its first write creates. Keep one append in flight per run.
    ///
    /// It waits at a rate limit, and retries while the server is unavailable, so a receipt may call a new event a
    /// duplicate. If an event fails, those before it are stored, and [`Error::metadata`](crate::Error::metadata)
    /// has its `index`.
    pub async fn append(
        &self,
        session_id: &str,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<AppendResponse> {
        let events = events.into_iter().collect();
        self.append_with(AppendRequest { session_id: session_id.into(), events, ..Default::default() }).await
    }

    /// Like [`Client::append`], with a lease token or any other option.
    pub async fn append_with(&self, request: AppendRequest) -> Result<AppendResponse> {
        self.retrying(|| async { self.ingest().append(request.clone()).await }).await
    }
}
