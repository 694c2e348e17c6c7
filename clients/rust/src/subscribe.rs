//! Following a session across broken connections.

use async_stream::try_stream;
use backon::BackoffBuilder;
use tonic::{Response, Status, Streaming};

use crate::client::backoff;
use crate::v1::event::Body;
use crate::v1::{Event, GetSessionRequest, SessionStatus, SubscribeRequest, SubscribeResponse};
use crate::{Client, Error, Result, Stream};

impl Client {
    /// The events of a session after `after_seq`, stored and live, with no gap and no repeat.
    ///
    /// The session need not exist yet. Once connected, the stream outlasts any outage: it reconnects from its
    /// cursor. It ends when the session does. A large payload is left in its blob: see [`Client::fill_event`].
    pub fn subscribe(&self, session_id: &str, after_seq: u64) -> Stream<Event> {
        let client = self.clone();
        let mut cursor =
            SubscribeRequest { session_id: session_id.into(), after_seq, after_commit_time: None };

        Box::pin(try_stream! {
            let mut batches = client.retrying(|| client.open(&cursor)).await?;

            while let Some(open) = &mut batches {
                let Some(batch) = unless_transient(open.message().await)?.flatten() else {
                    batches = client.reopen(&cursor).await?;
                    continue;
                };
                for event in batch.events {
                    (cursor.after_seq, cursor.after_commit_time) = (event.seq, event.commit_time);
                    if matches!(event.body, Some(Body::SessionEnded(_))) {
                        batches = None;
                    }
                    yield event;
                }
            }
        })
    }

    /// Subscribes, unless the cursor is at the end of a session that has ended.
    async fn open(&self, cursor: &SubscribeRequest) -> Result<Response<Option<Batches>>, Status> {
        let batches = self.sessions().subscribe(cursor.clone()).await?;
        if cursor.after_seq == 0 {
            return Ok(batches.map(Some));
        }

        let request = GetSessionRequest { session_id: cursor.session_id.clone(), at_seq: 0 };
        let session = self.sessions().get_session(request).await?.into_inner().session.unwrap_or_default();
        let finished = session.status() == SessionStatus::Ended && session.head_seq == cursor.after_seq;
        Ok(batches.map(|batches| (!finished).then_some(batches)))
    }

    async fn reopen(&self, cursor: &SubscribeRequest) -> Result<Option<Batches>> {
        let mut pauses = backoff().build();
        loop {
            // Pausing first keeps a server that accepts and then drops every stream from being hammered.
            tokio::time::sleep(pauses.next().unwrap_or_default()).await;
            if let Some(response) = unless_transient(self.open(cursor).await)? {
                return Ok(response.into_inner());
            }
        }
    }
}

type Batches = Streaming<SubscribeResponse>;

/// A quota error counts as transient, since a dead server's stream keeps its slot for a few seconds.
pub(crate) fn unless_transient<T>(result: Result<T, Status>) -> Result<Option<T>> {
    match result.map_err(Error::from) {
        Err(error) if error.is_transient() => Ok(None),
        other => other.map(Some),
    }
}
