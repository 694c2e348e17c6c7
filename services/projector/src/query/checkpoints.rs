//! A session's checkpoints. Each stands on its own event, so a page is whatever a stretch of the log holds.

use turnlog_core::{Fault, SessionKey};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{Checkpoint, ListCheckpointsRequest, ListCheckpointsResponse};

use super::{page_size, trim_to_fit};
use crate::Projector;

/// How many reads of the log one page may take. Each is bounded in bytes.
const READS_PER_PAGE: usize = 32;

impl Projector {
    pub(crate) async fn checkpoints(
        &self,
        key: &SessionKey,
        request: &ListCheckpointsRequest,
    ) -> Result<ListCheckpointsResponse, Fault> {
        let tokens = PageTokens::new("checkpoints", &request.session_id);
        let max_rows = page_size(request.page_size);
        let stored = self.journal.session(key).await?;
        let mut seq = tokens.read(&request.page_token)?.unwrap_or(0);
        stored.check_cursor(seq)?;

        let mut checkpoints = Vec::new();
        for _ in 0..READS_PER_PAGE {
            let events = self.host.store.read_log(stored.session, seq, stored.head_seq).await?;
            let Some(last) = events.last() else { break };
            seq = last.seq;
            checkpoints.extend(turnlog_views::checkpoints(&events).into_iter().map(describe));

            let is_overfull = checkpoints.len() > max_rows;
            checkpoints.truncate(max_rows);
            if trim_to_fit(&mut checkpoints) || is_overfull {
                let next_page_token = tokens.after(checkpoints.last().map(|last| last.seq));
                return Ok(ListCheckpointsResponse { checkpoints, next_page_token });
            }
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
