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
use turnlog_host::PageTokens;
use turnlog_store::{SeqPage, page_size};

pub(crate) use self::blobs::no_such_blob;

/// Well under the 4 MiB that a gRPC client takes by default.
const PAGE_BYTES: usize = 3 * 1_024 * 1_024;
/// What a query reserves for its page. One that meets a larger row reserves more.
pub(crate) const PAGE_MEMORY_BYTES: usize = 4 * 1_024 * 1_024;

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

/// The page that a request asks for, of rows that are ordered by seq.
fn seq_page(tokens: &PageTokens<u64>, size: u32, token: &str, descending: bool) -> Result<SeqPage, Fault> {
    Ok(SeqPage { beyond_seq: tokens.read(token)?, descending, max_rows: page_size(size) })
}
