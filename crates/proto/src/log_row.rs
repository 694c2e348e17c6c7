//! Packing events into rows of the log, and unpacking them.

use prost::{DecodeError, Message, encoding};

use crate::internal::{EventBatch, LogRow};
use crate::time::{from_micros, to_micros};
use crate::v1::Event;

/// A row is read whole, so it is closed once it has reached this size.
const FULL_ROW_BYTES: usize = 256 * 1_024;
/// About what a delta takes.
const DELTA_BYTES: usize = 128;
/// The field number of `EventBatch.events`.
const EVENTS_FIELD: u32 = 1;

impl LogRow {
    /// Packs consecutive events of one commit. A row holds their seq and commit time once for all.
    pub fn pack(mut events: Vec<Event>) -> Vec<LogRow> {
        let mut rows = Vec::with_capacity(1);
        let mut events = events.iter_mut().peekable();

        while let Some(first) = events.peek() {
            let commit_time_us = first.commit_time.map_or(0, to_micros);
            let mut row = LogRow { first_seq: first.seq, commit_time_us, ..LogRow::default() };
            let mut bytes = Vec::with_capacity(FULL_ROW_BYTES.min(events.len() * DELTA_BYTES));

            while let Some(event) = events.next_if(|_| bytes.len() < FULL_ROW_BYTES) {
                row.last_seq = event.seq;
                (event.seq, event.commit_time) = (0, None);
                encoding::message::encode(EVENTS_FIELD, event, &mut bytes);
            }
            rows.push(LogRow { events: bytes.into(), ..row });
        }
        rows
    }

    /// The row as far as `last_seq`, which must be in it. The events that stay keep their bytes.
    pub fn through(&self, last_seq: u64) -> Result<LogRow, DecodeError> {
        let mut rest = &self.events[..];

        for _ in self.first_seq..=last_seq {
            let (field, wire_type) = encoding::decode_key(&mut rest)?;
            encoding::skip_field(wire_type, field, &mut rest, encoding::DecodeContext::default())?;
        }
        Ok(LogRow { last_seq, events: self.events.slice(..self.events.len() - rest.len()), ..*self })
    }

    /// The events, each with its seq and commit time.
    pub fn unpack(&self) -> Result<Vec<Event>, DecodeError> {
        let mut events = Vec::new();
        self.unpack_onto(&mut events)?;
        Ok(events)
    }

    /// Like [`LogRow::unpack`], but adds them to `events`. After an error, drop those.
    pub fn unpack_onto(&self, events: &mut Vec<Event>) -> Result<(), DecodeError> {
        let held_count = events.len();
        let mut batch = EventBatch { events: std::mem::take(events) };
        batch.merge(&self.events[..])?;
        *events = batch.events;

        let commit_time = Some(from_micros(self.commit_time_us));
        for (event, seq) in events[held_count..].iter_mut().zip(self.first_seq..) {
            (event.seq, event.commit_time) = (seq, commit_time);
        }
        Ok(())
    }
}
