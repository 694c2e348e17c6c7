//! Sending a response, so that a client who stops reading holds almost nothing for long.
//!
//! Nothing polls the body of a stalled connection, so a task of its own does. It counts the frame that it is sending,
//! hands it over in small chunks, and drops the body, with all that it holds, when the client is too slow.

use std::time::Duration;

use axum::BoxError;
use axum::body::Body;
use axum::response::Response;
use bytes::{Buf, Bytes, BytesMut};
use futures::FutureExt;
use http::header::CONTENT_LENGTH;
use http_body::{Body as _, Frame};
use http_body_util::{BodyExt, StreamBody};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tracing::Instrument;
use turnlog_core::Fault;
use turnlog_quotas::Work;

use super::Farewell;
use super::pace::Pace;

/// An HTTP/1 connection buffers up to 16 chunks.
const CHUNK_BYTES: usize = 8 * 1_024;
/// A short reply and its trailers fit, so that it needs no task.
const QUEUED_CHUNKS: usize = 2;
/// A stream can be resumed, so it ends once its client has read nothing for this long. A download does not.
const STREAM_STALL_LIMIT: Duration = Duration::from_secs(60);
/// This much of a frame is kept for a slow client, so that the reason for the end can follow it.
const KEPT_BYTES: usize = 128 * 1_024;

type Sent = Result<Frame<Bytes>, BoxError>;

/// The same response, which counts toward `work` while it is sent.
pub fn download(mut response: Response, work: Work) -> Response {
    match response.body().size_hint().exact() {
        Some(size_bytes) if size_bytes <= CHUNK_BYTES as u64 => return response,
        Some(size_bytes) => drop(response.headers_mut().insert(CONTENT_LENGTH, size_bytes.into())),
        None => {}
    }
    let farewell = Farewell::of(&response);

    response.map(|body| {
        let (chunks, queue) = mpsc::channel(QUEUED_CHUNKS);
        let mut sending = Box::pin(send(body, work, farewell, chunks));
        if sending.as_mut().now_or_never().is_none() {
            tokio::spawn(sending.in_current_span());
        }
        Body::new(StreamBody::new(ReceiverStream::new(queue)))
    })
}

async fn send(body: Body, work: Work, farewell: Farewell, chunks: mpsc::Sender<Sent>) {
    let stall_limit = if farewell == Farewell::Error { Duration::MAX } else { STREAM_STALL_LIMIT };
    let stalled = tokio::select! {
        biased;
        sent = send_frames(body, work, stall_limit, &chunks) => sent.err(),
        () = chunks.closed() => None,
    };
    let Some((fault, rest)) = stalled else { return };

    let is_kept = rest.len() <= KEPT_BYTES;
    let kept = is_kept.then(|| Ok(Frame::data(Bytes::copy_from_slice(&rest))));
    drop(rest);
    let farewell = if farewell == Farewell::Comment && !is_kept { Farewell::Error } else { farewell };

    for frame in kept.into_iter().chain([farewell.frame(fault)]) {
        chunks.send(frame).await.ok();
    }
}

/// Fails with what is left of a frame if the client is too slow.
async fn send_frames(
    mut body: Body,
    work: Work,
    stall_limit: Duration,
    chunks: &mpsc::Sender<Sent>,
) -> Result<(), (Fault, Bytes)> {
    let mut pace = Pace::new(work.clone());

    loop {
        let (mut data, ending) = gather(&mut body).await;
        let _memory = work.charge(data.len());
        let is_large = data.len() > CHUNK_BYTES;

        while !data.is_empty() {
            let slot =
                pace.wait(chunks.reserve(), stall_limit).await.map_err(|fault| (fault, data.clone()))?;
            let Ok(slot) = slot else { return Ok(()) };

            // A slice would keep all of a large frame in memory.
            let size_bytes = data.len().min(CHUNK_BYTES);
            slot.send(Ok(Frame::data(if is_large {
                Bytes::copy_from_slice(&data[..size_bytes])
            } else {
                data.clone()
            })));
            data.advance(size_bytes);
            pace.note_moved(size_bytes);
        }

        if let Some(last) = ending {
            drop((body, data, _memory));
            if let Some(last) = last {
                chunks.send(last).await.ok();
            }
            return Ok(());
        }
    }
}

/// The next data, and what is ready after it, up to a chunk. If the body then ends, also its trailers or its error.
async fn gather(body: &mut Body) -> (Bytes, Option<Option<Sent>>) {
    let (mut data, mut next) = (Bytes::new(), Some(body.frame().await));

    while let Some(frame) = next {
        match frame.map(|frame| frame.map(Frame::into_data)) {
            Some(Ok(Ok(more))) if data.is_empty() => data = more,
            Some(Ok(Ok(more))) => {
                let mut joined = BytesMut::from(data);
                joined.extend_from_slice(&more);
                data = joined.freeze();
            }
            Some(Ok(Err(trailers))) => return (data, Some(Some(Ok(trailers)))),
            Some(Err(error)) => return (data, Some(Some(Err(error.into_inner())))),
            None => return (data, Some(None)),
        }
        next = if data.len() < CHUNK_BYTES { body.frame().now_or_never() } else { None };
    }
    (data, None)
}
