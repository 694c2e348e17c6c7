//! Questions that span a tenant's sessions: the change feed, webhooks, runs, statistics, search and data sets.

mod data_sets;
mod feed;
mod runs;
mod search;
mod statistics;
pub mod webhooks;

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::{Change, Event};

use crate::harness::parse;

/// Appends events, each with the second of 2026-03-01 at which it happened, to a run. Session events have none.
async fn write(
    client: &Client,
    session_id: &str,
    run_id: &str,
    events: impl IntoIterator<Item = (u32, Value)>,
) {
    let event = |(second, mut event): (u32, Value)| {
        let time = "2026-03-01T00:00:00Z".parse::<jiff::Timestamp>().unwrap()
            + jiff::SignedDuration::from_secs(second.into());
        event["eventId"] = json!(uuid::Uuid::new_v4().to_string());
        event["time"] = json!(time.to_string());
        let mut event: Event = parse(event);
        event.run_id =
            if event.body.as_ref().unwrap().is_of_session() { String::new() } else { run_id.to_owned() };
        event
    };
    client.append(session_id, events.into_iter().map(event).collect::<Vec<_>>()).await.unwrap();
    client.get_session(session_id).await.unwrap();
}

/// The events of a call to a tool that takes so many seconds.
fn tool_call(name: &str, start: u32, seconds: u32, is_error: bool) -> [(u32, Value); 4] {
    let id = format!("{name}-{start}");
    let item = |item_id: &str, kind: &str, part: Value| json!({"itemStarted": {"itemId": item_id, "kind": kind, "parts": [part]}});
    let result_id = format!("{id}-result");
    [
        (
            start,
            item(
                &id,
                "ITEM_KIND_TOOL_CALL",
                json!({"toolCall": {"callId": id, "name": name, "arguments": "{}"}}),
            ),
        ),
        (start, json!({"itemCompleted": {"itemId": id}})),
        (
            start + seconds,
            item(
                &result_id,
                "ITEM_KIND_TOOL_RESULT",
                json!({"toolResult": {"callId": id, "isError": is_error}}),
            ),
        ),
        (start + seconds, json!({"itemCompleted": {"itemId": result_id}})),
    ]
}

/// The feed from a cursor to its end, in pages of 3, and the cursor there.
async fn feed(client: &Client, cursor: &str, filter: Value) -> (Vec<Change>, String) {
    let pages = client.list_changes(parse(json!({"cursor": cursor, "filter": filter, "pageSize": 3})));
    let pages: Vec<_> = pages.try_collect().await.unwrap();
    (pages.iter().flat_map(|page| page.changes.clone()).collect(), pages.last().unwrap().cursor.clone())
}
