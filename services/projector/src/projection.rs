//! Bringing one session's read models up to its head. The background worker, every query and a rebuild share this.
//!
//! Deltas alone are not worth a write. They are folded in memory, and the caller lays them over what it reads.

use std::cmp::Ordering;
use std::time::Duration;

use tokio::time::Instant;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_journal::Artifacts;
use turnlog_quotas::Work;
use turnlog_store::{Rebuild, SessionRef, StoredSession};

use crate::Projector;
use crate::fetch::fetch;
use crate::projected::{Projected, VERSION, beginning};

/// How long a query waits for read models of an older version to be remade, before it takes them as they are.
const REMAKE_PATIENCE: Duration = Duration::from_secs(10);
const REMAKE_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// How far a projection has come.
pub(crate) enum Progress {
    /// To the head, or later.
    Done(Box<Projected>),
    /// Its time is up.
    Paused,
    /// Another projector has moved the cursor on, or the session is gone.
    Overtaken,
    /// The read models are of an older version, and are to be remade.
    Outdated,
    /// A newer release made the read models, or wrote an event. The cursor is left for a projector of that release.
    Newer,
}

impl Projector {
    /// Brings the session's read models toward its head, until `pause_time`. One that cannot be read is set aside.
    pub(crate) async fn project(
        &self,
        work: &Work,
        key: &SessionKey,
        pause_time: Option<Instant>,
    ) -> Result<Progress, Fault> {
        loop {
            match self.project_from_cursor(work, key, pause_time).await {
                Ok(Progress::Overtaken) if pause_time.is_none() => {}
                Ok(progress) => return Ok(progress),
                Err(fault) => {
                    self.host.store.set_aside_if_unreadable(key, &fault).await;
                    return Err(fault);
                }
            }
        }
    }

    /// The session at its head, if its read models can be brought there. If not, the log can still be replayed.
    pub(crate) async fn current(&self, work: &Work, key: &SessionKey) -> Result<Option<Projected>, Fault> {
        match self.project(work, key, None).await {
            Ok(Progress::Done(projected)) => Ok(Some(*projected)),
            Err(fault) if fault.reason != Reason::StorageFull => Err(fault),
            _ => Ok(None),
        }
    }

    /// The session, for a query that only its read models can answer. They are as current as they can be made.
    pub(crate) async fn freshen(&self, work: &Work, key: &SessionKey) -> Result<SessionRef, Fault> {
        let start = Instant::now();
        loop {
            match self.project(work, key, None).await {
                Ok(Progress::Done(projected)) => return Ok(projected.session),
                Ok(Progress::Outdated) if start.elapsed() < REMAKE_PATIENCE => {
                    tokio::time::sleep(REMAKE_POLL_INTERVAL).await
                }
                Err(fault) if fault.reason != Reason::StorageFull => return Err(fault),
                _ => return Ok(self.journal.session(key).await?.session),
            }
        }
    }

    async fn project_from_cursor(
        &self,
        work: &Work,
        key: &SessionKey,
        pause_time: Option<Instant>,
    ) -> Result<Progress, Fault> {
        let (store, stored) = (&self.host.store, self.journal.session(key).await?);
        stored.check_not_set_aside()?;

        let mut memory = work.charge(0);
        let checkpoint = fetch(&mut memory, |max_bytes| store.checkpoint(stored.session, max_bytes)).await?;
        let checkpoint = checkpoint.unwrap_or_else(|| beginning(key.id()));

        match checkpoint.version.cmp(&VERSION) {
            Ordering::Less => Ok(store.request_rebuild_of(key).await.map(|()| Progress::Outdated)?),
            Ordering::Greater => Ok(Progress::Newer),
            Ordering::Equal => {
                let projected = Projected::new(&stored, checkpoint, memory);
                self.advance(work, &stored, projected, None, pause_time).await
            }
        }
    }

    /// Goes on from `projected`, and saves within `rebuild` if there is one.
    pub(crate) async fn advance(
        &self,
        work: &Work,
        stored: &StoredSession,
        mut projected: Projected,
        mut rebuild: Option<&mut Rebuild>,
        pause_time: Option<Instant>,
    ) -> Result<Progress, Fault> {
        let &StoredSession { session, head_seq, .. } = stored;
        let mut replay = self.journal.replay(work, session, projected.saved.head_seq, head_seq);

        while let Some(mut event) = replay.next().await? {
            if event.body.is_none() {
                return Ok(Progress::Newer);
            }
            let _payloads = self.journal.resolve(work, &mut event, Artifacts::Referenced).await?;
            projected.apply(&event).await?;

            let (seq, is_last) = (event.seq, event.seq == head_seq);
            drop(event);
            // A rebuild must not leave the cursor short of where it found it.
            let is_worth_saving = projected.is_worth_saving() || rebuild.is_some();
            if !is_worth_saving || !(is_last || projected.steps.is_due()) {
                continue;
            }

            let projection = projected.take_projection();
            let has_moved = match &mut rebuild {
                Some(rebuild) => rebuild.save_projection(session, &projection).await?,
                None => !self
                    .host
                    .store
                    .save_projections(session.tenant, &[(session.uuid, projection)])
                    .await?
                    .is_empty(),
            };
            if !has_moved {
                return Ok(Progress::Overtaken);
            }

            if rebuild.is_none() && std::mem::take(&mut projected.has_cut) {
                self.cut_sessions.add(session, seq);
            }
            if !is_last && pause_time.is_some_and(|time| Instant::now() >= time) {
                return Ok(Progress::Paused);
            }
        }
        Ok(Progress::Done(projected.into()))
    }
}
