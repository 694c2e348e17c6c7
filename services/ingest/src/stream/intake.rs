//! Reading a stream's requests, no faster than they are acknowledged.

use std::sync::Arc;

use futures::{Stream, stream};
use prost::Message;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Status, Streaming};
use turnlog_core::Fault;
use turnlog_host::server::Upload;
use turnlog_proto::v1::{AppendRequest, AppendStreamRequest, Event};
use turnlog_quotas::{Reservation, Work};

use crate::append::QuotableIds;

/// How much a stream may have sent and not had acknowledged. Beyond it, the stream is not read.
const WINDOW_BYTES: usize = 4 * 1_024 * 1_024;
/// What a request is charged for beyond its own bytes.
const REQUEST_OVERHEAD_BYTES: usize = 256;
/// The least memory that is reserved at a time.
const RESERVED_BYTES: usize = 64 * 1_024;

/// A request that has been read. It holds its part of the window until it is dropped.
pub(super) struct Queued {
    pub request_id: u64,
    pub resume: bool,
    pub notices_after_seq: Option<u64>,
    pub append: AppendRequest,
    pub event_ids: QuotableIds,
    _room: (OwnedSemaphorePermit, Option<Reservation>),
}

struct Intake {
    requests: Streaming<AppendStreamRequest>,
    window: Arc<Semaphore>,
    work: Work,
    /// What requests took that were each too small to reserve.
    unreserved_bytes: usize,
}

pub(super) fn read(
    requests: Streaming<AppendStreamRequest>,
    work: Work,
) -> impl Stream<Item = Result<Queued, Status>> {
    let intake = Box::new(Intake {
        requests,
        window: Arc::new(Semaphore::new(WINDOW_BYTES)),
        work,
        unreserved_bytes: 0,
    });
    stream::try_unfold(intake, |mut intake| async { Ok(intake.next().await?.map(|queued| (queued, intake))) })
}

impl Intake {
    async fn next(&mut self) -> Result<Option<Queued>, Status> {
        let Some(request) = self.requests.message().await? else { return Ok(None) };
        let size_bytes = request.encoded_len() + REQUEST_OVERHEAD_BYTES;
        let AppendStreamRequest { request_id, resume, notices_after_seq, append } = request;
        let append = append.unwrap_or_default();

        let room = Arc::clone(&self.window).acquire_many_owned(size_bytes.min(WINDOW_BYTES) as u32).await;
        let memory =
            self.reserve(Upload::COPIES * size_bytes + append.events.len() * size_of::<Event>()).await?;

        let event_ids = QuotableIds::of(&append.events);
        Ok(room.ok().map(|room| Queued {
            request_id,
            resume,
            notices_after_seq,
            append,
            event_ids,
            _room: (room, memory),
        }))
    }

    /// A request is in memory by now, so this waits only for its turn. Small ones take turns to pay for each other.
    async fn reserve(&mut self, size_bytes: usize) -> Result<Option<Reservation>, Fault> {
        self.unreserved_bytes += size_bytes;
        if self.unreserved_bytes < RESERVED_BYTES {
            return Ok(None);
        }

        let mut memory = self.work.reserve(RESERVED_BYTES).await?;
        memory.set(std::mem::take(&mut self.unreserved_bytes));
        Ok(Some(memory))
    }
}
