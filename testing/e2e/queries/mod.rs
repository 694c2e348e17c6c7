//! Queries: lists, search, usage, the past, forks, checkpoints and rebuilds.

mod checkpoints;
mod commands;
mod fork;
mod list;
mod past;
mod rebuild;
mod rewind;
mod search;
mod usage;

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{CancelRequest, Event, SearchHit, UsageSum};
use turnlog_client::{Client, Result};

use crate::harness::events::Producer;
use crate::harness::parse;

fn body(json: Value) -> Body {
    parse::<Event>(json).body.unwrap()
}

/// An event of the session itself.
fn session_event(event_id: &str, json: Value) -> Event {
    Event::new(event_id, "", body(json))
}

/// A whole run that only reports usage.
fn spending(run_id: &str, model: &str, time: &str, usage: Value) -> Vec<Event> {
    let mut run = Producer::new(run_id);
    let report = body(json!({"usageReported": {"model": model, "usage": usage}}));
    vec![run.start(), Event { time: Some(parse(json!(time))), ..run.event(report) }, run.finish()]
}

async fn say(client: &Client, session_id: &str, run_id: &str, question: &str, answer: &str) {
    client.append(session_id, Producer::new(run_id).turn(question, answer)).await.unwrap();
}

async fn discard(client: &Client, session_id: &str) {
    let request = CancelRequest { session_id: session_id.into(), discard: true, ..Default::default() };
    client.control().cancel(request).await.unwrap();
}

/// A query on one session brings its read models up to date, so that those across sessions need no wait.
async fn settle(client: &Client, session_ids: &[&str]) {
    for session_id in session_ids {
        client.get_session(session_id).await.unwrap();
    }
}

/// The ids of the sessions that meet a filter, read a page of two at a time.
async fn listed(client: &Client, filter: Value) -> Vec<String> {
    let sessions = client.list_sessions(parse(json!({"filter": filter, "pageSize": 2})));
    sessions.map_ok(|session| session.session_id).try_collect().await.unwrap()
}

async fn search(client: &Client, request: Value) -> Result<Vec<SearchHit>> {
    client.search(parse(request)).try_collect().await
}

async fn sums(client: &Client, request: Value) -> Result<Vec<UsageSum>> {
    client.list_usage(parse(request)).try_collect().await
}
