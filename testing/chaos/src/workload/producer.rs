//! Agents that stream their runs in: by one call at a time, or with several appends in flight on a stream.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures::channel::mpsc;
use rand::RngExt;
use turnlog_client::Error;
use turnlog_client::v1::append_stream_response::News;
use turnlog_client::v1::{AppendRequest, AppendResponse, AppendStreamRequest, Event, Receipt};

use super::{Script, delta, framing};

const RUNS: usize = 4;
const IN_FLIGHT: usize = 3;
const LONGEST_PAUSE_MS: u64 = 40;

/// Batches that have no acknowledgement yet, each with when it was first sent.
type Unacknowledged = VecDeque<(Vec<Event>, Option<Instant>)>;

impl Script<'_> {
    pub(super) async fn produce_by_calls(&mut self) -> Result<()> {
        for batch in self.batches() {
            let sent = Instant::now();
            let response = self.any_client().append(&self.account.session_id, batch.clone()).await?;

            self.shared.pulse.beat(self.number, sent);
            self.note(batch, response);
            self.pause(LONGEST_PAUSE_MS).await;
        }
        Ok(())
    }

    pub(super) async fn produce_by_stream(&mut self) -> Result<()> {
        let mut batches: Unacknowledged = self.batches().into_iter().map(|batch| (batch, None)).collect();
        loop {
            match self.stream(&mut batches).await {
                Err(error) if error.downcast_ref().is_some_and(Error::is_unavailable) => {
                    self.pause(LONGEST_PAUSE_MS).await;
                }
                done => return done,
            }
        }
    }

    /// Sends the batches over one stream, until all are acknowledged or it breaks.
    async fn stream(&mut self, batches: &mut Unacknowledged) -> Result<()> {
        let (requests, outgoing) = mpsc::unbounded();
        let opened = self.any_client().ingest().append_stream(outgoing).await;
        let mut responses = opened.map_err(Error::from)?.into_inner();
        let mut in_flight = 0;

        while !batches.is_empty() {
            for (events, sent) in batches.iter_mut().take(IN_FLIGHT).skip(in_flight) {
                let (session_id, events) = (self.account.session_id.clone(), events.clone());
                let append = Some(AppendRequest { session_id, events, ..Default::default() });
                // If the stream has broken, its next response says how.
                requests.unbounded_send(AppendStreamRequest { append, ..Default::default() }).ok();
                sent.get_or_insert_with(Instant::now);
                in_flight += 1;
            }

            let news =
                responses.message().await.map_err(Error::from)?.context("the stream ended early")?.news;
            let Some(News::Acknowledgement(ack)) = news else { continue };
            ensure!(!ack.receipts.iter().any(Receipt::is_failure), "an append failed: {:?}", ack.receipts);

            let (events, sent) = batches.pop_front().context("an acknowledgement came twice")?;
            in_flight -= 1;
            self.shared.pulse.beat(self.number, sent.unwrap_or_else(Instant::now));
            self.note(events, AppendResponse { receipts: ack.receipts, head_seq: ack.head_seq });
            self.pause(LONGEST_PAUSE_MS).await;
        }
        Ok(())
    }

    /// A session's worth of runs, cut into batches at random.
    fn batches(&mut self) -> Vec<Vec<Event>> {
        let mut events = Vec::new();
        for run_id in (0..RUNS).map(|number| format!("run-{number}")) {
            let [opening, closing] = framing(&run_id);
            let deltas =
                (0..self.random.random_range(1..100)).map(|number| delta(&run_id, &format!("d{number}")));
            events.extend(opening.into_iter().chain(deltas).chain(closing));
        }

        let mut events = events.into_iter();
        let batches =
            std::iter::repeat_with(|| events.by_ref().take(self.random.random_range(1..=4)).collect());
        batches.take_while(|batch: &Vec<Event>| !batch.is_empty()).collect()
    }
}
