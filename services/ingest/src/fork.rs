//! Forking a session. The command goes to the new session, since that is the one it writes.

use turnlog_core::{Fault, SessionKey, check_id};
use turnlog_proto::v1::{ForkRequest, ForkResponse};

use crate::{Ingest, ensure_key};

impl Ingest {
    pub(crate) async fn fork_session(
        &self,
        parent: &SessionKey,
        mut request: ForkRequest,
    ) -> Result<ForkResponse, Fault> {
        ensure_key(&mut request.idempotency_key);
        check_id("idempotency_key", &request.idempotency_key)?;
        check_id("new_session_id", &request.new_session_id)?;
        let key = SessionKey::new(parent.tenant(), &request.new_session_id)?;
        self.journal.send(&key, request).await
    }
}
