//! The only reader of a log: a stretch of it, in order, within its tenant's share of memory.
//!
//! Large payloads and files stay references until [`Journal::resolve`] is asked for them.
//!
//! Each read is a task of its own, since a reader that is not being polled, as a stalled viewer is not, must hold no
//! database connection. The task hands its events over a few at a time, and drops the rest if they are not taken.

use std::time::Duration;
use std::vec;

use prost::Message;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;
use turnlog_core::{Fault, Reason};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{Event, Part};
use turnlog_quotas::{Reservation, Work};
use turnlog_store::{SessionRef, ShortLog, Store, Stretch};

use crate::Journal;

/// About the most that one read of the store takes.
const READ_BYTES: usize = 2 * 1_024 * 1_024;
const BATCH_BYTES: usize = 64 * 1_024;
const IDLE_LIMIT: Duration = Duration::from_secs(1);

type Batches = mpsc::Receiver<Result<Batch, Fault>>;

/// A stretch of one session's log.
pub struct Replay {
    unread: Unread,
    batch: Option<Batch>,
    reading: Option<(Batches, AbortOnDropHandle<()>)>,
}

#[derive(Clone)]
struct Unread {
    store: Store,
    work: Work,
    session: SessionRef,
    after_seq: u64,
    through_seq: u64,
    /// When the event at `after_seq` was committed, if that is known and the log must still have that very event.
    anchor_time_us: Option<i64>,
    is_anchored: bool,
}

/// A few events, with the memory for them.
pub(crate) struct Batch {
    pub events: vec::IntoIter<Event>,
    _memory: Reservation,
}

impl Journal {
    /// The events after `after_seq`, up to `through_seq`, which must not lie past the head.
    pub fn replay(&self, work: &Work, session: SessionRef, after_seq: u64, through_seq: u64) -> Replay {
        let (store, work) = (self.store.clone(), work.clone());
        let unread =
            Unread { store, work, session, after_seq, through_seq, anchor_time_us: None, is_anchored: false };
        Replay { unread, batch: None, reading: None }
    }

    /// Short stretches of many logs of the work's tenant, in one read. Keep the reservation until each has been unpacked.
    #[allow(clippy::disallowed_methods, reason = "this is the one reader")]
    pub async fn replay_short(
        &self,
        work: &Work,
        stretches: &[Stretch],
    ) -> Result<(Vec<ShortLog>, Reservation), Fault> {
        let memory = work.reserve(READ_BYTES + stretches.len() * ShortLog::MAX_BYTES).await?;
        Ok((self.store.read_short_logs(work.tenant(), stretches).await?, memory))
    }
}

impl Replay {
    /// Has it fail as `unavailable` if a failover has replaced the event before it, or one that it has given.
    pub(crate) fn anchored_at(mut self, commit_time_us: Option<i64>) -> Replay {
        (self.unread.anchor_time_us, self.unread.is_anchored) = (commit_time_us, true);
        self
    }

    /// The next event, as it is stored. This is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Event>, Fault> {
        tokio::task::coop::consume_budget().await;
        if self.batch.as_ref().is_none_or(|batch| batch.events.len() == 0) {
            self.batch = None;
            self.batch = self.next_batch().await?;
        }
        Ok(self.batch.as_mut().and_then(|batch| batch.events.next()))
    }

    pub(crate) async fn next_batch(&mut self) -> Result<Option<Batch>, Fault> {
        let unread = &mut self.unread;

        while unread.after_seq < unread.through_seq {
            let (batches, _) = self.reading.get_or_insert_with(|| {
                let (sender, batches) = mpsc::channel(1);
                (batches, AbortOnDropHandle::new(tokio::spawn(unread.clone().send(sender).in_current_span())))
            });
            let Some(batch) = batches.recv().await.transpose()? else {
                self.reading = None;
                continue;
            };

            if let Some(last) = batch.events.as_slice().last() {
                unread.after_seq = last.seq;
                unread.anchor_time_us = last.commit_time.map(to_micros).filter(|_| unread.is_anchored);
            }
            return Ok(Some(batch));
        }
        Ok(None)
    }
}

impl Unread {
    async fn send(self, batches: mpsc::Sender<Result<Batch, Fault>>) {
        match self.read().await {
            Ok(read) => {
                for batch in read {
                    if batches.send_timeout(Ok(batch), IDLE_LIMIT).await.is_err() {
                        return;
                    }
                }
            }
            Err(fault) => drop(batches.send(Err(fault)).await),
        }
    }

    #[allow(clippy::disallowed_methods, reason = "this is the one reader")]
    async fn read(&self) -> Result<Vec<Batch>, Fault> {
        let _memory = self.work.reserve(READ_BYTES).await?;
        let events = self.store.read_log(self.session, self.after_seq, self.through_seq).await?;

        // The anchor is checked afterwards, so that no failover fits between the check and the read.
        if self.anchor_time_us.is_some()
            && self.store.commit_time_us(self.session, self.after_seq).await? != self.anchor_time_us
        {
            return Err(Reason::Unavailable.because("the log has changed, as after a database failover"));
        }

        let (mut events, mut batches) = (events.into_iter(), Vec::new());
        while events.len() > 0 {
            let mut size_bytes = 0;
            let taken = std::iter::from_fn(|| {
                let event = if size_bytes < BATCH_BYTES { events.next()? } else { return None };
                size_bytes += event_bytes(&event);
                Some(event)
            });
            let events = taken.collect::<Vec<_>>().into_iter();
            batches.push(Batch { events, _memory: self.work.charge(size_bytes) });
        }
        Ok(batches)
    }
}

impl Batch {
    pub fn of(events: &[Event], work: &Work) -> Batch {
        Batch {
            events: Vec::from(events).into_iter(),
            _memory: work.charge(events.iter().map(event_bytes).sum()),
        }
    }
}

fn event_bytes(event: &Event) -> usize {
    size_of::<Event>() + size_of_val::<[Part]>(event.parts()) + event.encoded_len()
}
