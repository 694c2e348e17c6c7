//! Reading a session's history.

use turnlog_proto::v1::Message;

use crate::page::Listing;
use crate::{Page, Result, SeqPage, SessionRef, Store};

impl Store {
    /// A page of messages, and the cursor at which they stood.
    pub async fn list_messages(&self, session: SessionRef, page: SeqPage) -> Result<(Page<Message>, u64)> {
        let mut snapshot = self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;

        let cursor_seq: Option<i64> = sqlx::query_scalar(
            "SELECT cursor_seq FROM session_summaries WHERE tenant_id = $1 AND session_uuid = $2",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .fetch_optional(&mut *snapshot)
        .await?;

        let listing = Listing { table: "messages", seq_column: "seq", body_column: "message" };
        let page = listing.read(&mut *snapshot, session, page).await?;

        snapshot.commit().await?;
        Ok((page, cursor_seq.unwrap_or(0) as u64))
    }
}
