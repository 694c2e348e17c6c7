//! A reader's place in a live stream, which travels as the SSE id.

use turnlog_core::{Fault, Reason};

use crate::registry::Format;

const VERSION: &str = "1";

/// The last frame that a reader has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// The event that made the frame.
    pub seq: u64,
    /// When that event was committed, which tells it from one that takes its seq after a database failover.
    pub commit_time_us: Option<i64>,
    /// The frame's place among that event's frames, from 0.
    pub(super) frame: usize,
    /// A view that is given the events after this seq makes the same frames again. Carrying it here spares
    /// a long session from being replayed whole, and needs no look-up.
    pub replay_after: u64,
}

impl Cursor {
    /// The place after all the frames of the event at `seq`.
    pub fn after(seq: u64) -> Cursor {
        Cursor { seq, commit_time_us: None, frame: usize::MAX, replay_after: 0 }
    }

    /// Reads an id that a stream of this format gave.
    pub fn from_id(format: &Format, id: &str) -> Result<Cursor, Fault> {
        let read = || match id.split('.').collect::<Vec<_>>()[..] {
            [VERSION, name, seq, frame, replay_after, ref time @ ..]
                if name == format.name && time.len() <= 1 =>
            {
                Some(Cursor {
                    seq: seq.parse().ok()?,
                    commit_time_us: time.first().map(|time| time.parse()).transpose().ok()?,
                    frame: frame.parse().ok()?,
                    replay_after: replay_after.parse().ok()?,
                })
            }
            _ => None,
        };
        let foreign = || format!("no stream of the format {} gave the id {id:?}", format.name);
        read()
            .filter(|cursor| cursor.replay_after < cursor.seq)
            .ok_or_else(|| Reason::InvalidCursor.because(foreign()))
    }

    pub(super) fn to_id(self, format: &Format) -> String {
        let time = self.commit_time_us.map(|time_us| format!(".{time_us}")).unwrap_or_default();
        format!("{VERSION}.{}.{}.{}.{}{time}", format.name, self.seq, self.frame, self.replay_after)
    }
}
