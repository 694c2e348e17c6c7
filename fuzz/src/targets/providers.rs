//! The decoders of model servers' responses: streams, whole documents and refusals.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::LazyLock;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::runtime::{Builder, Runtime};
use turnlog_agent_runner::provider::{Block, CallIds, Endpoint, Error, Event, Kind, PROTOCOLS, Provider};
use turnlog_core::{check_id, json};

use crate::input::{pieces, recordings};

/// It has timers and no I/O, so nothing can connect anywhere.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

static PROVIDERS: LazyLock<Vec<Provider>> = LazyLock::new(|| {
    let http = reqwest::Client::builder().tls_certs_only([]).build().unwrap();
    let endpoint =
        Endpoint { base_url: "http://127.0.0.1", api_key: "", stall_timeout: Duration::from_secs(60) };
    PROTOCOLS.iter().map(|protocol| Provider::new(http.clone(), protocol, endpoint).unwrap()).collect()
});

pub fn check(input: &[u8]) {
    let media_type = if input.starts_with(b"{") { "application/json" } else { "text/event-stream" };

    for provider in PROVIDERS.iter() {
        let events = read(provider, 200, media_type, [input]);
        assert_eq!(read(provider, 200, media_type, pieces(input)), events);
        check_promises(&events);
    }

    let status = [400, 404, 413, 429, 500][input.len() % 5];
    assert!(matches!(read(&PROVIDERS[0], status, media_type, [input])[..], [Err(_)]));
}

fn read<'a>(
    provider: &Provider,
    status: u16,
    media_type: &str,
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> Vec<Result<Event, Error>> {
    let pieces: Vec<_> = pieces.into_iter().map(|piece| Ok::<_, Infallible>(piece.to_vec())).collect();
    let body = reqwest::Body::wrap_stream(stream::iter(pieces));
    let response = http::Response::builder().status(status).header("content-type", media_type).body(body);

    let reading = provider.read(response.unwrap().into(), CallIds::new("seed", []), Some(16));
    RUNTIME.block_on(async { reading.await.collect().await })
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
