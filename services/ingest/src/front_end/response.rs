//! Streaming one run to the front end that asked for it, until the run ends or needs that client again.

use axum::response::{AppendHeaders, IntoResponse, Response, sse};
use futures::{Stream, TryStreamExt};
use serde_json::Value;
use turnlog_access::{Caller, Reader, Viewer};
use turnlog_core::{Fault, Reason, SessionKey, keyed};
use turnlog_host::server::event_stream;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Run};
use turnlog_quotas::StreamSlot;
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
        let cursor = Cursor::after(start.known_seq);
        let watch = Watch { run_id: Some(start.run_id.clone()), cursor, ..Watch::default() };
        let format = turnlog_views::format(format)?;
        let feed = Feed::new(format, key.id(), watch);
        let headers = AppendHeaders(feed.headers().iter().copied());

        let reader = Reader { key, caller: caller.clone() };
        let viewer = Viewer::open(&self.journal, &reader, format, feed, start.after_seq).await?;
        let frames = slot.held_by(self.clone().frames(viewer, start));
        Ok((headers, event_stream(frames.map_ok(|frame| sse::Event::default().data(frame.data))))
            .into_response())
    }

    fn frames(self, mut viewer: Viewer, start: Start) -> impl Stream<Item = Result<Frame, Fault>> {
        let mut echo = Echo::default();
        let mut is_paused = false;

        async_stream::try_stream! {
            loop {
                let event = self.next_event(&mut viewer).await?;
                check_not_withdrawn(&event, start.input_id.as_deref())?;
                let (seq, is_delta) = (event.seq, event.is_delta());

                if viewer.feed.wants(&event) && !echo.includes(&event) {
                    for frame in viewer.frames(event).await? {
                        is_paused = !is_delta && viewer.feed.ends_turn(&frame);
                        if !repeats_result(&frame, &start.own_results) {
                            yield frame;
                        }
                    }
                }

                // A pause that the log has already gone past is no reason to stop.
                if viewer.feed.is_over() || (is_paused && seq >= viewer.follower.head_seq()) {
                    break;
                }
            }
            if let Some(trailer) = viewer.feed.trailer() {
                yield trailer;
            }
        }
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

/// The user's own message. The client has it under another id, and would show it twice and send it back as new.
#[derive(Default)]
struct Echo {
    item_id: Option<String>,
}

impl Echo {
    fn includes(&mut self, event: &Event) -> bool {
        if let Some(Body::ItemStarted(started)) = &event.body
            && !started.input_id.is_empty()
        {
            self.item_id = Some(started.item_id.clone());
        }
        let item = event.body.as_ref().and_then(Body::item).filter(|_| event.scope_id.is_empty());
        item.is_some_and(|(item_id, _)| self.item_id.as_deref() == Some(item_id))
    }
}

/// Whether an AG-UI frame has the result of one of these calls. The client would keep it beside its own.
fn repeats_result(frame: &Frame, call_ids: &[String]) -> bool {
    let is_result = |event: Value| {
        event["type"] == "TOOL_CALL_RESULT" && call_ids.iter().any(|id| event["toolCallId"] == *id)
    };
    !call_ids.is_empty() && serde_json::from_str(&frame.data).is_ok_and(is_result)
}
