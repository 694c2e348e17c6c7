//! Carrying a payload of any size, whatever the server's `max_payload`.
//!
//! A large payload goes as numbered pieces. NATS keeps one connection's messages in order, so a piece that
//! comes out of turn means that one was lost, and then the whole is.

use std::collections::VecDeque;

use async_nats::{HeaderMap, Message};
use bytes::{Bytes, BytesMut};
use uuid::Uuid;

use crate::{Bus, log_dropped};

/// Holds the payload's id, the piece's index and the number of pieces.
const PIECE_HEADER: &str = "Turnlog-Piece";
/// Headers count towards `max_payload`.
const HEADER_ROOM_BYTES: usize = 256;
/// More than can be arriving at once. Beyond it, the oldest has surely lost its end.
const MAX_UNFINISHED: usize = 64;

impl Bus {
    /// The largest payload that goes in one message.
    pub(crate) fn piece_bytes(&self) -> usize {
        self.client.max_payload().saturating_sub(HEADER_ROOM_BYTES).max(1)
    }

    pub(crate) async fn publish_in_pieces(&self, subject: String, reply: Option<String>, payload: Bytes) {
        let piece_bytes = self.piece_bytes();
        if payload.len() <= piece_bytes {
            return self.publish(subject, reply, HeaderMap::new(), payload).await;
        }

        let (id, count) = (Uuid::new_v4(), payload.len().div_ceil(piece_bytes));
        for (index, piece) in payload.chunks(piece_bytes).enumerate() {
            let mut headers = HeaderMap::new();
            headers.insert(PIECE_HEADER, format!("{id} {index} {count}"));
            self.publish(subject.clone(), reply.clone(), headers, payload.slice_ref(piece)).await;
        }
    }

    /// Drops the message while there is no connection. Kept for later, it would be stale, or block its sender.
    pub(crate) async fn publish(
        &self,
        subject: String,
        reply: Option<String>,
        headers: HeaderMap,
        payload: Bytes,
    ) {
        let client = &self.client;
        if !self.is_connected() {
            return;
        }

        log_dropped(match reply {
            Some(reply) => client.publish_with_reply_and_headers(subject, reply, headers, payload).await,
            None => client.publish_with_headers(subject, headers, payload).await,
        });
    }
}

/// Puts pieces together again.
#[derive(Default)]
pub(crate) struct Joiner {
    unfinished: VecDeque<Unfinished>,
}

struct Unfinished {
    id: Uuid,
    piece_count: usize,
    bytes: BytesMut,
}

impl Joiner {
    /// The whole payload, if `message` is one or finishes one.
    pub fn push(&mut self, message: &Message) -> Option<Bytes> {
        match message.headers.as_ref().and_then(|headers| headers.get(PIECE_HEADER)) {
            Some(header) => self.push_piece(header.as_str(), &message.payload),
            None => Some(message.payload.clone()),
        }
    }

    fn push_piece(&mut self, header: &str, piece: &[u8]) -> Option<Bytes> {
        let mut fields = header.split(' ');
        let id: Uuid = fields.next()?.parse().ok()?;
        let index: usize = fields.next()?.parse().ok()?;
        let count: usize = fields.next()?.parse().ok()?;

        let mut whole = match self.unfinished.iter().position(|unfinished| unfinished.id == id) {
            Some(place) => self.unfinished.remove(place)?,
            None => Unfinished { id, piece_count: 0, bytes: BytesMut::new() },
        };
        if index != whole.piece_count {
            return None;
        }

        whole.bytes.extend_from_slice(piece);
        whole.piece_count += 1;
        if whole.piece_count == count {
            return Some(whole.bytes.freeze());
        }

        self.unfinished.push_front(whole);
        self.unfinished.truncate(MAX_UNFINISHED);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_payloads_are_joined_and_one_with_a_lost_piece_is_dropped() {
        let (whole, broken) = (Uuid::new_v4(), Uuid::new_v4());
        let mut joiner = Joiner::default();

        let pieces = [(whole, "0 2", "ab"), (broken, "0 3", "x"), (broken, "2 3", "z"), (whole, "1 2", "c")];
        let joined: Vec<Bytes> = pieces
            .iter()
            .filter_map(|(id, place, piece)| joiner.push_piece(&format!("{id} {place}"), piece.as_bytes()))
            .collect();

        assert_eq!(joined, ["abc"]);
        assert!(joiner.unfinished.is_empty());
    }
}
