//! One session within an append stream: one batch in flight, and what queues behind it gathered into the next.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tracing::{Instrument, Span, field};
use turnlog_core::{Fault, Reason, SessionKey, check_id};
use turnlog_journal::Topic;
use turnlog_proto::v1::append_stream_response::News;
use turnlog_proto::v1::{
    Acknowledgement, AppendRequest, AppendResponse, AppendStreamRequest, AppendStreamResponse, Event, Receipt,
};
use turnlog_quotas::{Reservation, Work};

use super::Responses;
use super::notices::Notices;
use crate::append::{QuotableIds, check_batch};
use crate::{Ingest, redaction};

/// No further request joins a batch that has this many events.
const GATHERED_EVENTS: usize = 1_024;

/// Keeps a lane from being closed for as long as a clone of it is held.
pub(super) type KeepOpen = Arc<()>;

/// A request that has been read.
pub(super) struct Queued {
    request_id: u64,
    resume: bool,
    append: AppendRequest,
    event_ids: QuotableIds,
    keep_open: KeepOpen,
    _room: (OwnedSemaphorePermit, Reservation),
}

impl Queued {
    pub fn new(
        request: AppendStreamRequest,
        keep_open: KeepOpen,
        room: (OwnedSemaphorePermit, Reservation),
    ) -> Queued {
        let append = request.append.unwrap_or_default();
        let event_ids = QuotableIds::of(&append.events);
        Queued {
            request_id: request.request_id,
            resume: request.resume,
            append,
            event_ids,
            keep_open,
            _room: room,
        }
    }

    /// Whether it means the same when its events are added to those of `batch`.
    fn can_join(&self, batch: &AppendRequest) -> bool {
        let terms = |append: &AppendRequest| (append.lease_token, append.refuse_violations, append.recorded);

        !self.resume
            && self.append.expected_seq.or(batch.expected_seq).is_none()
            && terms(&self.append) == terms(batch)
            && batch.events.len() + self.event_ids.count() <= GATHERED_EVENTS
    }
}

/// What a lane is asked to do.
pub(super) enum Order {
    Append(Box<Queued>),
    /// It is about to be closed, and the producer must first hear of what others did up to this seq.
    NotifyThrough(u64),
}

pub(super) struct Lane {
    ingest: Ingest,
    work: Work,
    key: SessionKey,
    responses: Responses,
    stream_span: Span,
    head_seq: u64,
    /// The event that failed. Nothing more is applied until the producer resumes, as it would be out of order.
    stopped_at: Option<(String, KeepOpen)>,
}

impl Lane {
    pub fn new(ingest: Ingest, work: Work, key: SessionKey, responses: Responses, stream_span: Span) -> Lane {
        Lane { ingest, work, key, responses, stream_span, head_seq: 0, stopped_at: None }
    }

    pub async fn run(mut self, queue: mpsc::UnboundedReceiver<Order>, notices_after_seq: Option<u64>) {
        if let Err(fault) = self.serve(queue, Notices::after(notices_after_seq)).await {
            self.responses.send(Err(fault.into())).await.ok();
        }
    }

    async fn serve(
        &mut self,
        mut queue: mpsc::UnboundedReceiver<Order>,
        mut notices: Notices,
    ) -> Result<(), Fault> {
        let mut watch = self.ingest.journal.watch(Topic::Notable, &self.key).await?;
        let mut waiting = VecDeque::new();

        loop {
            while let Ok(order) = queue.try_recv() {
                self.take(order, &mut waiting);
            }

            if let Some(first) = waiting.pop_front() {
                self.append_gathered(first, &mut waiting, &mut notices).await?;
            } else if !notices.is_behind(self.head_seq) {
                tokio::select! {
                    biased;
                    order = queue.recv() => match order {
                        Some(order) => self.take(order, &mut waiting),
                        None => return Ok(()),
                    },
                    news = watch.next() => self.head_seq = self.head_seq.max(news.head_seq),
                }
            }

            if notices.is_behind(self.head_seq) {
                Box::pin(self.tell_notices(&mut notices)).await?;
            }
        }
    }

    async fn tell_notices(&self, notices: &mut Notices) -> Result<(), Fault> {
        let journal = &self.ingest.journal;
        let session = journal.session(&self.key).await?.session;
        let mut replay = journal.replay(&self.work, session, notices.settled_seq(), self.head_seq);

        while let Some(event) = replay.next().await? {
            if notices.settle(&event) {
                self.tell(News::Notice(event)).await?;
            }
        }
        Ok(())
    }

    fn take(&mut self, order: Order, waiting: &mut VecDeque<Queued>) {
        match order {
            Order::Append(queued) => waiting.push_back(*queued),
            Order::NotifyThrough(seq) => self.head_seq = self.head_seq.max(seq),
        }
    }

    async fn append_gathered(
        &mut self,
        mut first: Queued,
        waiting: &mut VecDeque<Queued>,
        notices: &mut Notices,
    ) -> Result<(), Fault> {
        if first.resume {
            self.stopped_at = None;
        }

        let mut batch = std::mem::take(&mut first.append);
        let mut gathered = vec![first];
        while let Some(mut next) = waiting.pop_front_if(|next| next.can_join(&batch)) {
            batch.events.append(&mut next.append.events);
            gathered.push(next);
        }

        let receipts = match self.stopped_at {
            Some(_) => Vec::new(),
            None => match self.append(batch).await {
                Ok(response) => {
                    notices.note_own(&response);
                    self.head_seq = self.head_seq.max(response.head_seq);
                    response.receipts
                }
                // Nobody knows whether it was stored, so no receipt would be true.
                Err(fault) if fault.is_outage() => return Err(fault),
                Err(fault) => vec![fault.into()],
            },
        };

        let mut receipts = receipts.into_iter().chain(std::iter::repeat_with(Receipt::not_attempted));
        for request in gathered {
            let receipts = receipts.by_ref().take(request.event_ids.count()).collect();
            self.acknowledge(request, receipts).await?;
        }
        Ok(())
    }

    async fn append(&self, mut batch: AppendRequest) -> Result<AppendResponse, Fault> {
        check_batch(&batch)?;
        redaction::of_append(&self.ingest.host, &self.key, &mut batch.events).await?;

        // Deltas are not traced, so that there is no span per token.
        let span = if batch.events.iter().all(Event::is_delta) {
            Span::none()
        } else {
            let (tenant, session) = (field::display(self.key.tenant()), self.key.id());
            let run =
                batch.events.first().map(|event| &event.run_id).filter(|id| check_id("run", id).is_ok());
            let events = batch.events.len() as i64;
            tracing::info_span!(parent: &self.stream_span, "append", tenant, session, run, events)
        };
        self.ingest.journal.append(&self.key, batch, "").instrument(span).await
    }

    async fn acknowledge(&mut self, request: Queued, receipts: Vec<Receipt>) -> Result<(), Fault> {
        if let Some(index) = receipts.iter().position(Receipt::is_failure) {
            self.stopped_at = Some((request.event_ids.get(index).to_owned(), Arc::clone(&request.keep_open)));
        }

        self.tell(News::Acknowledgement(Acknowledgement {
            request_id: request.request_id,
            receipts,
            head_seq: self.head_seq,
            resend_from_event_id: self
                .stopped_at
                .as_ref()
                .map(|(event_id, _)| event_id.clone())
                .unwrap_or_default(),
        }))
        .await
    }

    async fn tell(&self, news: News) -> Result<(), Fault> {
        let response = AppendStreamResponse { session_id: self.key.id().to_owned(), news: Some(news) };
        self.responses
            .send(Ok(response))
            .await
            .map_err(|_| Reason::Unavailable.because("the caller has gone"))
    }
}
