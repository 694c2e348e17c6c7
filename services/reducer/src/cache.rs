//! The sessions that this reducer has in memory, bounded in bytes.

use hashlink::LinkedHashMap;
use turnlog_core::{SessionKey, SessionState};
use uuid::Uuid;

/// A session's state, at the version that this reducer last saw.
pub(crate) struct Session {
    pub uuid: Uuid,
    /// Zero if the session does not exist yet.
    pub version: i64,
    pub state: SessionState,
}

pub(crate) struct Cache {
    /// The least recently used come first.
    sessions: LinkedHashMap<SessionKey, (Box<Session>, usize)>,
    held_bytes: usize,
    max_bytes: usize,
}

impl Cache {
    pub fn new(max_bytes: usize) -> Cache {
        Cache { sessions: LinkedHashMap::new(), held_bytes: 0, max_bytes }
    }

    /// Takes a session out, so that a failed commit loses it just by not putting it back.
    pub fn take(&mut self, key: &SessionKey) -> Option<Box<Session>> {
        let (session, size_bytes) = self.sessions.remove(key)?;
        self.held_bytes -= size_bytes;
        Some(session)
    }

    pub fn put(&mut self, key: SessionKey, session: Box<Session>) {
        // Room is made first, so a session larger than the cache still stays until another needs its place.
        let size_bytes = session.state.size_bytes() + key.id().len();
        while self.held_bytes + size_bytes > self.max_bytes
            && let Some((_, (_, evicted_bytes))) = self.sessions.pop_front()
        {
            self.held_bytes -= evicted_bytes;
        }

        self.held_bytes += size_bytes;
        self.sessions.insert(key, (session, size_bytes));
    }
}
