//! `GET /v1/sessions/{id}/stream`: the log in a live format, as server-sent events.
//!
//! A [`Feed`] decides what the viewer is sent. This finds the events that it wants, and does the HTTP.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response, sse};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use turnlog_access::Viewer;
use turnlog_core::{Fault, Reason, SessionKey, check_id};
use turnlog_host::server::{HttpError, event_stream};
use turnlog_views::live::{Cursor, Feed, Frame, Watch};
use turnlog_views::{FORMATS, Format};

use super::{Call, DEFAULT_FORMAT};
use crate::Projector;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Options {
    format: String,
    /// Where a new viewer begins. `Last-Event-ID` wins over it, since a browser reconnects to the same URL.
    after_seq: u64,
    /// Only this run, and the stream closes at its end.
    run: Option<String>,
    /// Whether to wait for events that have not been written yet.
    follow: bool,
    /// Whether to reopen what was open at the cursor.
    reopen: bool,
    /// Whether the viewer knows the AI SDK's `reset-step` chunk.
    reset_step: bool,
}

impl Default for Options {
    fn default() -> Options {
        let format = DEFAULT_FORMAT.to_owned();
        Options { format, after_seq: 0, run: None, follow: true, reopen: true, reset_step: false }
    }
}

/// The stretch of the log that a stream is made from.
struct Stretch {
    after_seq: u64,
    /// Its end, if the viewer does not follow.
    last_seq: Option<u64>,
    /// The session or the run has ended, so all that there will ever be is stored.
    is_complete: bool,
}

impl Stretch {
    fn ends_by(&self, seq: u64) -> bool {
        self.last_seq.is_some_and(|last_seq| last_seq <= seq)
    }
}

pub(super) async fn stream(
    State(projector): State<Projector>,
    headers: HeaderMap,
    call: Call<Options>,
) -> Result<Response, HttpError> {
    let reader = call.caller.reader_ahead(&projector.host.store, &call.id).await?;
    let format = live_format(&call.options.format)?;
    reader.filter(format)?;
    let mut watch = watch(format, &call.options, &headers)?;

    let slot = projector.journal.quotas().open_stream(reader.key.tenant()).await?;
    let stretch = stretch(&projector, &reader.key, format, &mut watch, call.options.follow).await?;
    let feed = Feed::new(format, reader.key.id(), watch.clone());
    let (format_headers, trailer) = (AppendHeaders(feed.headers().iter().copied()), feed.trailer());

    let viewer = Viewer::open(&projector.journal, &reader, format, feed, stretch.after_seq).await?;
    if let Some(time_us) = watch.cursor.commit_time_us {
        viewer.follower.check_seen(watch.cursor.seq, time_us).await?;
    }
    let is_complete = stretch.is_complete;
    let mut frames = Box::pin(frames(projector, viewer, stretch).peekable());

    // This is how a browser is told not to reconnect, and the AI SDK that there is nothing to resume.
    if is_complete && frames.as_mut().peek().await.is_none() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }

    // The trailer tells a stream that is complete from one that broke. A failure ends the response before it.
    let events = frames.chain(stream::iter(trailer.map(Ok))).map_ok(as_event);
    Ok((format_headers, event_stream(slot.held_by(events))).into_response())
}

fn live_format(name: &str) -> Result<&'static Format, Fault> {
    let format = turnlog_views::format(name)?;
    if format.live {
        return Ok(format);
    }

    let live: Vec<&str> = FORMATS.iter().filter(|format| format.live).map(|format| format.name).collect();
    Err(Reason::UnknownFormat
        .because(format!("{name} can only be exported; the live formats are {}", live.join(", "))))
}

fn watch(format: &Format, options: &Options, headers: &HeaderMap) -> Result<Watch, Fault> {
    if let Some(run_id) = &options.run {
        check_id("run", run_id)?;
    }
    let cursor = match headers.get("last-event-id").filter(|id| !id.is_empty()) {
        Some(id) => Cursor::from_id(format, &String::from_utf8_lossy(id.as_bytes()))?,
        None => Cursor::after(options.after_seq),
    };

    Ok(Watch {
        run_id: options.run.clone(),
        cursor,
        continues: !options.reopen,
        knows_reset_step: options.reset_step,
        omits_prompts: false,
    })
}

/// It may move the cursor's `replay_after` on, to a checkpoint.
async fn stretch(
    projector: &Projector,
    key: &SessionKey,
    format: &'static Format,
    watch: &mut Watch,
    follows: bool,
) -> Result<Stretch, Fault> {
    let stored = match projector.host.store.session(key).await? {
        Some(stored) => stored,
        None if follows && watch.cursor.seq == 0 => {
            return Ok(Stretch { after_seq: 0, last_seq: None, is_complete: false });
        }
        None => return Err(key.not_found()),
    };
    stored.check_cursor(watch.cursor.seq)?;

    let cursor = &mut watch.cursor;
    if cursor.replay_after == 0 && cursor.seq > 1 && watch.run_id.is_none() && format.may_skip_ended_runs() {
        let kept = projector.kept_checkpoint(stored.session, cursor.seq - 1).await?;
        let kept = kept.filter(|kept| !kept.remembering_formats.iter().any(|name| name == format.name));
        cursor.replay_after = kept.map_or(0, |kept| kept.kept_seq);
    }
    let replay_after = Feed::new(format, key.id(), watch.clone()).replay_after();

    let last_seq = (!follows).then_some(stored.head_seq);
    let whole = Stretch { after_seq: replay_after, last_seq, is_complete: stored.header.ended };
    let Some(run_id) = &watch.run_id else { return Ok(whole) };

    Ok(match projector.run(key, run_id).await {
        Ok(run) => Stretch {
            after_seq: run.first_seq.saturating_sub(1),
            is_complete: whole.is_complete || run.status().is_terminal(),
            ..whole
        },
        // A viewer may be there before its run, which then starts after the head that was read first.
        Err(fault) if fault.reason == Reason::NotFound && follows && !whole.is_complete => {
            Stretch { after_seq: stored.head_seq, ..whole }
        }
        Err(fault) => return Err(fault),
    })
}

fn frames(
    projector: Projector,
    mut viewer: Viewer,
    stretch: Stretch,
) -> impl Stream<Item = Result<Frame, Fault>> {
    let (mut seq, live_seq) = (stretch.after_seq, viewer.follower.head_seq());

    async_stream::try_stream! {
        while !viewer.feed.is_over() && !stretch.ends_by(seq) {
            let Some(event) = projector.deliver(viewer.next_event(), live_seq).await? else { return };
            seq = event.seq;
            for frame in viewer.frames(event).await? {
                yield frame;
            }
        }
    }
}

fn as_event(Frame { id, data }: Frame) -> sse::Event {
    id.into_iter().fold(sse::Event::default(), sse::Event::id).data(data)
}
