//! Bringing one session's read models up to its head. The background worker, every query and a rebuild share this.
//!
//! Deltas alone are not worth a write. They are folded in memory, and the caller lays them over what it reads.

use std::mem;

use prost::Message as _;
use turnlog_core::{Fault, Reason, SessionKey, TenantId};
use turnlog_history::{History, is_discardable};
use turnlog_journal::Artifacts;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Message, Session};
use turnlog_search::terms_of;
use turnlog_store::{MessageRow, Projection, Rebuild, SessionRef, StoredSession, UsageRow};

use crate::Projector;
use crate::compute::compute;

/// A long stretch is saved in steps of about this size, which bounds memory.
pub(crate) const STEP_BYTES: usize = 128 * 1_024;
/// A tail of deltas is saved once it is this long, so that polling a long answer does not grow dearer.
const TAIL_EVENTS: u64 = 4_096;

/// A session's history at its head, or later.
pub(crate) struct Projected {
    pub session: SessionRef,
    /// Its pending changes are those that the read models lack.
    pub history: History,
    /// The session as the read models have it.
    pub saved: Session,
    /// They were moved there just now.
    pub has_saved: bool,
    /// A fork's log is a copy up to here.
    inherited_seq: u64,
    usage: Vec<UsageRow>,
    disowns_usage: bool,
}

impl Projector {
    /// Brings the session's read models up to its head. One that cannot be read is set aside.
    pub(crate) async fn project(&self, key: &SessionKey) -> Result<Projected, Fault> {
        let projected = self.race_to_head(key).await;
        if let Err(fault) = &projected {
            self.host.store.set_aside_if_unreadable(key, fault).await;
        }
        projected
    }

    /// Gives `None` while the disk is too full for the read models to grow. The log can still be replayed then.
    pub(crate) async fn project_if_room(&self, key: &SessionKey) -> Result<Option<Projected>, Fault> {
        match self.project(key).await {
            Err(fault) if fault.reason == Reason::StorageFull => Ok(None),
            projected => projected.map(Some),
        }
    }

    /// The session, for a query that only its read models can answer. They are as current as the disk allows.
    pub(crate) async fn freshen(&self, key: &SessionKey) -> Result<SessionRef, Fault> {
        match self.project_if_room(key).await? {
            Some(projected) => Ok(projected.session),
            None => Ok(self.journal.session(key).await?.session),
        }
    }

    async fn race_to_head(&self, key: &SessionKey) -> Result<Projected, Fault> {
        // Losing the race means that another has moved the cursor on, or that the session is gone, so this ends.
        loop {
            let stored = self.journal.session(key).await?;
            stored.check_not_set_aside()?;
            let checkpoint = self.host.store.checkpoint(stored.session).await?;
            let history = checkpoint.map_or_else(|| History::new(key.id()), History::resume);

            if let Some(projected) = self.try_to_project(&stored, history, None).await? {
                return Ok(projected);
            }
        }
    }

    /// Goes on from `history`, and saves within `rebuild` if there is one. Gives `None` if it lost a race.
    pub(crate) async fn try_to_project(
        &self,
        stored: &StoredSession,
        history: History,
        mut rebuild: Option<&mut Rebuild>,
    ) -> Result<Option<Projected>, Fault> {
        let &StoredSession { session, head_seq, .. } = stored;
        let mut projected = Projected::new(stored, history);

        let mut seq = projected.saved.head_seq;
        let (mut is_notable, mut unsaved_bytes) = (false, 0);

        while seq < head_seq {
            for mut event in self.host.store.read_log(session, seq, head_seq).await? {
                self.journal.resolve(session.tenant, &mut event, Artifacts::Referenced).await?;
                projected.apply(&event);
                seq = event.seq;
                // A rebuild must not leave the cursor short of where it found it.
                is_notable |= !event.is_delta() || rebuild.is_some();
                unsaved_bytes += event.encoded_len();

                let is_worth_saving = is_notable || seq - projected.saved.head_seq >= TAIL_EVENTS;
                if is_worth_saving && (seq == head_seq || unsaved_bytes >= STEP_BYTES) {
                    let projection = projected.take_projection().await?;
                    let has_moved = match &mut rebuild {
                        Some(rebuild) => rebuild.save_projection(session, &projection).await?,
                        None => self.host.store.save_projection(session, &projection).await?,
                    };
                    if !has_moved {
                        return Ok(None);
                    }
                    (is_notable, unsaved_bytes) = (false, 0);
                }
            }
        }
        Ok(Some(projected))
    }
}

impl Projected {
    pub fn new(stored: &StoredSession, history: History) -> Projected {
        Projected {
            session: stored.session,
            saved: history.session(),
            history,
            has_saved: false,
            inherited_seq: stored.header.forked_from.as_ref().map_or(0, |origin| origin.seq),
            usage: Vec::new(),
            disowns_usage: false,
        }
    }

    pub fn apply(&mut self, event: &Event) {
        self.history.apply(event);

        match &event.body {
            Some(Body::UsageReported(report)) if event.seq > self.inherited_seq => {
                self.usage.push(UsageRow {
                    seq: event.seq,
                    time_us: event.happened_at().map_or(0, to_micros),
                    model: report.model.clone(),
                    usage: report.usage.unwrap_or_default(),
                })
            }
            // A fork that was imported from its export is known to be one only here.
            Some(Body::SessionUpdated(update)) if update.forked_from.is_some() => {
                self.usage.clear();
                self.disowns_usage = true;
            }
            _ => {}
        }
    }

    /// What the read models lack, which they are from now on taken to have.
    pub async fn take_projection(&mut self) -> Result<Projection, Fault> {
        let changes = self.history.take_changes();
        let summary = self.history.session();
        self.has_saved = true;

        Ok(Projection {
            before: mem::replace(&mut self.saved, summary.clone()),
            summary,
            checkpoint: self.history.checkpoint(),
            upserted: message_rows(self.session.tenant, changes.upserted).await?,
            removed: changes.removed,
            discarded_runs: changes.discarded_runs,
            usage: mem::take(&mut self.usage),
            disowns_usage: mem::take(&mut self.disowns_usage),
        })
    }
}

async fn message_rows(tenant: TenantId, messages: Vec<Message>) -> Result<Vec<MessageRow>, Fault> {
    let size_bytes = messages.iter().map(Message::encoded_len).sum();
    let row = move |message| MessageRow {
        discardable: is_discardable(&message),
        terms: terms_of(tenant, &message),
        message,
    };
    compute(size_bytes, move || messages.into_iter().map(row).collect()).await
}
