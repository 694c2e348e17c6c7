//! The events that have been stored, kept as hashes, by which a retry is known.
//!
//! The hashes live only in memory and are rebuilt by replay, so the log needs no index entry per event.
//! Two ids must agree in 128 bits to be confused, and only within one run.

#![allow(
    clippy::disallowed_types,
    reason = "the map is never iterated, and a tree costs each event more cache misses"
)]

use std::collections::HashMap;

use prost::Message;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, ItemUpdated, Part};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

/// What the map takes for each event that it has room for.
const ENTRY_BYTES: usize = 56;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Seen(HashMap<u128, Entry>);

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    fingerprint: u64,
    seq: u64,
    violated: bool,
}

/// What is known of an event's id.
pub(crate) enum Recall {
    New,
    /// The same event is stored at this seq.
    Stored(u64),
    /// The same event broke a rule, and the run's failure is at this seq.
    Violated(u64),
    /// The id was used at this seq, for other content.
    Conflict(u64),
}

impl Seen {
    pub fn recall(&self, event: &Event) -> Recall {
        match self.0.get(&key(&event.event_id)) {
            None => Recall::New,
            Some(entry) if entry.fingerprint != fingerprint(event) => Recall::Conflict(entry.seq),
            Some(entry) if entry.violated => Recall::Violated(entry.seq),
            Some(entry) => Recall::Stored(entry.seq),
        }
    }

    pub fn contains(&self, event_id: &str) -> bool {
        self.0.contains_key(&key(event_id))
    }

    pub fn remember(&mut self, event: &Event) {
        self.insert(event, event.seq, false);
    }

    pub fn remember_violation(&mut self, offending: &Event, failure_seq: u64) {
        self.insert(offending, failure_seq, true);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn size_bytes(&self) -> usize {
        self.0.capacity() * ENTRY_BYTES
    }

    fn insert(&mut self, event: &Event, seq: u64, violated: bool) {
        self.0.entry(key(&event.event_id)).or_insert_with(|| Entry {
            fingerprint: fingerprint(event),
            seq,
            violated,
        });
    }
}

fn key(event_id: &str) -> u128 {
    xxh3_128(event_id.as_bytes())
}

/// A hash of all that a retry must repeat, which leaves out the times and the seq.
fn fingerprint(event: &Event) -> u64 {
    // Most events are a piece of text, whose few fields are hashed as they lie.
    if let (None, Some(Body::ItemUpdated(ItemUpdated { item_id, kind, change: Some(Change::Append(part)) }))) =
        (&event.source, &event.body)
        && let Part { part_id, content: Some(Content::Text(text)), provider_data: None, overflow: None } =
            part
    {
        let hash = |seed, field: &String| xxh3_64_with_seed(field.as_bytes(), seed);
        return [item_id, part_id, &event.scope_id, text]
            .into_iter()
            .fold(xxh3_64(&kind.to_le_bytes()), hash);
    }

    let mut bytes = Vec::with_capacity(256);
    if let Some(body) = &event.body {
        crate::settle::unsettled(body).as_ref().unwrap_or(body).encode(&mut bytes);
    }
    // Ids hold no control characters, so these zeros cannot be mistaken for part of one.
    bytes.push(0);
    bytes.extend_from_slice(event.scope_id.as_bytes());
    bytes.push(0);
    if let Some(source) = &event.source {
        bytes.extend(source.encode_to_vec());
    }
    xxh3_64(&bytes)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn deltas_that_differ_in_any_field_have_other_fingerprints() {
        let ids = ["", "a", "m_0", "m_1", "m_7"];
        let mut fingerprints = BTreeSet::new();

        for number in 0..5_usize.pow(5) {
            let digit = |place| number / 5_usize.pow(place) % 5;
            let change = Some(Change::Append(Part::text(ids[digit(0)], ids[digit(1)])));
            let update = ItemUpdated { item_id: ids[digit(2)].into(), kind: digit(3) as i32, change };
            let event =
                Event { scope_id: ids[digit(4)].into(), ..Event::new("e", "r", Body::ItemUpdated(update)) };
            assert!(fingerprints.insert(fingerprint(&event)), "{event:?}");
        }
    }
}
