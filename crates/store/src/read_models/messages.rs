//! Reading a session's history.

use turnlog_core::parts;
use turnlog_proto::v1::Message;

use crate::page::{Listing, decode_sized};
use crate::{BEGIN_SNAPSHOT, Page, Result, SeqPage, SessionRef, Store, to_sql};

impl Store {
    /// A page of messages, and the cursor at which they stood. It ends before a message of more than `max_bytes`,
    /// and fails as [`crate::Error::Oversize`] if that is the first.
    ///
    /// It leaves out the messages that had been taken back by `hidden_through_seq`.
    pub async fn list_messages(
        &self,
        session: SessionRef,
        page: SeqPage,
        hidden_through_seq: u64,
        max_bytes: usize,
    ) -> Result<(Page<Message>, u64)> {
        let mut snapshot = self.pool.begin_with(BEGIN_SNAPSHOT).await?;

        let cursor_seq: Option<i64> = sqlx::query_scalar(
            "SELECT cursor_seq FROM session_summaries WHERE tenant_id = $1 AND session_uuid = $2",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .fetch_optional(&mut *snapshot)
        .await?;

        let listing = Listing {
            table: "messages",
            seq_column: "seq",
            body_column: "message",
            rewind_column: "rewind_seq",
            hidden_through_seq,
            complete: |message: &mut Message, rewind_seq| {
                message.rewind_seq = rewind_seq;
                parts::overhead_bytes(&message.parts)
            },
        };
        let page = listing.read(&mut *snapshot, session, page, max_bytes).await?;

        snapshot.commit().await?;
        Ok((page, cursor_seq.unwrap_or(0) as u64))
    }

    /// The first message after `after_seq` that has `text` anywhere in its encoding, under the same limit.
    pub async fn message_quoting(
        &self,
        session: SessionRef,
        text: &str,
        after_seq: u64,
        max_bytes: usize,
    ) -> Result<Option<Message>> {
        let row = sqlx::query_as(
            "SELECT octet_length(message), CASE WHEN octet_length(message) <= $5 THEN message END
             FROM messages
             WHERE tenant_id = $1 AND session_uuid = $2 AND seq > $3 AND position($4 IN message) > 0
             ORDER BY seq
             LIMIT 1",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(after_seq))
        .bind(text.as_bytes())
        .bind(to_sql(max_bytes as u64));
        decode_sized(row.fetch_optional(&self.pool).await?)
    }
}
