//! Bringing one session's read models up to its head. The background worker and every query share this.
//!
//! Deltas alone are not worth a write. They are folded in memory, and the caller lays them over what it reads.

use prost::Message as _;
use turnlog_core::{Fault, SessionKey};
use turnlog_journal::Artifacts;
use turnlog_store::{MessageRow, Projection, SessionRef, StoredSession};
use turnlog_views::{History, is_discardable};

use crate::Projector;

/// A long stretch is saved in steps of about this size, which bounds memory.
const STEP_BYTES: usize = 4 * 1_024 * 1_024;
/// A tail of deltas is saved once it is this long, so that polling a long answer does not grow dearer.
const TAIL_EVENTS: u64 = 4_096;

/// A session's history at its head, or later.
pub(crate) struct Projected {
    pub session: SessionRef,
    /// Its pending changes are those that the read models lack.
    pub history: History,
    /// Where the read models stand.
    pub saved_seq: u64,
    /// They were moved there just now.
    pub has_saved: bool,
}

impl Projector {
    pub(crate) async fn project(&self, key: &SessionKey) -> Result<Projected, Fault> {
        let stored = self.journal.session(key).await?;

        // Losing the race means that another has moved the cursor on, so this ends.
        loop {
            if let Some(projected) = self.try_to_project(key, &stored).await? {
                return Ok(projected);
            }
        }
    }

    async fn try_to_project(
        &self,
        key: &SessionKey,
        stored: &StoredSession,
    ) -> Result<Option<Projected>, Fault> {
        let &StoredSession { session, head_seq, .. } = stored;
        let checkpoint = self.host.store.checkpoint(session).await?;
        let history = checkpoint.map_or_else(|| History::new(key.id()), History::resume);

        let mut seq = history.session().head_seq;
        let mut projected = Projected { session, history, saved_seq: seq, has_saved: false };
        let (mut is_notable, mut unsaved_bytes) = (false, 0);

        while seq < head_seq {
            for mut event in self.host.store.read_log(session, seq, head_seq).await? {
                self.journal.resolve(session.tenant, &mut event, Artifacts::Referenced).await?;
                projected.history.apply(&event);
                seq = event.seq;
                is_notable |= !event.is_delta();
                unsaved_bytes += event.encoded_len();

                let is_worth_saving = is_notable || seq - projected.saved_seq >= TAIL_EVENTS;
                if is_worth_saving && (seq == head_seq || unsaved_bytes >= STEP_BYTES) {
                    if !self.save(&mut projected).await? {
                        return Ok(None);
                    }
                    (is_notable, unsaved_bytes) = (false, 0);
                }
            }
        }
        Ok(Some(projected))
    }

    async fn save(&self, projected: &mut Projected) -> Result<bool, Fault> {
        let changes = projected.history.take_changes();
        let rows = changes
            .upserted
            .into_iter()
            .map(|message| MessageRow { discardable: is_discardable(&message), message });

        let projection = Projection {
            after_seq: projected.saved_seq,
            summary: projected.history.session(),
            checkpoint: projected.history.checkpoint(),
            upserted: rows.collect(),
            removed: changes.removed,
            discarded_runs: changes.discarded_runs,
        };
        (projected.saved_seq, projected.has_saved) = (projection.summary.head_seq, true);
        Ok(self.host.store.save_projection(projected.session, &projection).await?)
    }
}
