//! Describing, changing, forking and deleting a session. Each call is safe to repeat, and so is retried in an outage.

use uuid::Uuid;

use crate::v1::{
    DeleteSessionRequest, DeleteSessionResponse, ForkRequest, ForkResponse, GetSessionRequest,
    PutFeedbackRequest, PutFeedbackResponse, RewindRequest, RewindResponse, Session, UpdateSessionRequest,
    UpdateSessionResponse,
};
use crate::{Client, Result};

impl Client {
    /// Describes a session.
    pub async fn get_session(&self, session_id: &str) -> Result<Session> {
        self.get_session_at(session_id, 0).await
    }

    /// Describes a session, unless there is none of that name: its first write has yet to come, or it was deleted.
    pub async fn find_session(&self, session_id: &str) -> Result<Option<Session>> {
        match self.get_session(session_id).await {
            Err(error) if error.reason() == Some("session_not_found") => Ok(None),
            session => session.map(Some),
        }
    }

    /// Describes a session as it stood just after the event at `at_seq`. Zero means now.
    pub async fn get_session_at(&self, session_id: &str, at_seq: u64) -> Result<Session> {
        let request = GetSessionRequest { session_id: session_id.into(), at_seq };
        let response = self.retrying(|| async { self.sessions().get_session(request.clone()).await }).await?;
        Ok(response.session.unwrap_or_default())
    }

    /// Makes a new session from the beginning of another.
    ///
    /// The server knows a retry by its key, so a request with none is given one. With no name for the new session,
    /// the key is its name.
    pub async fn fork(&self, mut request: ForkRequest) -> Result<ForkResponse> {
        ensure_key(&mut request.idempotency_key);
        if request.new_session_id.is_empty() {
            request.new_session_id.clone_from(&request.idempotency_key);
        }
        self.retrying(|| async { self.control().fork(request.clone()).await }).await
    }

    /// Takes back a run and all later ones, or single items. A request with no key is given one.
    pub async fn rewind(&self, mut request: RewindRequest) -> Result<RewindResponse> {
        ensure_key(&mut request.idempotency_key);
        self.retrying(|| async { self.control().rewind(request.clone()).await }).await
    }

    /// Sets a session's title, or sets or removes labels. A request with no key is given one.
    pub async fn update_session(&self, mut request: UpdateSessionRequest) -> Result<UpdateSessionResponse> {
        ensure_key(&mut request.idempotency_key);
        self.retrying(|| async { self.control().update_session(request.clone()).await }).await
    }

    /// Gives, changes or removes a score or a comment on a run. A request with no key is given one.
    pub async fn put_feedback(&self, mut request: PutFeedbackRequest) -> Result<PutFeedbackResponse> {
        ensure_key(&mut request.idempotency_key);
        self.retrying(|| async { self.control().put_feedback(request.clone()).await }).await
    }

    /// Deletes a session for good.
    pub async fn delete_session(&self, session_id: &str) -> Result<DeleteSessionResponse> {
        let request = DeleteSessionRequest { session_id: session_id.into() };
        self.retrying(|| async { self.control().delete_session(request.clone()).await }).await
    }
}

fn ensure_key(key: &mut String) {
    if key.is_empty() {
        *key = Uuid::new_v4().to_string();
    }
}
