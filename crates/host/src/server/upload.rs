//! Reading a request's body, no faster than its tenant's share of memory allows.
//!
//! Memory is reserved as the bytes come, so a body that is announced and never sent holds almost none.

use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use bytes::Bytes;
use futures::StreamExt;
use http_body::Body as _;
use tonic::Status;
use turnlog_core::json::{mend_surrogates, tree_bytes};
use turnlog_core::limits::Limit;
use turnlog_core::{Fault, Reason};
use turnlog_quotas::{Reservation, Work};

use super::pace::Pace;

/// A body is admitted for this much of what it announces, before any of it is read.
const FIRST_BYTES: usize = 64 * 1_024;
/// Converting more than this would hold up the other calls on a runtime's thread.
pub(super) const INLINE_BYTES: usize = 256 * 1_024;

/// A request's body, and the memory that is reserved for it until this is dropped.
pub struct Upload {
    chunks: BodyDataStream,
    announced_bytes: usize,
    pace: Pace,
    pub(super) memory: Reservation,
}

impl Upload {
    /// How many copies of a request's bytes there are at most, on their way to Postgres.
    pub const COPIES: usize = 5;

    /// A body of which nothing has been read.
    pub fn new(body: Body, work: &Work) -> Upload {
        let announced_bytes = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let (pace, memory) = (Pace::new(work.clone()), work.charge(0));
        Upload { chunks: body.into_data_stream(), announced_bytes, pace, memory }
    }

    /// The next bytes. The caller reserves the memory for what it keeps of them.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Status> {
        let chunk =
            self.pace.wait(self.chunks.next(), Duration::MAX).await?.transpose().map_err(broke_off)?;
        self.pace.note_moved(chunk.as_ref().map_or(0, Bytes::len));
        Ok(chunk)
    }

    /// The whole body, of which `what` names the size. One that announces more than `limit` is refused unread.
    pub async fn bytes(&mut self, limit: Limit, what: &str) -> Result<Vec<u8>, Status> {
        limit.check(what, self.announced_bytes)?;
        let first_bytes = self.announced_bytes.min(FIRST_BYTES);
        self.memory.admit(Upload::COPIES * first_bytes).await?;

        let (mut bytes, so_far) = (Vec::new(), format!("{what} so far"));
        while let Some(chunk) = self.chunk().await? {
            let size_bytes = bytes.len() + chunk.len();
            limit.check(&so_far, size_bytes)?;
            self.memory.admit(Upload::COPIES * size_bytes.max(first_bytes)).await?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    /// The whole body as JSON text, with the memory to parse it.
    pub async fn json(&mut self, limit: Limit) -> Result<String, Status> {
        let bytes = self.bytes(limit, "the request's size").await?;
        let decoding = convert(bytes.len(), move || {
            // This honours a byte-order mark, UTF-16's too, and turns bytes that are not UTF-8 into U+FFFD.
            let json = mend_surrogates(&encoding_rs::UTF_8.decode(&bytes).0).into_owned();
            Ok((tree_bytes(&json), json))
        });

        let (tree_bytes, json) = decoding.await?;
        self.memory.admit(Upload::COPIES * json.len() + tree_bytes).await?;
        Ok(json)
    }
}

/// Runs work on `size_bytes` of a message, on a thread of its own if it would hold up other tasks.
pub(super) async fn convert<T: Send + 'static>(
    size_bytes: usize,
    conversion: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    if size_bytes <= INLINE_BYTES {
        return conversion();
    }
    tokio::task::spawn_blocking(conversion)
        .await
        .map_err(|error| Reason::Internal.because(error.to_string()))?
}

/// A body that the guard has cut, or that its client has canceled, says so itself.
fn broke_off(error: axum::Error) -> Status {
    Status::try_from_error(error.into_inner())
        .unwrap_or_else(|error| Reason::InvalidRequest.because(format!("the body broke off: {error}")).into())
}
