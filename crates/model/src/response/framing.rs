//! From the bytes of a response to its JSON frames: server-sent events, or one document.

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use serde_json::Value;
use sse_stream::SseByteStream;
use turnlog_core::json::{OBJECT_BYTES, mend_surrogates, tree_bytes};

use super::Error;

/// What the values of one frame may take once it is parsed, beyond their content.
const MAX_FRAME_TREE_BYTES: usize = 64 << 20;

/// The JSON frames of a response's body. Some servers ignore `stream`, and a wrong base URL may give a web page.
pub fn frames<Chunks: Stream<Item = Result<Bytes, Error>>>(
    media_type: &str,
    chunks: Chunks,
) -> impl Stream<Item = Result<Value, Error>> + use<Chunks> {
    match media_type.starts_with("application/json") || media_type.starts_with("text/html") {
        true => stream::once(whole(chunks)).left_stream(),
        false => server_sent(chunks).right_stream(),
    }
}

/// A body that is one JSON document.
async fn whole(chunks: impl Stream<Item = Result<Bytes, Error>>) -> Result<Value, Error> {
    let body = chunks.map_ok(Vec::from).try_concat().await?;
    let body = String::from_utf8_lossy(&body);
    check_tree(&body)?;

    serde_json::from_str(&mend_surrogates(&body))
        .map_err(|_| Error::other(&format!("the response is not a model's; check the base URL: {body}")))
}

/// The data of server-sent events. `[DONE]` becomes null.
fn server_sent(chunks: impl Stream<Item = Result<Bytes, Error>>) -> impl Stream<Item = Result<Value, Error>> {
    // A last event may lack its blank line.
    let chunks = chunks.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))]));
    let mut utf8 = encoding_rs::UTF_8.new_decoder();
    let mended = chunks.map_ok(move |chunk| {
        let mut text = String::with_capacity(utf8.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
        let _ = utf8.decode_to_string(&chunk, &mut text, false);
        Bytes::from(text)
    });

    // A comment is no frame, so it resets no stall timeout: a proxy sends them even when its model has died.
    SseByteStream::new(mended)
        .try_filter_map(|event| future::ok(event.data.filter(|data| !data.trim().is_empty())))
        .map(|data| parse(&data.map_err(unwrap_error)?))
}

fn unwrap_error(error: sse_stream::Error) -> Error {
    let ours = std::error::Error::source(&error).and_then(|source| source.downcast_ref::<Error>());
    ours.cloned().unwrap_or_else(|| Error::retryable(&error.to_string()))
}

fn parse(data: &str) -> Result<Value, Error> {
    if data.trim() == "[DONE]" {
        return Ok(Value::Null);
    }
    check_tree(data)?;
    // Skipping the event would lose a piece of the answer in silence.
    serde_json::from_str(&mend_surrogates(data))
        .map_err(|_| Error::retryable(&format!("the stream has an event that is not JSON: {data}")))
}

fn check_tree(json: &str) -> Result<(), Error> {
    if json.len() > MAX_FRAME_TREE_BYTES / OBJECT_BYTES && tree_bytes(json) > MAX_FRAME_TREE_BYTES {
        return Err(Error::other("a frame of the response has too many JSON values"));
    }
    Ok(())
}
