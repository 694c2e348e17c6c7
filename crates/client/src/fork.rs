//! Forking. The server knows a retry by its key, so with one a fork is safe to repeat.

use uuid::Uuid;

use crate::v1::{ForkRequest, ForkResponse};
use crate::{Client, Result};

impl Client {
    /// Makes a new session from the beginning of another, and retries while the server is unavailable.
    ///
    /// A request with no key is given one. With no name for the new session, the key is its name.
    pub async fn fork(&self, mut request: ForkRequest) -> Result<ForkResponse> {
        if request.key.is_empty() {
            request.key = Uuid::new_v4().to_string();
        }
        if request.new_session_id.is_empty() {
            request.new_session_id.clone_from(&request.key);
        }
        self.retrying(|| async { self.control().fork(request.clone()).await }).await
    }
}
