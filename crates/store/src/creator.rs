//! Who created a session.

use turnlog_core::keyed;

use crate::{Result, Store, StoredSession};

impl Store {
    /// Whether an end user's token created the session, which its first event tells. A fork has a copy of that event,
    /// but only a key can make one.
    pub async fn is_created_by_end_user(&self, stored: &StoredSession) -> Result<bool> {
        if stored.header.forked_from.is_some() {
            return Ok(false);
        }

        // As a range, the prefix is looked up in the index, and the log is not read.
        let query = sqlx::query_scalar(
            "SELECT EXISTS (
                 SELECT FROM session_events
                 WHERE tenant_id = $1 AND session_uuid = $2 AND event_id BETWEEN $3 AND $4 AND seq = 1
             )",
        );
        let (first_id, last_id) = keyed::event_id_range(keyed::Purpose::EndUser);
        let query =
            query.bind(stored.session.tenant.0).bind(stored.session.uuid).bind(first_id).bind(last_id);
        Ok(query.fetch_one(&self.pool).await?)
    }
}
