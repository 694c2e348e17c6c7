//! The queries, a file for each kind of thing, and the paging that they share.

mod activity;
mod blobs;
mod changes;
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
mod window;

use jiff::Span;
use jiff::civil::date;
use prost::Message;
use turnlog_core::{Fault, Reason};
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

/// The value of an enum in a request.
fn known<T: TryFrom<i32>>(field: &str, number: i32) -> Result<T, Fault> {
    T::try_from(number)
        .map_err(|_| Reason::InvalidRequest.because(format!("{field} has the unknown value {number}")))
}

/// A day that is counted from 1970, as `2026-01-31`.
fn day_name(day: i64) -> String {
    date(1970, 1, 1).saturating_add(Span::new().try_days(day).unwrap_or_default()).to_string()
}
