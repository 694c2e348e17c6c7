//! Stored bytes. An input is tried as a row of the log, as a segment, and as what a segment holds once decompressed.

use prost::Message;
use turnlog_proto::internal::{LogRow, LogSegment};
use turnlog_proto::v1::Event;
use turnlog_store::StoredRow;

const FIRST_SEQ: u64 = 5;

pub fn check(input: &[u8]) {
    if let Ok(events) = row(input, 1).unpack() {
        check_packing(&events);
    }

    let counts = LogSegment::decode(input).unwrap_or_default().event_counts;
    let event_count = counts.iter().map(|count| u64::from(*count)).sum();
    check_segment(row(input, 3));
    check_segment(row(&zstd::bulk::compress(input, 1).unwrap(), event_count));
}

fn row(bytes: &[u8], event_count: u64) -> LogRow {
    let last_seq = FIRST_SEQ + event_count - 1;
    LogRow { first_seq: FIRST_SEQ, last_seq, commit_time_us: 1, events: bytes.to_vec().into() }
}

/// Events come back from rows and from segments, and a fork gets just those up to its seq.
fn check_packing(events: &[Event]) {
    let Some(middle) = events.get(events.len() / 2) else { return };
    let rows: Vec<LogRow> = events.chunks(3).flat_map(|commit| LogRow::pack(commit.to_vec())).collect();
    let segment = StoredRow::seal(&rows).unwrap();
    assert_eq!(segment.clone().open().unwrap(), rows);

    let forked = segment.through(middle.seq).unwrap().open().unwrap();
    let kept = forked.iter().flat_map(|row| row.unpack().unwrap()).map(|event| event.encode_to_vec());
    assert!(kept.eq(events[..=events.len() / 2].iter().map(Event::encode_to_vec)));
}

/// A segment is refused, or holds each of its seqs once.
fn check_segment(row: LogRow) {
    let stored = StoredRow { row: row.clone(), ..StoredRow::seal(&[]).unwrap() };
    let Ok(rows) = stored.clone().open() else { return };
    let Some(last) = rows.last() else { return };

    assert_eq!((rows[0].first_seq, last.last_seq), (row.first_seq, row.last_seq));
    assert_eq!(StoredRow::seal(&rows).unwrap().open().unwrap(), rows);
    rows.iter().for_each(|row| drop(row.unpack()));
    if let Ok(forked) = stored.through(row.last_seq) {
        assert_eq!(forked.row.last_seq, row.last_seq);
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let logs = super::sessions::seeds().into_iter().map(|seed| crate::commands::play(&seed).log);
    let log = logs.max_by_key(Vec::len).unwrap();
    let rows: Vec<LogRow> = log[..3].chunks(2).flat_map(|commit| LogRow::pack(commit.to_vec())).collect();
    let segment = StoredRow::seal(&rows).unwrap().row.events;
    vec![LogRow::pack(log)[0].events.to_vec(), zstd::decode_all(&segment[..]).unwrap(), segment.to_vec()]
}
