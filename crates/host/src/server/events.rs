//! A response of server-sent events.

use std::convert::Infallible;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use turnlog_core::Fault;

/// Sends `events` as they come, and keeps a quiet connection open.
///
/// A failure ends the stream at once, and is told in a comment: the one thing that no client takes for a frame.
pub fn event_stream(events: impl Stream<Item = Result<Event, Fault>> + Send + 'static) -> Response {
    let events = stream::unfold(Some(Box::pin(events)), |events| async move {
        let mut events = events?;
        Some(match events.next().await? {
            Ok(event) => (event, Some(events)),
            Err(fault) => (Event::default().comment(fault.to_string().replace(['\r', '\n'], " ")), None),
        })
    });
    let events = Sse::new(events.fuse().map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());

    // The header keeps nginx from holding frames back.
    ([("x-accel-buffering", "no")], events).into_response()
}
