//! Streaming one run to the front end that asked for it, until the run ends or needs that client again.

use axum::response::{AppendHeaders, IntoResponse, Response, sse};
use futures::{Stream, TryStreamExt};
use turnlog_core::{Fault, Reason, SessionKey, keyed};
use turnlog_host::server::event_stream;
use turnlog_host::{Caller, StreamAccess};
use turnlog_journal::{Artifacts, Follower, StreamSlot};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Run};
use turnlog_views::live::{Cursor, Feed, Frame, Watch};
use turnlog_views::screen::Screen;

use super::ag_ui;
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
        let screen = Screen::new(format, caller.grant().is_some())?;
        let feed = Feed::new(format, key.id(), watch);
        let follower = self.journal.follow(&key, start.after_seq).await?;

        let headers = AppendHeaders(feed.headers().iter().copied());
        let access = caller.stream_access(&self.host.store, &key);
        let frames = slot.held_by(self.clone().frames(key, access, screen, feed, follower, start));
        Ok((headers, event_stream(frames.map_ok(|frame| sse::Event::default().data(frame.data))))
            .into_response())
    }

    fn frames(
        self,
        key: SessionKey,
        mut access: StreamAccess,
        mut screen: Screen,
        mut feed: Feed,
        mut follower: Follower,
        start: Start,
    ) -> impl Stream<Item = Result<Frame, Fault>> {
        let mut echo = Echo::default();
        let mut is_paused = false;

        async_stream::try_stream! {
            'run: loop {
                for mut event in self.next_events(&mut follower).await? {
                    access.check(&event).await?;
                    check_not_withdrawn(&event, start.input_id.as_deref())?;
                    screen.apply(&mut event);

                    if feed.wants(&event) && !echo.includes(&event) {
                        self.journal.resolve(key.tenant(), &mut event, Artifacts::Referenced).await?;
                        for frame in feed.push(&event) {
                            is_paused = !event.is_delta() && feed.ends_turn(&frame);
                            if !ag_ui::repeats_result(&frame, &start.own_results) {
                                yield frame;
                            }
                        }
                    }

                    // A pause that the log has already gone past is no reason to stop.
                    if feed.is_over() || (is_paused && event.seq >= follower.head_seq()) {
                        break 'run;
                    }
                }
            }
            if let Some(trailer) = feed.trailer() {
                yield trailer;
            }
        }
    }

    async fn next_events(&self, follower: &mut Follower) -> Result<Vec<Event>, Fault> {
        let next = self.host.draining.run_until_cancelled(follower.next()).await;
        let events =
            next.ok_or_else(|| Reason::Unavailable.because("the server is restarting; the run goes on"))??;
        events.ok_or_else(|| Reason::SessionEnded.because("the session has ended"))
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
