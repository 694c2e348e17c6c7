//! Agents that write to their sessions over one append stream, and the check that all they wrote is stored.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use futures::TryStreamExt;
use futures::channel::mpsc;
use tonic::Streaming;
use turnlog_client::Client;
use turnlog_client::v1::append_stream_response::News;
use turnlog_client::v1::{
    AppendRequest, AppendStreamRequest, AppendStreamResponse, ListEventsRequest, ReceiptStatus,
};

use crate::workload::Agent;

pub struct Producers {
    client: Client,
    sessions: Vec<Session>,
    requests: mpsc::UnboundedSender<AppendStreamRequest>,
    responses: Streaming<AppendStreamResponse>,
}

struct Session {
    id: String,
    agent: Agent,
    event_count: usize,
    event_ids: DefaultHasher,
}

pub fn session_id(number: usize) -> String {
    format!("session-{number}")
}

impl Producers {
    /// An agent for each of the sessions with these numbers. Each is known by its place among them.
    pub async fn open(
        client: &Client,
        numbers: Range<usize>,
        agent: impl Fn(u64) -> Agent,
    ) -> Result<Producers> {
        let session = |number| Session {
            id: session_id(number),
            agent: agent(number as u64),
            event_count: 0,
            event_ids: DefaultHasher::new(),
        };
        let (requests, outgoing) = mpsc::unbounded();
        let responses = client.ingest().append_stream(outgoing).await?.into_inner();
        Ok(Producers {
            client: client.clone(),
            sessions: numbers.map(session).collect(),
            requests,
            responses,
        })
    }

    pub fn count(&self) -> usize {
        self.sessions.len()
    }

    /// Sends a session's next events as one append.
    pub fn send(&mut self, place: usize, event_count: usize) -> Result<()> {
        let session = &mut self.sessions[place];
        let events: Vec<_> = session.agent.by_ref().take(event_count).collect();
        session.event_count += event_count;
        events.iter().for_each(|event| event.event_id.hash(&mut session.event_ids));

        let append = Some(AppendRequest { session_id: session.id.clone(), events, ..Default::default() });
        let request = AppendStreamRequest { append, request_id: place as u64, ..Default::default() };
        Ok(self.requests.unbounded_send(request)?)
    }

    /// Waits until an append is stored, and gives its session's place.
    pub async fn stored(&mut self) -> Result<usize> {
        let news = self.responses.message().await?.context("the stream ended early")?.news;
        let Some(News::Acknowledgement(ack)) = news else { bail!("the stream said {news:?}") };

        ensure!(
            ack.receipts.iter().all(|receipt| receipt.status() == ReceiptStatus::Stored),
            "not stored: {ack:?}"
        );
        Ok(ack.request_id as usize)
    }

    /// Makes so many appends to every session, one at a time for each.
    pub async fn write(&mut self, appends: usize, events_per_append: usize) -> Result<()> {
        let mut unsent = vec![appends - 1; self.count()];
        (0..self.count()).try_for_each(|place| self.send(place, events_per_append))?;

        for _ in 0..appends * self.count() {
            let place = self.stored().await?;
            if unsent[place] > 0 {
                unsent[place] -= 1;
                self.send(place, events_per_append)?;
            }
        }
        Ok(())
    }

    /// Checks that each log holds exactly the events that were sent, in order.
    pub async fn verify(&self) -> Result<()> {
        for session in &self.sessions {
            let request =
                ListEventsRequest { session_id: session.id.clone(), page_size: 1_000, ..Default::default() };
            let mut log = self.client.list_events(request);

            let mut event_ids = DefaultHasher::new();
            while let Some(event) = log.try_next().await? {
                event.event_id.hash(&mut event_ids);
            }
            ensure!(
                event_ids.finish() == session.event_ids.finish(),
                "the log of {} is not the {} events that were sent",
                session.id,
                session.event_count
            );
        }
        Ok(())
    }
}
