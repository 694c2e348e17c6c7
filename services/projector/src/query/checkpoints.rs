//! A session's checkpoints. Each stands on its own event, so a page is whatever a stretch of the log holds.

use prost::Message;
use turnlog_access::Reader;
use turnlog_core::Fault;
use turnlog_host::PageTokens;
use turnlog_proto::v1::{Checkpoint, ListCheckpointsRequest, ListCheckpointsResponse};

use super::{PAGE_BYTES, page_size};
use crate::Projector;

/// How much of the log one page may look at.
const EVENTS_PER_PAGE: u64 = 65_536;
const LOG_BYTES_PER_PAGE: usize = 16 * 1_024 * 1_024;

impl Projector {
    pub(crate) async fn checkpoints(
        &self,
        Reader { key, caller }: &Reader,
        request: &ListCheckpointsRequest,
    ) -> Result<ListCheckpointsResponse, Fault> {
        let tokens = PageTokens::new("checkpoints", &request.session_id);
        let max_rows = page_size(request.page_size);
        let stored = self.journal.session(key).await?;
        let mut seq = tokens.read(&request.page_token)?.unwrap_or(0);
        stored.check_cursor(seq)?;

        let through_seq = stored.head_seq.min(seq + EVENTS_PER_PAGE);
        let mut replay = self.journal.replay(&caller.work, stored.session, seq, through_seq);
        let (mut checkpoints, mut log_bytes, mut page_bytes) = (Vec::new(), 0, 0);

        while log_bytes < LOG_BYTES_PER_PAGE
            && let Some(event) = replay.next().await?
        {
            if let Some(checkpoint) = turnlog_views::checkpoints([&event]).pop().map(describe) {
                page_bytes += checkpoint.encoded_len();
                if checkpoints.len() == max_rows || page_bytes > PAGE_BYTES {
                    break;
                }
                checkpoints.push(checkpoint);
            }
            (seq, log_bytes) = (event.seq, log_bytes + event.encoded_len());
        }

        let next_page_token = tokens.after((seq < stored.head_seq).then_some(seq));
        Ok(ListCheckpointsResponse { checkpoints, next_page_token })
    }
}

fn describe(checkpoint: turnlog_views::Checkpoint) -> Checkpoint {
    Checkpoint {
        resumable: checkpoint.is_resumable(),
        obstacle: checkpoint.obstacle.map(|obstacle| obstacle.describe().to_owned()).unwrap_or_default(),
        checkpoint_id: checkpoint.checkpoint_id,
        seq: checkpoint.seq,
        time: checkpoint.time,
        run_id: checkpoint.run_id,
        scope_id: checkpoint.scope_id,
        framework: checkpoint.framework,
        reference: checkpoint.reference,
        next_node: checkpoint.next_node,
    }
}
