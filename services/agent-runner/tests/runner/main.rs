//! The providers and the MCP client, against servers on loopback.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod egress;
mod errors;
mod mcp;
mod recordings;
mod requests;
mod round_trip;
mod streams;

use std::time::Duration;

use futures::TryStreamExt;
use serde_json::Value;
use turnlog_agent_runner::client::{Endpoint, EventStream, ModelClient};
use turnlog_core::TenantId;
use turnlog_egress::Rule;
use turnlog_model::providers::Provider;
use turnlog_model::request::{Options, Request};
use turnlog_model::response::{Answer, Block, CallIds, Error, Event, Kind};
use turnlog_quotas::{MemoryBudget, Reservation};
use turnlog_scripted_model::{Reply, ScriptedModel};

const KEY: &str = "sk-test-0123456789";
const PATIENCE: Duration = Duration::from_secs(60);

fn provider(name: &str) -> &'static Provider {
    Provider::named(name).unwrap()
}

fn http() -> reqwest::Client {
    static CLIENT: std::sync::OnceLock<reqwest::Client> = std::sync::OnceLock::new();

    // Each test has its own runtime, so none may reuse another's connection.
    CLIENT.get_or_init(|| Rule::all().client().no_proxy().pool_max_idle_per_host(0).build().unwrap()).clone()
}

fn memory() -> Reservation {
    MemoryBudget::new(256 << 20).work(TenantId(Default::default())).charge(0)
}

fn client(provider: &'static Provider, base_url: &str, stall_timeout: Duration) -> ModelClient {
    ModelClient::new(http(), provider, Endpoint { base_url, api_key: KEY, stall_timeout }).unwrap()
}

fn send(provider: &'static Provider, base_url: &str, options: &Options, patience: Duration) -> EventStream {
    let history = if provider.name == "anthropic" { r#"{"messages":[]}"# } else { "[]" };
    let body = provider.body(&Request { model: "m", system: "", tools: &[], options, history }).unwrap();
    client(provider, base_url, patience).send(body, CallIds::new("request-1", ["used".to_owned()]), memory())
}

async fn ask(provider: &'static Provider, reply: Reply) -> Result<Answer, Error> {
    let model = ScriptedModel::replying([reply]).await.unwrap();
    answer(send(provider, &model.base_url(), &Options::default(), PATIENCE)).await
}

/// Reads a stream to its end, and checks that its events add up to its answer.
async fn answer(stream: EventStream) -> Result<Answer, Error> {
    let mut events: Vec<_> = stream.try_collect().await?;
    let Some(Event::Finished(answer)) = events.pop() else { panic!("the stream did not finish") };

    let mut seen: Vec<(Kind, String, Option<Block>)> = Vec::new();
    for event in events {
        match event {
            Event::Started { index, kind } if index == seen.len() => seen.push((kind, String::new(), None)),
            Event::Delta { index, text } if seen[index].2.is_none() => seen[index].1 += &text,
            Event::Ended { index, block } if seen[index].2.is_none() => seen[index].2 = Some(block),
            event => panic!("out of order: {event:?}"),
        }
    }

    let whole =
        answer.blocks.iter().map(|block| (block.kind.clone(), block.text.clone(), Some(block.clone())));
    assert_eq!(seen, whole.collect::<Vec<_>>());
    Ok(answer)
}

/// A stream of these frames and no others.
fn frames(frames: impl IntoIterator<Item = Value>) -> Reply {
    frames.into_iter().fold(Reply::verbatim(200), |reply, frame| reply.raw(format!("data: {frame}\n\n")))
}

/// Adds a body to a reply, in HTTP chunks of one size.
fn in_chunks(reply: Reply, body: &[u8], chunk_bytes: usize) -> Reply {
    body.chunks(chunk_bytes).fold(reply, Reply::raw)
}
