//! Following a session's log from a cursor, with no gap and no repeat.
//!
//! A failover to a replica that lagged loses events, and later ones take their seqs. So the cursor is a seq and that
//! event's commit time, and events are given only while the log still has that event before them.

use std::time::Duration;

use turnlog_bus::Topic;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;
use turnlog_quotas::Work;
use turnlog_store::{Error, Name, SessionRef};

use crate::replay::{Batch, Replay};
use crate::{Journal, Watch};

const RETRY_DELAY: Duration = Duration::from_millis(250);

/// Gives a session's events in order: from NATS where they follow on, and from Postgres where they do not.
pub struct Follower {
    journal: Journal,
    work: Work,
    key: SessionKey,
    watch: Watch,
    /// `None` until the session exists.
    session: Option<SessionRef>,
    cursor_seq: u64,
    /// `None` before the first event.
    cursor_time_us: Option<i64>,
    head_seq: u64,
    /// The events that follow on from the cursor, and where more are being read.
    batch: Option<Batch>,
    replay: Option<Box<Replay>>,
    has_ended: bool,
    /// There has been news of a deletion, of a failover, or of another session under this name.
    is_in_doubt: bool,
}

impl Journal {
    /// Follows a session from after `after_seq`. With a cursor of zero, it need not exist yet.
    pub async fn follow(&self, work: &Work, key: &SessionKey, after_seq: u64) -> Result<Follower, Fault> {
        let watch = self.watch(Topic::All, key).await?;
        let stored = match self.store.look_up(key).await? {
            Name::Taken(stored) => stored.check_cursor(after_seq).map(|()| Some(stored))?,
            Name::Deleted { .. } => return Err(key.deleted()),
            Name::Free if after_seq > 0 => return Err(key.not_found()),
            Name::Free => None,
        };
        let cursor_time_us = match &stored {
            Some(stored) if after_seq > 0 => self.store.commit_time_us(stored.session, after_seq).await?,
            _ => None,
        };

        Ok(Follower {
            journal: self.clone(),
            work: work.clone(),
            batch: None,
            replay: None,
            key: key.clone(),
            watch,
            session: stored.as_ref().map(|stored| stored.session),
            cursor_seq: after_seq,
            cursor_time_us,
            head_seq: stored.as_ref().map_or(0, |stored| stored.head_seq),
            has_ended: stored.is_some_and(|stored| stored.header.ended),
            is_in_doubt: false,
        })
    }
}

impl Follower {
    /// The seq of the newest event that is known to exist.
    pub fn head_seq(&self) -> u64 {
        self.head_seq
    }

    /// Whether the session has ended and all its events have been given.
    pub fn is_finished(&self) -> bool {
        self.has_ended && self.cursor_seq >= self.head_seq
    }

    /// Refuses a viewer who resumes after an event that the log no longer has.
    pub async fn check_seen(&self, seq: u64, commit_time_us: i64) -> Result<(), Fault> {
        match self.session {
            Some(session)
                if self.journal.store.commit_time_us(session, seq).await? == Some(commit_time_us) =>
            {
                Ok(())
            }
            _ => Err(lost(seq)),
        }
    }

    /// The next event, as it is stored, or `None` once [`Follower::is_finished`].
    ///
    /// It waits out an outage of Postgres or NATS, and is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Event>, Fault> {
        tokio::task::coop::consume_budget().await;

        while !self.is_finished() {
            if let Some(event) = self.next_at_hand() {
                return Ok(Some(event));
            }
            match self.session {
                // Boxed, so that the many followers who only wait do not each hold the memory for a query.
                _ if self.is_in_doubt => Box::pin(self.confirm()).await?,
                Some(session) if self.cursor_seq < self.head_seq => Box::pin(self.read(session)).await?,
                _ => self.batch = self.listen().await,
            }
        }
        Ok(None)
    }

    /// The next event, if it came with the last. Those that come together are few, or small.
    pub fn next_at_hand(&mut self) -> Option<Event> {
        let Some(event) = self.batch.as_mut()?.events.next() else {
            self.batch = None;
            return None;
        };

        (self.cursor_seq, self.cursor_time_us) = (event.seq, event.commit_time.map(to_micros));
        self.has_ended |= matches!(event.body, Some(Body::SessionEnded(_)));
        Some(event)
    }

    async fn read(&mut self, session: SessionRef) -> Result<(), Fault> {
        let replay = self.replay.get_or_insert_with(|| {
            let replay = self.journal.replay(&self.work, session, self.cursor_seq, self.head_seq);
            Box::new(replay.anchored_at(self.cursor_time_us))
        });

        match replay.next_batch().await {
            Ok(batch) => self.batch = batch,
            Err(fault) if matches!(fault.reason, Reason::SessionDeleted | Reason::Unavailable) => {
                self.is_in_doubt = true
            }
            Err(fault) => return Err(fault),
        }

        let last_seq =
            self.batch.as_ref().and_then(|batch| batch.events.as_slice().last()).map(|last| last.seq);
        if last_seq.is_none_or(|seq| seq == self.head_seq) {
            self.replay = None;
        }
        if self.is_in_doubt {
            tokio::time::sleep(RETRY_DELAY).await;
        }
        Ok(())
    }

    async fn holds_cursor(&self, session: SessionRef) -> Result<bool, Error> {
        let Some(time_us) = self.cursor_time_us else { return Ok(true) };
        Ok(self.journal.store.commit_time_us(session, self.cursor_seq).await? == Some(time_us))
    }

    /// Asks Postgres how the session stands, since news may be late, or of what a failover has since lost.
    async fn confirm(&mut self) -> Result<(), Fault> {
        let holds_cursor = match self.session {
            Some(session) => self.holds_cursor(session).await,
            None => Ok(true),
        };
        let standing = match holds_cursor {
            Ok(holds_cursor) => self.journal.store.look_up(&self.key).await.map(|name| (name, holds_cursor)),
            Err(error) => Err(error),
        };

        match standing {
            Err(error) if error.is_transient() => {
                tokio::time::sleep(RETRY_DELAY).await;
                return Ok(());
            }
            Err(error) => return Err(error.into()),
            Ok((Name::Taken(stored), true))
                if self.session.is_none_or(|session| session == stored.session) =>
            {
                (self.session, self.head_seq) = (Some(stored.session), stored.head_seq);
            }
            Ok((Name::Free, _)) if self.cursor_seq == 0 => (self.session, self.head_seq) = (None, 0),
            Ok((Name::Deleted { .. }, _)) => return Err(self.key.deleted()),
            Ok((Name::Taken(stored), _))
                if Some(stored.session) != self.session && stored.header.recreate_time_us > 0 =>
            {
                return Err(self.key.deleted());
            }
            Ok(_) => return Err(lost(self.cursor_seq)),
        }
        self.is_in_doubt = false;
        Ok(())
    }

    /// Waits for news, and gives its events if they follow on from the cursor.
    async fn listen(&mut self) -> Option<Batch> {
        let news = self.watch.next().await;

        let told = SessionRef { tenant: self.key.tenant(), uuid: news.uuid };
        if news.head_seq == 0 || *self.session.get_or_insert(told) != told {
            self.is_in_doubt = true;
            return None;
        }
        self.head_seq = self.head_seq.max(news.head_seq);

        let place = news.events.iter().position(|event| event.seq == self.cursor_seq + 1)?;
        let previous_time_us = match place.checked_sub(1) {
            Some(before) => news.events[before].commit_time.map(to_micros),
            None => Some(news.previous_time_us),
        };

        let follows_on = self.cursor_seq == 0 || previous_time_us == self.cursor_time_us;
        follows_on.then(|| Batch::of(&news.events[place..], &self.work))
    }
}

fn lost(seq: u64) -> Fault {
    Reason::CursorPastHead.because(format!(
        "the event that was seen at seq {seq} is no longer in the log, as after a database failover; read it anew"
    ))
}
