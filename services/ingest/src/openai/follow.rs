//! Finding a response in the log, and reading it: as it stands, to its end, or as a stream.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::sse;
use futures::Stream;
use serde_json::json;
use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_history::held_bytes;
use turnlog_host::server::{event_stream, openai_error};
use turnlog_journal::{Artifacts, Follower};
use turnlog_proto::v1::Event;
use turnlog_proto::v1::part::Content;
use turnlog_quotas::{Reservation, StreamSlot};
use turnlog_responses::{Frame, Response, ids};
use turnlog_store::StoredSession;

use crate::Ingest;

/// How long a response is still followed once the server has begun to stop, which takes 10 seconds at most.
const LAST_WAIT: Duration = Duration::from_secs(8);
/// The fold holds a text, the output holds it, and so do the events that close it.
const TEXT_COPIES: usize = 4;

/// A response, and how much of its log has been read.
pub(super) struct FoundResponse {
    pub key: SessionKey,
    pub stored: StoredSession,
    pub response: Response,
    pub first_seq: u64,
    pub read_seq: u64,
    memory: Reservation,
    size_bytes: usize,
}

/// The key of the rewind that deletes the response which starts at this seq.
pub(super) fn deletion_key(first_seq: u64) -> String {
    format!("response-{first_seq}")
}

impl Ingest {
    pub(super) async fn find_response(&self, caller: &Caller, id: &str) -> Result<FoundResponse, Fault> {
        let missing = || Reason::NotFound.because(format!("there is no response {id:.300?}"));
        let position = ids::read_response(id).ok_or_else(missing)?;
        let key = caller.session(&position.session_id).map_err(|_| missing())?;
        let stored = self.host.store.session(&key).await?.ok_or_else(missing)?;

        if position.seq > stored.head_seq || self.deleted_count(&stored, &[position.seq]).await? > 0 {
            return Err(missing());
        }
        self.response_at(caller, &key, stored, position.seq).await?.ok_or_else(missing)
    }

    /// How many of the responses that start at these seqs have been deleted.
    pub(super) async fn deleted_count(&self, stored: &StoredSession, seqs: &[u64]) -> Result<usize, Fault> {
        if stored.header.rewind_seq == 0 {
            return Ok(0);
        }
        let ids: Vec<String> =
            seqs.iter().map(|seq| keyed::event_id(Purpose::Rewind, &deletion_key(*seq))).collect();
        let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
        Ok(self.host.store.find_session_events(stored.session, &ids).await?.len())
    }

    /// The response that starts at this seq, if one does, with nothing more of it read.
    pub(super) async fn response_at(
        &self,
        caller: &Caller,
        key: &SessionKey,
        stored: StoredSession,
        seq: u64,
    ) -> Result<Option<FoundResponse>, Fault> {
        let event = self.host.store.read_event(stored.session, seq).await?;
        let size_bytes = TEXT_COPIES * held_bytes(&event);

        Ok(Response::start(key.id(), &event).map(|response| FoundResponse {
            key: key.clone(),
            read_seq: response.input_end_seq().min(stored.head_seq),
            stored,
            response,
            first_seq: seq,
            memory: caller.work.charge(size_bytes),
            size_bytes,
        }))
    }

    /// Reads as much of a response as was stored when it was found.
    pub(super) async fn catch_up(&self, found: &mut FoundResponse) -> Result<(), Fault> {
        let StoredSession { session, head_seq, .. } = found.stored;
        let mut replay = self.journal.replay(found.memory.work(), session, found.read_seq, head_seq);

        while !found.response.is_over()
            && let Some(event) = replay.next().await?
        {
            self.advance(found, event).await?;
        }
        Ok(())
    }

    /// Reads a response to its end.
    pub(super) async fn wait_for(&self, found: &mut FoundResponse) -> Result<(), Fault> {
        let mut follower = self.journal.follow(found.memory.work(), &found.key, found.read_seq).await?;
        let waiting = async {
            while !found.response.is_over() {
                self.advance(found, next_event(&mut follower).await?).await?;
            }
            Ok(())
        };
        let stopping = async {
            self.host.draining.cancelled().await;
            tokio::time::sleep(LAST_WAIT).await;
        };

        tokio::select! {
            waited = waiting => waited,
            () = stopping => Err(restarting()),
        }
    }

    /// Streams the events whose numbers lie past `after`.
    pub(super) fn stream(
        self,
        found: FoundResponse,
        after: Option<u64>,
        slot: StreamSlot,
    ) -> axum::response::Response {
        event_stream(slot.held_by(self.events(found, after)))
    }

    fn events(
        self,
        mut found: FoundResponse,
        after: Option<u64>,
    ) -> impl Stream<Item = Result<sse::Event, Fault>> {
        async_stream::stream! {
            let (mut frames, mut last_number, mut follower) = (found.response.take_frames(), after, None);

            let fault = loop {
                for Frame { number, kind, json } in frames.into_iter().filter(|frame| Some(frame.number) > after) {
                    last_number = Some(number);
                    yield Ok(sse::Event::default().event(kind).data(json.to_string()));
                }
                if found.response.is_over() {
                    return;
                }
                match self.next_frames(&mut found, &mut follower).await {
                    Ok(next) => frames = next,
                    Err(fault) => break fault,
                }
            };

            // An SDK takes a stream that just stops for a whole one. The number is the one to resume after.
            let error = openai_error(StatusCode::SERVICE_UNAVAILABLE, fault.reason.name(), &fault.message);
            let event = json!({
                "type": "error", "sequence_number": last_number, "error": error,
                "code": error["code"], "message": error["message"], "param": null,
            });
            yield Ok(sse::Event::default().event("error").data(event.to_string()));
        }
    }

    async fn next_frames(
        &self,
        found: &mut FoundResponse,
        follower: &mut Option<Follower>,
    ) -> Result<Vec<Frame>, Fault> {
        let follower = match follower {
            Some(follower) => follower,
            None => {
                follower.insert(self.journal.follow(found.memory.work(), &found.key, found.read_seq).await?)
            }
        };
        let event =
            self.host.draining.run_until_cancelled(next_event(follower)).await.ok_or_else(restarting)??;
        self.advance(found, event).await
    }

    async fn advance(&self, found: &mut FoundResponse, mut event: Event) -> Result<Vec<Frame>, Fault> {
        found.read_seq = event.seq;
        if found.response.wants(&event) {
            let _payloads =
                self.journal.resolve(found.memory.work(), &mut event, Artifacts::Referenced).await?;
            // A tool's result is passed over, and not held.
            let is_result =
                event.parts().iter().any(|part| matches!(part.content, Some(Content::ToolResult(_))));
            found.size_bytes += if is_result { 0 } else { TEXT_COPIES * held_bytes(&event) };
            found.memory.resize_within_limit("the response", found.size_bytes).await?;
            found.response.push(&event);
        }
        Ok(found.response.take_frames())
    }
}

async fn next_event(follower: &mut Follower) -> Result<Event, Fault> {
    follower.next().await?.ok_or_else(|| Reason::SessionEnded.because("the session has ended"))
}

fn restarting() -> Fault {
    Reason::Unavailable.because("the server is restarting")
}
