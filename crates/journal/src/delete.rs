//! Deleting a session. It needs no reducer and reads nothing of the session, so it works on a damaged one too.

use turnlog_bus::{Notice, Topic};
use turnlog_core::{Fault, SessionKey};
use uuid::Uuid;

use crate::Journal;

impl Journal {
    /// Deletes the session, if there is one and it is at `version` where that is given, and tells its followers.
    /// Tells whether it did.
    pub async fn delete_session(&self, key: &SessionKey, version: Option<i64>) -> Result<bool, Fault> {
        if !self.store.delete_session(key, version).await? {
            return Ok(false);
        }

        let notice = Notice {
            key: key.clone(),
            uuid: Uuid::nil(),
            head_seq: 0,
            row: None,
            previous_time_us: 0,
            trace_parent: String::new(),
        };
        self.bus.publish_commit(Topic::All, &notice).await;
        self.bus.announce_changes(key.tenant()).await;
        Ok(true)
    }
}
