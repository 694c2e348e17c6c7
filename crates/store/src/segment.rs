//! The two forms of a row of the table `log`: one commit's events, or many such rows compressed into a segment.

use std::io;

use prost::Message;
use turnlog_proto::internal::{LogRow, LogSegment};

use crate::error::check_format;
use crate::{Error, Result, SEALED_FORMAT};

/// Most of a segment is random ids, of which higher levels save little.
const COMPRESSION_LEVEL: i32 = 1;
/// Far more than a segment holds. Damaged bytes must not claim more memory.
const MAX_OPENED_BYTES: u64 = 64 * 1_024 * 1_024;

/// `first_seq`, `last_seq`, `commit_time_us`, `format` and `events`.
pub(crate) type Columns = (i64, i64, i64, i16, Vec<u8>);

/// A row as it lies in the table. Its `events` mean what its format says.
#[derive(Clone, Debug)]
pub struct StoredRow {
    /// Whether it is a commit's row or a segment, or of a newer release.
    pub format: i16,
    /// The other columns.
    pub row: LogRow,
}

impl From<Columns> for StoredRow {
    fn from((first_seq, last_seq, commit_time_us, format, events): Columns) -> StoredRow {
        let (first_seq, last_seq) = (first_seq as u64, last_seq as u64);
        StoredRow { format, row: LogRow { first_seq, last_seq, commit_time_us, events: events.into() } }
    }
}

impl StoredRow {
    /// Compresses consecutive rows. The segment has the commit time of the last.
    pub fn seal(rows: &[LogRow]) -> Result<StoredRow> {
        let first_seq = rows.first().map_or(0, |row| row.first_seq);
        let (mut segment, mut events) = (LogSegment::default(), Vec::new());
        let (mut next_seq, mut commit_time_us) = (first_seq, 0);

        for row in rows {
            if row.first_seq != next_seq {
                return Err(Error::Hole(next_seq));
            }
            next_seq = row.last_seq + 1;

            segment.event_counts.push(next_seq.saturating_sub(row.first_seq) as u32);
            segment.time_steps_us.push(row.commit_time_us.wrapping_sub(commit_time_us));
            segment.sizes.push(row.events.len() as u32);
            events.extend_from_slice(&row.events);
            commit_time_us = row.commit_time_us;
        }

        let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
        compressor.include_checksum(true)?;
        let events = compressor.compress(&LogSegment { events: events.into(), ..segment }.encode_to_vec())?;

        let last_seq = next_seq.saturating_sub(1);
        let row = LogRow { first_seq, last_seq, commit_time_us, events: events.into() };
        Ok(StoredRow { format: SEALED_FORMAT, row })
    }

    /// Whether it is a segment.
    pub fn is_sealed(&self) -> bool {
        self.format == SEALED_FORMAT
    }

    /// The rows as their commits wrote them.
    pub fn open(self) -> Result<Vec<LogRow>> {
        check_format(self.format)?;
        if !self.is_sealed() {
            return Ok(vec![self.row]);
        }

        let LogSegment { event_counts, time_steps_us, sizes, mut events } = decompress(&self.row.events)?;
        let (mut next_seq, mut commit_time_us) = (self.row.first_seq, 0_i64);
        let mut rows = Vec::with_capacity(sizes.len());

        for ((event_count, time_step_us), size) in event_counts.into_iter().zip(time_steps_us).zip(sizes) {
            if event_count == 0 || size as usize > events.len() {
                break;
            }
            let first_seq = next_seq;
            next_seq += u64::from(event_count);
            commit_time_us = commit_time_us.wrapping_add(time_step_us);

            let events = events.split_to(size as usize);
            rows.push(LogRow { first_seq, last_seq: next_seq - 1, commit_time_us, events });
        }

        if next_seq != self.row.last_seq + 1 {
            return Err(damaged("it does not hold the seqs that it should"));
        }
        Ok(rows)
    }

    /// The row as far as `last_seq`, which must be in it, in the same format.
    pub fn through(self, last_seq: u64) -> Result<StoredRow> {
        let (format, is_sealed) = (self.format, self.is_sealed());
        let mut rows = self.open()?;
        rows.retain(|row| row.first_seq <= last_seq);

        let last = rows.pop().ok_or(Error::Hole(last_seq))?.through(last_seq)?;
        if !is_sealed {
            return Ok(StoredRow { format, row: last });
        }
        rows.push(last);
        StoredRow::seal(&rows)
    }
}

fn decompress(bytes: &[u8]) -> Result<LogSegment> {
    let size_bytes = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten();
    let size_bytes = size_bytes
        .filter(|size| *size <= MAX_OPENED_BYTES)
        .ok_or_else(|| damaged("its header is not valid"))?;

    Ok(LogSegment::decode(prost::bytes::Bytes::from(zstd::bulk::decompress(bytes, size_bytes as usize)?))?)
}

fn damaged(how: &str) -> Error {
    io::Error::new(io::ErrorKind::InvalidData, how).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each event is one field that this release does not know, which decoding and encoding again would drop.
    fn row(first_seq: u64, last_seq: u64, commit_time_us: i64) -> LogRow {
        let events: Vec<u8> =
            (first_seq..=last_seq).flat_map(|seq| [0x0a, 3, 0xf8, 0x7f, seq as u8]).collect();
        LogRow { first_seq, last_seq, commit_time_us, events: events.into() }
    }

    #[test]
    fn a_segment_opens_to_the_same_bytes_and_times_even_if_the_clock_went_back() {
        let rows = [row(5, 5, 1_000), row(6, 9, 900), row(10, 11, 70_000)];
        assert_eq!(StoredRow::seal(&rows).unwrap().open().unwrap(), rows);
    }

    #[test]
    fn a_segment_is_cut_within_one_of_its_rows() {
        let segment = StoredRow::seal(&[row(1, 2, 10), row(3, 6, 20), row(7, 7, 30)]).unwrap();
        let cut = segment.through(4).unwrap();

        assert!(cut.is_sealed());
        assert_eq!(cut.open().unwrap(), [row(1, 2, 10), row(3, 4, 20)]);
    }

    #[test]
    fn rows_with_a_gap_are_not_sealed() {
        assert!(matches!(StoredRow::seal(&[row(1, 2, 0), row(4, 4, 0)]), Err(Error::Hole(3))));
    }

    #[test]
    fn no_damaged_byte_changes_what_a_segment_opens_to() {
        let rows = [row(1, 2, 10), row(3, 40, 20)];
        let segment = StoredRow::seal(&rows).unwrap();

        for place in 0..segment.row.events.len() {
            let mut events = segment.row.events.to_vec();
            events[place] ^= 0x55;
            let harmed = StoredRow { row: LogRow { events: events.into(), ..segment.row }, ..segment };
            assert!(harmed.open().ok().is_none_or(|opened| opened == rows), "byte {place}");
        }
    }
}
