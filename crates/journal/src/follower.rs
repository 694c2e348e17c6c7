//! Following a session's log from a cursor, with no gap and no repeat.

use std::time::Duration;

use turnlog_bus::Topic;
use turnlog_core::{Fault, SessionKey};
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;
use turnlog_store::{Name, SessionRef, Store};

use crate::{Journal, Watch};

const RETRY_DELAY: Duration = Duration::from_millis(250);

/// Gives a session's events in order: from NATS where they follow on, and from Postgres where they do not.
pub struct Follower {
    store: Store,
    key: SessionKey,
    watch: Watch,
    /// `None` until the session exists.
    session: Option<SessionRef>,
    cursor_seq: u64,
    head_seq: u64,
    has_ended: bool,
    /// There has been news of a deletion, or of another session under this name.
    is_in_doubt: bool,
}

impl Journal {
    /// Follows a session from after `after_seq`. With a cursor of zero, it need not exist yet.
    pub async fn follow(&self, key: &SessionKey, after_seq: u64) -> Result<Follower, Fault> {
        let watch = self.watch(Topic::All, key).await?;
        let stored = match self.store.look_up(key).await? {
            Name::Taken(stored) => stored.check_cursor(after_seq).map(|()| Some(stored))?,
            Name::Deleted { .. } => return Err(key.deleted()),
            Name::Free if after_seq > 0 => return Err(key.not_found()),
            Name::Free => None,
        };

        Ok(Follower {
            store: self.store.clone(),
            key: key.clone(),
            watch,
            session: stored.as_ref().map(|stored| stored.session),
            cursor_seq: after_seq,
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

    /// The next events, as they are stored, or `None` once [`Follower::is_finished`].
    ///
    /// It waits out an outage of Postgres or NATS, and is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Vec<Event>>, Fault> {
        while !self.is_finished() {
            let events = match self.session {
                _ if self.is_in_doubt => Box::pin(self.confirm()).await.map(|()| Vec::new())?,
                Some(session) if self.cursor_seq < self.head_seq => self.read(session).await?,
                _ => self.listen().await,
            };

            if let Some(last) = events.last() {
                self.cursor_seq = last.seq;
                self.has_ended |= matches!(last.body, Some(Body::SessionEnded(_)));
                return Ok(Some(events));
            }
        }
        Ok(None)
    }

    async fn read(&self, session: SessionRef) -> Result<Vec<Event>, Fault> {
        // Boxed, so that the many followers who only wait do not each hold the room for a query.
        match Box::pin(self.store.read_log(session, self.cursor_seq, self.head_seq)).await {
            Err(error) if error.is_transient() => {
                tokio::time::sleep(RETRY_DELAY).await;
                Ok(Vec::new())
            }
            read => Ok(read?),
        }
    }

    /// Asks Postgres whether the session is still there, since news of one that had the name before may be late.
    async fn confirm(&mut self) -> Result<(), Fault> {
        match self.store.look_up(&self.key).await {
            Err(error) if error.is_transient() => tokio::time::sleep(RETRY_DELAY).await,
            Err(error) => return Err(error.into()),
            Ok(Name::Taken(stored)) if *self.session.get_or_insert(stored.session) == stored.session => {
                self.head_seq = self.head_seq.max(stored.head_seq);
                self.is_in_doubt = false;
            }
            Ok(_) => return Err(self.key.deleted()),
        }
        Ok(())
    }

    /// Waits for news, and gives its events if they follow on from the cursor.
    async fn listen(&mut self) -> Vec<Event> {
        let news = self.watch.next().await;

        let told = SessionRef { tenant: self.key.tenant(), uuid: news.uuid };
        if news.head_seq == 0 || *self.session.get_or_insert(told) != told {
            self.is_in_doubt = true;
            return Vec::new();
        }
        self.head_seq = self.head_seq.max(news.head_seq);

        let next = news.events.iter().position(|event| event.seq == self.cursor_seq + 1);
        next.map(|place| news.events[place..].to_vec()).unwrap_or_default()
    }
}
