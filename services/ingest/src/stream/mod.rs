//! The append stream: many sessions at once, each in a lane of its own, so that none waits for another.

mod lane;
mod notices;

use std::collections::HashMap;
use std::sync::Arc;

use futures::Stream;
use prost::Message;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};
use tracing::{Instrument, Span};
use turnlog_core::{Fault, Reason, SessionKey, TenantId, limits};
use turnlog_proto::v1::{AppendStreamRequest, AppendStreamResponse};

use self::lane::{Lane, Queued};
use crate::Ingest;

/// How much a stream may have sent and not had acknowledged. Beyond it, the stream is not read.
const WINDOW_BYTES: usize = 4 * 1_024 * 1_024;
/// What a request is charged for beyond its own bytes.
const REQUEST_OVERHEAD_BYTES: usize = 256;
const QUEUED_RESPONSES: usize = 256;

type Responses = mpsc::Sender<Result<AppendStreamResponse, Status>>;

struct Lanes {
    ingest: Ingest,
    tenant: TenantId,
    responses: Responses,
    window: Arc<Semaphore>,
    /// The window bounds what is in these queues.
    queues: HashMap<String, mpsc::UnboundedSender<Queued>>,
    tasks: JoinSet<()>,
}

impl Ingest {
    pub(crate) async fn open_stream(
        &self,
        tenant: TenantId,
        requests: Streaming<AppendStreamRequest>,
    ) -> Result<impl Stream<Item = Result<AppendStreamResponse, Status>> + use<>, Fault> {
        let slot = self.journal.gate().open_stream(tenant).await?;
        let (responses, stream) = mpsc::channel(QUEUED_RESPONSES);
        let draining = self.host.draining.clone();

        let mut lanes = Lanes {
            ingest: self.clone(),
            tenant,
            responses,
            window: Arc::new(Semaphore::new(WINDOW_BYTES)),
            queues: HashMap::new(),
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

impl Lanes {
    async fn read(&mut self, mut requests: Streaming<AppendStreamRequest>) -> Result<(), Status> {
        while let Some(request) = requests.message().await? {
            let size_bytes = (request.encoded_len() + REQUEST_OVERHEAD_BYTES).min(WINDOW_BYTES) as u32;
            let Ok(room) = Arc::clone(&self.window).acquire_many_owned(size_bytes).await else { break };

            let session_id = request.append.as_ref().map_or("", |append| &append.session_id);
            if !self.queues.contains_key(session_id) {
                self.open_lane(session_id, request.notices_after_seq)?;
            }

            // A lane stops early only when it has ended the stream, or the caller has gone.
            let queue = &self.queues[session_id];
            if queue.send(Queued::new(request, room)).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn open_lane(&mut self, session_id: &str, notices_after_seq: Option<u64>) -> Result<(), Status> {
        limits::STREAM_SESSIONS.check("the number of sessions", self.queues.len() + 1)?;
        let key = SessionKey::new(self.tenant, session_id)?;

        let (queue, queued) = mpsc::unbounded_channel();
        let lane = Lane::new(self.ingest.clone(), key, self.responses.clone(), Span::current());
        self.tasks.spawn(lane.run(queued, notices_after_seq));
        self.queues.insert(session_id.to_owned(), queue);
        Ok(())
    }

    /// Whatever ended the stream, every request that was read is acknowledged first.
    async fn finish(mut self, ending: Result<(), Status>) {
        self.queues.clear();
        self.tasks.join_all().await;

        if let Err(status) = ending {
            self.responses.send(Err(status)).await.ok();
        }
    }
}
