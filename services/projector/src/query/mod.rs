//! The queries, a file for each kind of thing, and the paging that they share.

mod blobs;
mod checkpoints;
mod events;
mod messages;
mod model_requests;
mod past;
mod runs;
mod search;
mod sessions;
mod tenants;
mod usage;

use prost::Message;
use turnlog_core::Fault;
use turnlog_store::{SeqPage, page_size};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::blobs::no_such_blob;
use crate::cursor;

/// Well under the 4 MiB that a gRPC client takes by default.
const PAGE_BYTES: usize = 3 * 1_024 * 1_024;

/// A kind of cursor that only the same `question` takes back.
fn bound_kind(rows: &str, question: &impl Message) -> String {
    format!("{rows}:{:x}", xxh3_64(&question.encode_to_vec()))
}

/// Drops the rows that would take a page past its size, though never the first. Tells whether there were any.
fn trim_to_fit(rows: &mut Vec<impl Message>) -> bool {
    let mut size_bytes = 0;
    let fitting = rows.iter().take_while(|row| {
        size_bytes += row.encoded_len();
        size_bytes <= PAGE_BYTES
    });

    let (kept, count) = (fitting.count().max(1), rows.len());
    rows.truncate(kept);
    kept < count
}

/// Paging through rows that are ordered by seq, in either direction.
struct Paging {
    kind: String,
    page: SeqPage,
}

impl Paging {
    fn new(rows: &str, size: u32, token: &str, descending: bool) -> Result<Paging, Fault> {
        let kind = format!("{rows}{}", if descending { '-' } else { '+' });
        let beyond_seq = cursor::decode(&kind, token)?.map(|(seq, _)| seq);
        Ok(Paging { kind, page: SeqPage { beyond_seq, descending, max_rows: page_size(size) } })
    }

    /// The token for the page after the row at `last_seq`, or none.
    fn next_token(&self, last_seq: Option<u64>) -> String {
        last_seq.map(|seq| cursor::encode(&self.kind, seq, 0)).unwrap_or_default()
    }
}
