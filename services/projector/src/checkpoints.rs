//! Making a checkpoint of the model's context after each compaction or clear, so that the next turn finds one.
//!
//! Loading a context leaves its checkpoints behind, so that is all there is to do. A checkpoint is only a cache: one
//! that is missed here is made by the turn that wants it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::Notify;
use turnlog_quotas::FairQueue;
use turnlog_store::SessionRef;

use crate::Projector;

const MAX_WAITING_PER_TENANT: usize = 1_000;

/// The sessions that have had a compaction or a clear. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct CutSessions {
    waiting: Arc<Mutex<Waiting>>,
    arrival: Arc<Notify>,
}

#[derive(Default)]
struct Waiting {
    queue: FairQueue<SessionRef>,
    through_seqs: HashMap<SessionRef, u64>,
}

impl CutSessions {
    pub fn add(&self, session: SessionRef, through_seq: u64) {
        let Waiting { queue, through_seqs } = &mut *self.waiting();
        if queue.count(session.tenant) < MAX_WAITING_PER_TENANT
            && through_seqs.insert(session, through_seq).is_none()
        {
            queue.push(session.tenant, session);
            self.arrival.notify_one();
        }
    }

    fn pop(&self) -> Option<(SessionRef, u64)> {
        let mut waiting = self.waiting();
        let session = waiting.queue.pop()?;
        waiting.through_seqs.remove_entry(&session)
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) async fn run(Projector { host, journal, cut_sessions }: Projector) {
    loop {
        let Some((session, through_seq)) = cut_sessions.pop() else {
            cut_sessions.arrival.notified().await;
            continue;
        };

        let start = Instant::now();
        if let Err(fault) = journal.context(&host.memory.work(session.tenant), session, through_seq).await {
            tracing::debug!(tenant = %session.tenant, %fault, "a context got no checkpoint");
        }
        // It takes half a processor at most.
        tokio::time::sleep(start.elapsed()).await;
    }
}
