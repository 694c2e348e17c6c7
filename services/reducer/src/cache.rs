//! The sessions that this reducer has in memory, bounded in bytes.

use hashlink::LinkedHashMap;
use turnlog_core::{SessionKey, SessionState};
use uuid::Uuid;

/// What a session costs beyond its state: its key, its place in the map, and what the allocator rounds up.
pub(crate) const ENTRY_BYTES: usize = 512;

/// A session's state, at the version that this reducer last saw.
pub(crate) struct Session {
    pub uuid: Uuid,
    /// Zero if the session does not exist yet.
    pub version: i64,
    pub state: SessionState,
    /// When its newest event was committed. Zero unless this reducer did that.
    pub commit_time_us: i64,
    /// Taken at the last decision, while the state was in the processor's cache.
    pub size_bytes: usize,
}

impl Session {
    pub fn new(uuid: Uuid, version: i64, state: SessionState) -> Box<Session> {
        Box::new(Session { uuid, version, state, commit_time_us: 0, size_bytes: 0 })
    }
}

pub(crate) struct Cache {
    /// The least recently used come first.
    sessions: LinkedHashMap<SessionKey, Box<Session>>,
    held_bytes: usize,
    max_bytes: usize,
}

impl Cache {
    pub fn new(max_bytes: usize) -> Cache {
        Cache { sessions: LinkedHashMap::new(), held_bytes: 0, max_bytes }
    }

    /// Takes a session out, so that a failed commit loses it just by not putting it back.
    pub fn take(&mut self, key: &SessionKey) -> Option<Box<Session>> {
        let session = self.sessions.remove(key)?;
        self.held_bytes -= session.size_bytes;
        Some(session)
    }

    pub fn put(&mut self, key: SessionKey, session: Box<Session>) {
        // Room is made first, so a session larger than the cache still stays until another needs its place.
        while self.held_bytes + session.size_bytes > self.max_bytes
            && let Some((_, evicted)) = self.sessions.pop_front()
        {
            self.held_bytes -= evicted.size_bytes;
        }

        self.held_bytes += session.size_bytes;
        self.sessions.insert(key, session);
    }
}
