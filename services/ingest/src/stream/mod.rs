//! The append stream: many sessions at once, each in a lane of its own, so that none waits for another.

mod lane;
mod notices;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::Stream;
use prost::Message;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval_at};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};
use tracing::{Instrument, Span};
use turnlog_core::{Fault, Reason, SessionKey, limits};
use turnlog_host::server::Upload;
use turnlog_proto::v1::{AppendStreamRequest, AppendStreamResponse, Event};
use turnlog_quotas::{Reservation, Work};

use self::lane::{KeepOpen, Lane, Order, Queued};
use crate::Ingest;

/// How much a stream may have sent and not had acknowledged. Beyond it, the stream is not read.
const WINDOW_BYTES: usize = 4 * 1_024 * 1_024;
/// What a request is charged for beyond its own bytes.
const REQUEST_OVERHEAD_BYTES: usize = 256;
/// The least memory that is reserved at a time.
const RESERVED_BYTES: usize = 64 * 1_024;
const QUEUED_RESPONSES: usize = 256;
/// A session with no running run is closed once the stream has not written to it for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

type Responses = mpsc::Sender<Result<AppendStreamResponse, Status>>;

struct Lanes {
    ingest: Ingest,
    work: Work,
    /// What requests took that were each too small to reserve.
    unreserved_bytes: usize,
    responses: Responses,
    window: Arc<Semaphore>,
    open: HashMap<String, OpenLane>,
    tasks: JoinSet<()>,
}

struct OpenLane {
    key: SessionKey,
    /// The window bounds what is in these queues.
    queue: mpsc::UnboundedSender<Order>,
    /// Held by each request that has no acknowledgement yet, and by a failure that the producer has yet to resume from.
    keep_open: KeepOpen,
    /// When it was last written to. A producer that has only asked to listen expects no time limit.
    write_time: Option<Instant>,
}

impl Ingest {
    pub(crate) async fn open_stream(
        &self,
        work: Work,
        requests: Streaming<AppendStreamRequest>,
    ) -> Result<impl Stream<Item = Result<AppendStreamResponse, Status>> + use<>, Fault> {
        let slot = self.journal.quotas().open_stream(work.tenant()).await?;
        let (responses, stream) = mpsc::channel(QUEUED_RESPONSES);
        let draining = self.host.draining.clone();

        let mut lanes = Lanes {
            ingest: self.clone(),
            work,
            unreserved_bytes: 0,
            responses,
            window: Arc::new(Semaphore::new(WINDOW_BYTES)),
            open: HashMap::new(),
            tasks: JoinSet::new(),
        };
        let serve = async move {
            let ending = draining.run_until_cancelled(lanes.read(requests)).await;
            let restarting =
                || Reason::Unavailable.because("the server is restarting; send the rest again").into();
            lanes.finish(ending.unwrap_or_else(|| Err(restarting()))).await;
        };

        self.host.spawn(serve.in_current_span());
        Ok(slot.held_by(ReceiverStream::new(stream)))
    }
}

impl OpenLane {
    fn is_idle(&self) -> bool {
        self.write_time.is_some_and(|time| time.elapsed() >= IDLE_TIMEOUT)
    }
}

impl Lanes {
    async fn read(&mut self, mut requests: Streaming<AppendStreamRequest>) -> Result<(), Status> {
        let mut idle_checks = interval_at(Instant::now() + IDLE_TIMEOUT, IDLE_TIMEOUT);

        loop {
            tokio::select! {
                request = requests.message() => match request? {
                    // A lane stops early only when it has ended the stream, or the caller has gone.
                    Some(request) => if !self.enqueue(request).await? { return Ok(()) },
                    None => return Ok(()),
                },
                // After an outage, the next check closes them.
                _ = idle_checks.tick() => drop(self.close_lanes(OpenLane::is_idle).await),
            }
        }
    }

    /// Tells whether its lane took the request.
    async fn enqueue(&mut self, request: AppendStreamRequest) -> Result<bool, Fault> {
        let session_id = request.append.as_ref().map_or("", |append| &append.session_id);
        if !self.open.contains_key(session_id) {
            self.open_lane(session_id, request.notices_after_seq).await?;
        }

        let size_bytes = request.encoded_len() + REQUEST_OVERHEAD_BYTES;
        let room = Arc::clone(&self.window).acquire_many_owned(size_bytes.min(WINDOW_BYTES) as u32).await;
        let event_count = request.append.as_ref().map_or(0, |append| append.events.len());
        let memory = self.reserve(Upload::COPIES * size_bytes + event_count * size_of::<Event>()).await?;
        let (Ok(room), Some(lane)) = (room, self.open.get_mut(session_id)) else { return Ok(false) };

        let writes = request.append.as_ref().is_some_and(|append| !append.events.is_empty());
        lane.write_time = writes.then(Instant::now);
        let queued = Queued::new(request, Arc::clone(&lane.keep_open), (room, memory));
        Ok(lane.queue.send(Order::Append(Box::new(queued))).is_ok())
    }

    /// A request is in memory by now, so this waits only for its turn. Small ones take turns to pay for each other.
    async fn reserve(&mut self, size_bytes: usize) -> Result<Reservation, Fault> {
        self.unreserved_bytes += size_bytes;
        if self.unreserved_bytes < RESERVED_BYTES {
            return Ok(self.work.charge(0));
        }

        let mut memory = self.work.reserve(RESERVED_BYTES).await?;
        memory.set(std::mem::take(&mut self.unreserved_bytes));
        Ok(memory)
    }

    async fn open_lane(&mut self, session_id: &str, notices_after_seq: Option<u64>) -> Result<(), Fault> {
        let key = SessionKey::new(self.work.tenant(), session_id)?;
        if self.open.len() >= limits::STREAM_SESSIONS.max {
            // The whole window is free once every request has been acknowledged.
            drop(self.window.acquire_many(WINDOW_BYTES as u32).await);
            self.close_lanes(|_| true).await?;
        }
        limits::STREAM_SESSIONS.check("the number of sessions with a running run", self.open.len() + 1)?;

        let (queue, orders) = mpsc::unbounded_channel();
        let lane = Lane::new(
            self.ingest.clone(),
            self.work.clone(),
            key.clone(),
            self.responses.clone(),
            Span::current(),
        );
        self.tasks.spawn(lane.run(orders, notices_after_seq));
        self.open.insert(
            session_id.to_owned(),
            OpenLane { key, queue, keep_open: Arc::default(), write_time: None },
        );
        Ok(())
    }

    /// Closes those of these lanes that have nothing under way, and no running run whose cancel they would miss.
    async fn close_lanes(&mut self, is_chosen: fn(&OpenLane) -> bool) -> Result<(), Fault> {
        while self.tasks.try_join_next().is_some() {}

        let quiet =
            self.open.values().filter(|lane| Arc::strong_count(&lane.keep_open) == 1 && is_chosen(lane));
        let mut keys: Vec<SessionKey> = quiet.map(|lane| lane.key.clone()).collect();
        if keys.is_empty() {
            return Ok(());
        }

        let store = &self.ingest.host.store;
        let busy = store
            .busy_sessions(self.work.tenant(), &keys.iter().map(SessionKey::id).collect::<Vec<_>>())
            .await?;
        keys.retain(|key| !busy.contains(key.id()));

        for (place, _, head_seq) in store.heads(&keys).await? {
            self.open[keys[place].id()].queue.send(Order::NotifyThrough(head_seq)).ok();
        }
        keys.iter().for_each(|key| drop(self.open.remove(key.id())));
        Ok(())
    }

    /// Whatever ended the stream, every request that was read is acknowledged first.
    async fn finish(mut self, ending: Result<(), Status>) {
        self.open.clear();
        self.tasks.join_all().await;

        if let Err(status) = ending {
            self.responses.send(Err(status)).await.ok();
        }
    }
}
