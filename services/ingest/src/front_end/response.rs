//! Streaming one run to the front end that asked for it, until the run ends or needs that client again.

use std::collections::BTreeMap;

use axum::response::{AppendHeaders, IntoResponse, Response, sse};
use futures::{Stream, TryStreamExt};
use serde_json::Value;
use turnlog_access::{Caller, Reader, Viewer};
use turnlog_core::{Fault, Reason, SessionKey, keyed};
use turnlog_host::server::event_stream;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, InteractionKind, InteractionRequested, Run, TokenRight};
use turnlog_quotas::StreamSlot;
use turnlog_views::Format;
use turnlog_views::live::{Cursor, Feed, Frame, Watch};

use crate::Ingest;

/// Where a response begins.
#[derive(Default)]
pub(super) struct Start {
    pub run_id: String,
    /// The message that is to start the run, and could still be withdrawn.
    pub input_id: Option<String>,
    /// The run begins after this seq.
    pub after_seq: u64,
    /// The client has what the run did up to this seq.
    pub known_seq: u64,
    /// The calls whose results the client has supplied itself.
    pub own_results: Vec<String>,
    /// The message waits for its turn.
    pub is_queued: bool,
    /// The response goes on through what only others can answer, and into the runs that follow.
    pub listens: bool,
}

impl Start {
    pub fn of(run: &Run) -> Start {
        let after_seq = run.first_seq.saturating_sub(1);
        Start { run_id: run.run_id.clone(), after_seq, ..Start::default() }
    }

    pub fn of_input(input_id: String, seq: u64) -> Start {
        Start {
            run_id: keyed::run_id(&input_id),
            input_id: Some(input_id),
            after_seq: seq,
            ..Start::default()
        }
    }
}

impl Ingest {
    pub(super) async fn respond(
        &self,
        caller: &Caller,
        key: SessionKey,
        format: &str,
        start: Start,
        slot: StreamSlot,
    ) -> Result<Response, Fault> {
        let (reader, format) = (Reader { key, caller: caller.clone() }, turnlog_views::format(format)?);
        let viewer = self.viewer(&reader, format, &start).await?;
        let headers = AppendHeaders(viewer.feed.headers().iter().copied());

        let frames = slot.held_by(self.clone().frames(reader, format, viewer, start));
        Ok((headers, event_stream(frames.map_ok(|frame| sse::Event::default().data(frame.data))))
            .into_response())
    }

    async fn viewer(&self, reader: &Reader, format: &'static Format, start: &Start) -> Result<Viewer, Fault> {
        let (run_id, cursor) = (Some(start.run_id.clone()), Cursor::after(start.known_seq));
        let feed = Feed::new(
            format,
            reader.key.id(),
            Watch { run_id, cursor, omits_prompts: true, ..Watch::default() },
        );
        Viewer::open(&self.journal, reader, format, feed, start.after_seq).await
    }

    fn frames(
        self,
        reader: Reader,
        format: &'static Format,
        mut viewer: Viewer,
        mut start: Start,
    ) -> impl Stream<Item = Result<Frame, Fault>> {
        let (mut waits, mut is_paused) = (PendingInteractions::default(), false);

        async_stream::try_stream! {
            if let Some(frame) = viewer.feed.placeholder().filter(|_| start.is_queued) {
                yield frame;
            }
            loop {
                let event = self.next_event(&mut viewer).await?;
                check_not_withdrawn(&event, start.input_id.as_deref())?;
                let (seq, is_delta) = (event.seq, event.is_delta());

                if viewer.feed.wants(&event) {
                    waits.note(&reader.caller, &event);
                    for frame in viewer.frames(event).await? {
                        is_paused = !is_delta && viewer.feed.ends_turn(&frame);
                        if !repeats_result(&frame, &start.own_results) {
                            yield frame;
                        }
                    }
                }

                if viewer.feed.is_over() {
                    let Some(next) = self.next_start(&reader.key, &start).await? else { break };
                    (viewer, waits) = (self.viewer(&reader, format, &next).await?, PendingInteractions::default());
                    (start, is_paused) = (next, false);
                // A pause that the log has already gone past is no reason to stop.
                } else if is_paused && seq >= viewer.follower.head_seq() && !(start.listens && waits.are_for_others()) {
                    break;
                }
            }
            if let Some(trailer) = viewer.feed.trailer() {
                yield trailer;
            }
        }
    }

    /// The run that a listener goes on with. One that was queued has started in the commit that ended the last.
    async fn next_start(&self, key: &SessionKey, last: &Start) -> Result<Option<Start>, Fault> {
        if !last.listens {
            return Ok(None);
        }
        let stored = self.journal.session(key).await?;
        let next = self.runs_after(&stored, last.after_seq + 1).await?.into_iter().next();

        // After a rewind, what the page holds is out of date, and the next run may be one that was taken back.
        let next = next.filter(|_| stored.header.rewind_seq <= last.after_seq);
        Ok(next.map(|run| Start { listens: true, ..Start::of(&run) }))
    }

    async fn next_event(&self, viewer: &mut Viewer) -> Result<Event, Fault> {
        let next = self.host.draining.run_until_cancelled(viewer.next_event()).await;
        let event =
            next.ok_or_else(|| Reason::Unavailable.because("the server is restarting; the run goes on"))??;
        event.ok_or_else(|| Reason::SessionEnded.because("the session has ended"))
    }
}

fn check_not_withdrawn(event: &Event, input_id: Option<&str>) -> Result<(), Fault> {
    match &event.body {
        Some(Body::InputWithdrawn(withdrawn)) if input_id == Some(&withdrawn.input_id) => {
            Err(Reason::InputNotQueued.because("the message was withdrawn"))
        }
        _ => Ok(()),
    }
}

/// A run's unresolved interactions, by scope and id, each with whether the caller can answer it.
#[derive(Default)]
struct PendingInteractions(BTreeMap<(String, String), bool>);

impl PendingInteractions {
    fn note(&mut self, caller: &Caller, event: &Event) {
        let key = |id: &String| (event.scope_id.clone(), id.clone());
        match &event.body {
            Some(Body::InteractionRequested(request)) => {
                self.0.insert(key(&request.interaction_id), can_answer(caller, request));
            }
            Some(Body::InteractionResolved(resolved)) => drop(self.0.remove(&key(&resolved.interaction_id))),
            _ => {}
        }
    }

    fn are_for_others(&self) -> bool {
        !self.0.is_empty() && self.0.values().all(|is_own| !is_own)
    }
}

fn can_answer(caller: &Caller, request: &InteractionRequested) -> bool {
    !request.staff_only
        && (request.kind() == InteractionKind::Question || caller.require_right(TokenRight::Answer).is_ok())
}

/// Whether an AG-UI frame has the result of one of these calls. The client would keep it beside its own.
fn repeats_result(frame: &Frame, call_ids: &[String]) -> bool {
    let is_result = |event: Value| {
        event["type"] == "TOOL_CALL_RESULT" && call_ids.iter().any(|id| event["toolCallId"] == *id)
    };
    !call_ids.is_empty() && serde_json::from_str(&frame.data).is_ok_and(is_result)
}
