//! The SSE ids with which viewers resume.

use std::sync::LazyLock;

use turnlog_core::Reason;
use turnlog_views::FORMATS;
use turnlog_views::live::Cursor;

use crate::session::Session;

static SESSION: LazyLock<Session> = LazyLock::new(|| crate::commands::play(&super::sessions::seeds()[4]));

/// An id is of one format at most. Even one that no stream gave brings nothing from before its place.
pub fn check(input: &[u8]) {
    let id = String::from_utf8_lossy(input);
    let mut taker_count = 0;

    for format in FORMATS.iter().filter(|format| format.live) {
        match Cursor::from_id(format, &id) {
            Err(fault) => assert_eq!(fault.reason, Reason::InvalidCursor),
            Ok(cursor) => {
                taker_count += 1;
                for frame in SESSION.follow(format, cursor) {
                    let next = Cursor::from_id(format, &frame.id.unwrap()).unwrap();
                    assert!(next != cursor && next.seq >= cursor.seq);
                }
            }
        }
    }
    assert!(taker_count <= 1);
}

pub fn seeds() -> Vec<Vec<u8>> {
    let frames =
        FORMATS.iter().filter(|format| format.live).map(|format| SESSION.follow(format, Cursor::default()));
    frames.filter_map(|mut frames| Some(frames.pop()?.id?.into())).collect()
}
