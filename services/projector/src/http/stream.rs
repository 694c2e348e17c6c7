//! `GET /v1/sessions/{id}/stream`: the log in a live format, as server-sent events.
//!
//! One event can make several frames, so an SSE id names the event and how many of its frames have been sent.

use std::pin::pin;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, TryStreamExt};
use serde::Deserialize;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::server::HttpError;
use turnlog_journal::Follower;
use turnlog_views::{FORMATS, Format};

use super::{Call, DEFAULT_FORMAT, artifacts};
use crate::{Projector, cursor};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    format: Option<String>,
    /// Where a new viewer begins. `Last-Event-ID` wins over it, since a browser reconnects to the same URL.
    #[serde(default)]
    after_seq: u64,
}

/// A frame's place: the seq of its event, and its number among that event's frames, from 1.
type Place = (u64, u128);

pub(super) async fn stream(
    State(projector): State<Projector>,
    headers: HeaderMap,
    call: Call<Options>,
) -> Result<Response, HttpError> {
    let key = call.caller.session(&call.id)?;
    let format = live_format(call.options.format.as_deref().unwrap_or(DEFAULT_FORMAT))?;

    let last_event_id = headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()));
    let last_seen = cursor::decode(format.name, &last_event_id.unwrap_or_default())?;
    let last_seen = last_seen.unwrap_or((call.options.after_seq, u128::MAX));

    let (seq, _) = last_seen;
    if seq > 0 {
        let stored = projector.journal.session(&key).await?;
        stored.check_cursor(seq)?;

        // This is how a browser is told not to reconnect.
        if stored.header.ended && seq == stored.head_seq && format.stateless {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
    }

    let follower =
        projector.journal.follow(&key, if format.stateless { seq.saturating_sub(1) } else { 0 }).await?;
    let frames = frames(projector, key, format, follower, last_seen);
    let events = frames.map(|frame| Ok::<_, Fault>(frame.unwrap_or_else(|fault| failure(&fault))));

    // The header keeps nginx from holding frames back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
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

fn frames(
    projector: Projector,
    key: SessionKey,
    format: &'static Format,
    follower: Follower,
    last_seen: Place,
) -> impl Stream<Item = Result<sse::Event, Fault>> {
    async_stream::try_stream! {
        let mut batches = pin!(projector.relay(follower));
        let mut view = format.start(key.id());
        let mut frames = Vec::new();

        while let Some(events) = batches.try_next().await? {
            for mut event in events {
                projector.journal.resolve(key.tenant(), &mut event, artifacts(format)).await?;
                view.push(&event, &mut frames);

                for (number, frame) in (1..).zip(frames.drain(..)) {
                    if (event.seq, number) > last_seen {
                        yield sse::Event::default().id(cursor::encode(format.name, event.seq, number)).data(frame);
                    }
                }
            }
        }
    }
}

/// The stream's last words. A comment is the one thing that no client takes for a frame.
fn failure(fault: &Fault) -> sse::Event {
    sse::Event::default().comment(fault.to_string().replace(['\r', '\n'], " "))
}
