//! The decoders of model servers' responses: streams, whole documents and refusals.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures::{FutureExt, StreamExt, stream};
use turnlog_core::{check_id, json};
use turnlog_model::providers::{PROVIDERS, Provider};
use turnlog_model::response::{Block, CallIds, Error, Event, Kind, frames};

use crate::input::{pieces, recordings};

pub fn check(input: &[u8]) {
    let media_type = if input.starts_with(b"{") { "application/json" } else { "text/event-stream" };

    for provider in PROVIDERS {
        let events = read(provider, media_type, [input]);
        assert_eq!(read(provider, media_type, pieces(input)), events);
        check_promises(&events);
    }

    let status = [400, 404, 413, 429, 500][input.len() % 5];
    let refusal = Error::from_response(status, &String::from_utf8_lossy(input));
    assert!(refusal.detail.ends_with(&format!("(HTTP {status})")));
}

fn read<'a>(
    provider: &Provider,
    media_type: &str,
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> Vec<Result<Event, Error>> {
    let chunks = stream::iter(pieces.into_iter().map(|piece| Ok(Bytes::copy_from_slice(piece))));
    let events = provider.events(Box::pin(frames(media_type, chunks)), CallIds::new("seed", []), Some(16));
    events.collect().now_or_never().unwrap()
}

/// What [`Event`] promises, whatever the server sent.
fn check_promises(events: &[Result<Event, Error>]) {
    let (last, earlier) = events.split_last().unwrap();
    let mut ended: Vec<Option<&Block>> = Vec::new();
    let mut call_ids = BTreeSet::new();

    for event in earlier {
        match event.as_ref().unwrap() {
            Event::Started { index, kind } => {
                assert_eq!(*index, ended.len());
                ended.push(None);
                if let Kind::Call { id, name } = kind {
                    assert!(check_id("id", id).and(check_id("name", name)).is_ok() && call_ids.insert(id));
                }
            }
            Event::Delta { index, text } => assert!(ended[*index].is_none() && !text.is_empty()),
            Event::Ended { index, block } => assert_eq!(ended[*index].replace(block), None),
            Event::Finished(_) => panic!("something follows the answer"),
        }
    }

    let Ok(last) = last else { return };
    let Event::Finished(answer) = last else { panic!("the stream ends with {last:?}") };
    assert_eq!(answer.blocks.iter().map(Some).collect::<Vec<_>>(), ended);

    for data in answer.blocks.iter().flat_map(|block| [&block.item_data, &block.part_data]).flatten() {
        assert!(json::check(&data.json).is_ok(), "{data:?}");
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    recordings(&["llama-cpp"], &[".body"])
}
