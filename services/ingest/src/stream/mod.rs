//! The append stream: many sessions at once, each in a lane of its own, so that none waits for another.
//!
//! One task drives all of a stream's lanes. So the requests that came together go to a reducer in one message, and the
//! outcomes of one commit wake one task.

mod intake;
mod lane;
mod notices;

use std::collections::{HashMap, VecDeque};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::{self, AbortHandle, BoxStream, FuturesUnordered, SelectAll};
use futures::{Stream, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, interval_at};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};
use tracing::Instrument;
use turnlog_core::{Fault, Reason, SessionKey, limits};
use turnlog_journal::Topic;
use turnlog_proto::v1::{AppendStreamRequest, AppendStreamResponse};
use turnlog_quotas::Work;

use self::intake::Queued;
use self::lane::Lane;
use crate::Ingest;

const QUEUED_RESPONSES: usize = 256;
/// A session with no running run is closed once the stream has not written to it for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// What all of a stream's lanes use.
struct Shared {
    ingest: Ingest,
    work: Work,
    responses: mpsc::Sender<Result<AppendStreamResponse, Status>>,
}

struct Lanes {
    shared: Arc<Shared>,
    open: HashMap<String, OpenLane>,
    /// A step may hold a database connection, so nothing that needs one is awaited but [`Lanes::beside_steps`].
    steps: FuturesUnordered<BoxFuture<'static, Option<Box<Lane>>>>,
    /// The heads of the open sessions, as others move them.
    heads: SelectAll<BoxStream<'static, (SessionKey, u64)>>,
    /// A lane has ended the stream, or the caller has gone.
    has_failed: bool,
}

struct OpenLane {
    /// `None` during a step.
    lane: Option<Box<Lane>>,
    /// The stream's window bounds these.
    waiting: VecDeque<Queued>,
    /// The newest seq that there has been news of since the step began.
    head_seq: u64,
    /// When it was last written to. A producer that has only asked to listen expects no time limit.
    write_time: Option<Instant>,
    /// It goes once the producer has heard all that others did.
    is_closing: bool,
    watch: AbortHandle,
}

impl Ingest {
    pub(crate) async fn open_stream(
        &self,
        work: Work,
        requests: Streaming<AppendStreamRequest>,
    ) -> Result<impl Stream<Item = Result<AppendStreamResponse, Status>> + use<>, Fault> {
        let slot = self.journal.quotas().open_stream(work.tenant()).await?;
        let (responses, stream) = mpsc::channel(QUEUED_RESPONSES);
        let (draining, requests) = (self.host.draining.clone(), intake::read(requests, work.clone()));

        let shared = Arc::new(Shared { ingest: self.clone(), work, responses });
        let (open, steps, heads) = Default::default();
        let mut lanes = Lanes { shared, open, steps, heads, has_failed: false };
        let serve = async move {
            let ending = draining.run_until_cancelled(lanes.serve(requests)).await;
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
    async fn serve(&mut self, requests: impl Stream<Item = Result<Queued, Status>>) -> Result<(), Status> {
        let mut requests = pin!(requests);
        let mut idle_checks = interval_at(Instant::now() + IDLE_TIMEOUT, IDLE_TIMEOUT);

        while !self.has_failed {
            tokio::select! {
                biased;
                Some(lane) = self.steps.next() => self.end_step(lane),
                Some((key, head_seq)) = self.heads.next() => {
                    self.change(key.id(), |open| open.head_seq = open.head_seq.max(head_seq));
                }
                request = requests.next() => match request {
                    Some(request) => self.enqueue(request?).await?,
                    None => break,
                },
                // After an outage, the next check closes them.
                _ = idle_checks.tick() => drop(self.close_lanes(OpenLane::is_idle).await),
            }
        }
        Ok(())
    }

    async fn enqueue(&mut self, mut request: Queued) -> Result<(), Fault> {
        let session_id = std::mem::take(&mut request.append.session_id);
        if !self.open.contains_key(&session_id) {
            self.open_lane(&session_id, request.notices_after_seq).await?;
        }

        self.change(&session_id, |open| {
            open.write_time = (!request.append.events.is_empty()).then(Instant::now);
            open.is_closing = false;
            match &mut open.lane {
                Some(lane) => open.waiting.extend(lane.gather(request)),
                None => open.waiting.push_back(request),
            }
        });
        Ok(())
    }

    fn end_step(&mut self, lane: Option<Box<Lane>>) {
        match lane {
            Some(lane) => self.change(lane.key.clone().id(), |open| open.lane = Some(lane)),
            None => self.has_failed = true,
        }
    }

    /// Changes a lane, and begins its next step if it has work and is in none.
    fn change(&mut self, session_id: &str, change: impl FnOnce(&mut OpenLane)) {
        let Some(open) = self.open.get_mut(session_id) else { return };
        change(open);
        let Some(mut lane) = open.lane.take() else { return };

        lane.head_seq = lane.head_seq.max(std::mem::take(&mut open.head_seq));
        while let Some(request) = open.waiting.pop_front() {
            if let Some(left_out) = lane.gather(request) {
                open.waiting.push_front(left_out);
                break;
            }
        }

        if lane.has_work() {
            self.steps.push(Box::pin(lane.step()));
        } else if open.is_closing {
            open.watch.abort();
            self.open.remove(session_id);
        } else {
            open.lane = Some(lane);
        }
    }

    async fn open_lane(&mut self, session_id: &str, notices_after_seq: Option<u64>) -> Result<(), Fault> {
        let key = SessionKey::new(self.shared.work.tenant(), session_id)?;
        if self.open.len() >= limits::STREAM_SESSIONS.max {
            self.finish_steps().await;
            self.close_lanes(|_| true).await?;
            self.finish_steps().await;
        }
        limits::STREAM_SESSIONS.check("the number of sessions with a running run", self.open.len() + 1)?;

        let shared = Arc::clone(&self.shared);
        let watch = self.beside_steps(shared.ingest.journal.watch(Topic::Notable, &key)).await?;
        let (heads, watch) =
            stream::abortable(stream::unfold((watch, key.clone()), |(mut watch, key)| async {
                Some(((key.clone(), watch.next().await.head_seq), (watch, key)))
            }));
        self.heads.push(heads.boxed());

        let lane = Some(Lane::new(shared, key, notices_after_seq));
        let open = OpenLane {
            lane,
            waiting: VecDeque::new(),
            head_seq: 0,
            write_time: None,
            is_closing: false,
            watch,
        };
        self.open.insert(session_id.to_owned(), open);
        Ok(())
    }

    /// Closes those of these lanes that have nothing under way, no failure for the producer to resume from, and no running
    /// run whose cancel they would miss.
    async fn close_lanes(&mut self, is_chosen: fn(&OpenLane) -> bool) -> Result<(), Fault> {
        let quiet = self.open.values().filter(|open| is_chosen(open)).filter_map(|open| open.lane.as_ref());
        let mut keys: Vec<SessionKey> =
            quiet.filter(|lane| !lane.is_stopped()).map(|lane| lane.key.clone()).collect();
        if keys.is_empty() {
            return Ok(());
        }

        let (store, tenant) = (self.shared.ingest.host.store.clone(), self.shared.work.tenant());
        let session_ids: Vec<&str> = keys.iter().map(SessionKey::id).collect();
        let busy = self.beside_steps(store.busy_sessions(tenant, &session_ids)).await?;
        keys.retain(|key| !busy.contains(key.id()));

        for (place, _, head_seq) in self.beside_steps(store.heads(&keys)).await? {
            self.change(keys[place].id(), |open| open.head_seq = open.head_seq.max(head_seq));
        }
        keys.iter().for_each(|key| self.change(key.id(), |open| open.is_closing = true));
        Ok(())
    }

    /// Waits for something while the lanes go on.
    async fn beside_steps<T>(&mut self, awaited: impl Future<Output = T>) -> T {
        let mut awaited = pin!(awaited);
        loop {
            tokio::select! {
                done = &mut awaited => return done,
                Some(lane) = self.steps.next() => self.end_step(lane),
            }
        }
    }

    async fn finish_steps(&mut self) {
        while let Some(lane) = self.steps.next().await {
            self.end_step(lane);
        }
    }

    /// Unless an outage ended the stream, every request that was read is acknowledged first.
    async fn finish(mut self, ending: Result<(), Status>) {
        self.finish_steps().await;
        if let Err(status) = ending {
            self.shared.responses.send(Err(status)).await.ok();
        }
    }
}
