//! A session's log, as it is stored.

use prost::Message;
use turnlog_access::Reader;
use turnlog_core::{Fault, Reason, SessionKey, parts};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{Event, ListEventsRequest, ListEventsResponse};

use super::page_size;
use crate::Projector;

/// With the largest event after this much, a page is still well under what a gRPC client takes.
const FULL_PAGE_BYTES: usize = 1_024 * 1_024;

impl Projector {
    pub(crate) async fn event(&self, key: &SessionKey, seq: u64) -> Result<Event, Fault> {
        let stored = self.journal.session(key).await?;
        if !(1..=stored.head_seq).contains(&seq) {
            return Err(Reason::NotFound
                .because(format!("there is no seq {seq}: the log has 1 to {}", stored.head_seq)));
        }
        Ok(self.host.store.read_event(stored.session, seq).await?)
    }

    pub(crate) async fn events(
        &self,
        Reader { key, caller }: &Reader,
        request: &ListEventsRequest,
    ) -> Result<ListEventsResponse, Fault> {
        let tokens = PageTokens::new("events", &request.session_id);
        let after_seq = tokens.read(&request.page_token)?.unwrap_or(request.after_seq);

        let stored = self.journal.session(key).await?;
        stored.check_cursor(after_seq)?;

        let through_seq = stored.head_seq.min(after_seq + page_size(request.page_size) as u64);
        let mut replay = self.journal.replay(&caller.work, stored.session, after_seq, through_seq);
        let (mut events, mut size_bytes) = (Vec::new(), 0);
        while size_bytes < FULL_PAGE_BYTES
            && let Some(event) = replay.next().await?
        {
            size_bytes += event.encoded_len() + parts::overhead_bytes(event.parts());
            events.push(event);
        }

        let next_page_token =
            tokens.after(events.last().map(|event| event.seq).filter(|seq| *seq < stored.head_seq));
        Ok(ListEventsResponse { events, next_page_token, head_seq: stored.head_seq })
    }
}
