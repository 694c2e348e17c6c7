//! Deleting: a session now, or sessions once they are idle.

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::v1::{DeleteSessionResponse, SetRetentionRequest, SetRetentionResponse};
use turnlog_store::Name;

use crate::Ingest;

impl Ingest {
    pub(crate) async fn delete(&self, key: &SessionKey) -> Result<DeleteSessionResponse, Fault> {
        let already_deleted = !self.journal.delete_session(key, None).await?;

        if already_deleted && !matches!(self.host.store.look_up(key).await?, Name::Deleted { .. }) {
            return Err(key.not_found());
        }
        Ok(DeleteSessionResponse { already_deleted })
    }

    pub(crate) async fn retain(
        &self,
        caller: &Caller,
        request: SetRetentionRequest,
    ) -> Result<SetRetentionResponse, Fault> {
        let retention =
            request.retention.ok_or_else(|| Reason::InvalidRequest.because("retention is missing"))?;
        caller.audit_target(&format!("idle_seconds={}", retention.idle_seconds));

        self.host.store.set_retention(caller.tenant()?, retention).await?;
        Ok(SetRetentionResponse { retention: Some(retention) })
    }
}
