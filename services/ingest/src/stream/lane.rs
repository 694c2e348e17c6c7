//! One session within an append stream: one batch in flight, and what queues behind it gathered into the next.

use std::collections::VecDeque;
use std::sync::Arc;

use tracing::{Instrument, field};
use turnlog_core::{Fault, Reason, SessionKey, check_id};
use turnlog_proto::v1::append_stream_response::News;
use turnlog_proto::v1::{
    Acknowledgement, AppendRequest, AppendResponse, AppendStreamResponse, Event, Receipt, ReceiptStatus,
};
use turnlog_store::StoredSession;

use super::Shared;
use super::intake::Queued;
use super::notices::Notices;
use crate::append::check_batch;
use crate::redaction;

/// No further request joins a batch that has this many events.
const GATHERED_EVENTS: usize = 1_024;

pub(super) struct Lane {
    shared: Arc<Shared>,
    pub key: SessionKey,
    pub head_seq: u64,
    notices: Notices,
    /// The event that failed. Nothing more is applied until the producer resumes, as it would be out of order.
    stopped_at: Option<String>,
    /// The requests of the next batch. The first has the events of all.
    gathered: VecDeque<Queued>,
}

impl Lane {
    pub fn new(shared: Arc<Shared>, key: SessionKey, notices_after_seq: Option<u64>) -> Box<Lane> {
        let notices = Notices::after(notices_after_seq);
        Box::new(Lane {
            shared,
            key,
            head_seq: 0,
            notices,
            stopped_at: None,
            gathered: VecDeque::with_capacity(1),
        })
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped_at.is_some()
    }

    pub fn has_work(&self) -> bool {
        !self.gathered.is_empty() || self.notices.is_behind(self.head_seq)
    }

    /// Adds a request to the next batch, or gives it back if it would not mean the same there.
    pub fn gather(&mut self, mut request: Queued) -> Option<Queued> {
        if let Some(Queued { append: batch, .. }) = self.gathered.front_mut() {
            let terms =
                |append: &AppendRequest| (append.lease_token, append.refuse_violations, append.recorded);
            let can_join = !request.resume
                && request.append.expected_seq.or(batch.expected_seq).is_none()
                && terms(&request.append) == terms(batch)
                && batch.events.len() + request.append.events.len() <= GATHERED_EVENTS;
            if !can_join {
                return Some(request);
            }
            batch.events.extend(std::mem::take(&mut request.append.events));
        }
        self.gathered.push_back(request);
        None
    }

    /// Appends and acknowledges its batch, and tells of what others did. After an outage it ends the stream, and is gone.
    pub async fn step(mut self: Box<Self>) -> Option<Box<Lane>> {
        let mut outcome = self.append_gathered().await;
        if outcome.is_ok() && self.notices.is_behind(self.head_seq) {
            outcome = Box::pin(self.tell_notices()).await;
        }

        let Err(fault) = outcome else { return Some(self) };
        Box::pin(self.shared.responses.send(Err(fault.into()))).await.ok();
        None
    }

    async fn append_gathered(&mut self) -> Result<(), Fault> {
        let Some(first) = self.gathered.front_mut() else { return Ok(()) };
        let batch = std::mem::take(&mut first.append);
        if first.resume {
            self.stopped_at = None;
        }

        let receipts = match self.stopped_at {
            Some(_) => Vec::new(),
            None => match self.append(batch).await {
                Ok(response) => {
                    if is_of_another_log(&response, self.head_seq) {
                        self.forget_log();
                    }
                    self.notices.note_own(&response);
                    self.head_seq = self.head_seq.max(response.head_seq);
                    response.receipts
                }
                // Nobody knows whether it was stored, so no receipt would be true.
                Err(fault) if fault.is_outage() => return Err(fault),
                Err(fault) => vec![fault.into()],
            },
        };

        let mut receipts = receipts.into_iter().chain(std::iter::repeat_with(Receipt::not_attempted));
        while let Some(request) = self.gathered.pop_front() {
            let receipts = receipts.by_ref().take(request.event_ids.count()).collect();
            let acknowledgement = self.acknowledgement(&request, receipts);
            self.tell(|| News::Acknowledgement(acknowledgement)).await?;
        }
        self.gathered.shrink_to(1);
        Ok(())
    }

    async fn append(&self, mut batch: AppendRequest) -> Result<AppendResponse, Fault> {
        check_batch(&batch)?;
        let ingest = &self.shared.ingest;

        // Deltas hold nothing to redact. They are not traced, so that there is no span per token.
        if batch.events.iter().all(Event::is_delta) {
            return ingest.journal.append(&self.key, batch, "").await;
        }
        Box::pin(async {
            redaction::of_append(&ingest.host, &self.key, &mut batch.events).await?;

            let (tenant, session) = (field::display(self.key.tenant()), self.key.id());
            let run =
                batch.events.first().map(|event| &event.run_id).filter(|id| check_id("run", id).is_ok());
            let span =
                tracing::info_span!("append", tenant, session, run, events = batch.events.len() as i64);
            ingest.journal.append(&self.key, batch, "").instrument(span).await
        })
        .await
    }

    fn acknowledgement(&mut self, request: &Queued, receipts: Vec<Receipt>) -> Acknowledgement {
        if let Some(index) = receipts.iter().position(Receipt::is_failure) {
            self.stopped_at = Some(request.event_ids.get(index).to_owned());
        }
        Acknowledgement {
            request_id: request.request_id,
            receipts,
            head_seq: self.head_seq,
            resend_from_event_id: self.stopped_at.clone().unwrap_or_default(),
        }
    }

    async fn tell_notices(&mut self) -> Result<(), Fault> {
        match self.replay_notices().await {
            Err(fault) if fault.is_outage() => return Err(fault),
            // The session is gone or cannot be read, which its next append will be told. The others go on.
            Err(_) => self.forget_log(),
            Ok(()) => {}
        }
        Ok(())
    }

    fn forget_log(&mut self) {
        (self.head_seq, self.notices) = (0, Notices::after(None));
    }

    async fn replay_notices(&mut self) -> Result<(), Fault> {
        let journal = &self.shared.ingest.journal;
        let StoredSession { session, head_seq, .. } = journal.session(&self.key).await?;
        // Late news may be of a deleted session that had the name.
        self.head_seq = self.head_seq.min(head_seq);
        if head_seq < self.notices.settled_seq() {
            self.forget_log();
            return Ok(());
        }

        let mut replay =
            journal.replay(&self.shared.work, session, self.notices.settled_seq(), self.head_seq);

        while let Some(event) = replay.next().await? {
            if self.notices.settle(&event) {
                self.tell(|| News::Notice(event)).await?;
            }
        }
        Ok(())
    }

    /// The news is made only once it has its place. It is as large as an event, and every step would hold room for it.
    async fn tell(&self, news: impl FnOnce() -> News) -> Result<(), Fault> {
        let place = self.shared.responses.reserve().await;
        let place = place.map_err(|_| Reason::Unavailable.because("the caller has gone"))?;
        place.send(Ok(AppendStreamResponse { session_id: self.key.id().to_owned(), news: Some(news()) }));
        Ok(())
    }
}

/// Whether an append found its log short of a head that was known before, as when another session has taken a deleted
/// one's name.
fn is_of_another_log(response: &AppendResponse, known_seq: u64) -> bool {
    let first_stored = response.receipts.iter().find(|receipt| receipt.status() == ReceiptStatus::Stored);
    first_stored.map_or(response.head_seq, |first| first.seq - 1) < known_seq
}
