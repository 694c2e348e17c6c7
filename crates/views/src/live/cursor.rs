//! A reader's place in a live stream, which travels as the SSE id.

use turnlog_core::{Fault, Reason};

use crate::format::Format;
use crate::watch::Cursor;

const VERSION: &str = "1";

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
