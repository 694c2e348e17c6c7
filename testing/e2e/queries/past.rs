//! A session as it stood at a seq.

use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::v1::Message;
use turnlog_client::{Client, Result};

use super::{body, parse, session_event};
use crate::harness::events::Producer;
use crate::harness::{history, reason, start, text};

async fn messages_at(
    client: &Client,
    at_seq: u64,
    page_size: u32,
    newest_first: bool,
) -> Result<Vec<Message>> {
    let request =
        json!({"sessionId": "s", "atSeq": at_seq, "pageSize": page_size, "newestFirst": newest_first});
    client.list_messages(parse(request)).try_collect().await
}

async fn export_at(client: &Client, at_seq: u64) -> Result<Vec<u8>> {
    client.export_at("s", "markdown", at_seq).map_ok(Vec::from).try_concat().await
}

#[tokio::test]
async fn each_seq_gives_what_a_reader_saw_when_it_was_the_newest() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;

    let mut events = Producer::new("1").turn("When?", "In May.");
    let mut run = Producer::new("2");
    events.extend(run.turn("Where?", "Hidden.").into_iter().take(6));
    events.extend([run.open("more"), run.delta("more", "Also"), run.delta("more", " hidden.")]);
    events.push(run.event(body(json!({"runCanceled": {"discard": true}}))));
    events.push(session_event("title", json!({"sessionUpdated": {"title": "Plans"}})));
    events.extend(Producer::new("3").turn("Why?", "Sun."));

    let mut seen = Vec::new();
    for event in events {
        client.append("s", [event]).await.unwrap();
        let session = client.get_session("s").await.unwrap();
        seen.push((session, history(client, "s").await, export_at(client, 0).await.unwrap()));
    }

    for (seq, (session, mut messages, export)) in (1..).zip(seen) {
        assert_eq!(client.get_session_at("s", seq).await.unwrap(), session);
        assert_eq!(export_at(client, seq).await.unwrap(), export);
        assert_eq!(messages_at(client, seq, 2, false).await.unwrap(), messages, "at {seq}");
        messages.reverse();
        assert_eq!(messages_at(client, seq, 2, true).await.unwrap(), messages, "at {seq}, backwards");
    }

    assert_eq!(reason(client.get_session_at("s", 26).await), "cursor_past_head");
    assert_eq!(reason(messages_at(client, u64::MAX, 0, false).await), "cursor_past_head");
    assert_eq!(reason(export_at(client, 26).await), "cursor_past_head");

    let other = cluster.tenant("other").await.unwrap().client;
    assert_eq!(reason(messages_at(&other, 1, 0, false).await), "session_not_found");
}

#[tokio::test]
async fn large_messages_of_the_past_are_read_whole_and_as_they_were() {
    let (_cluster, tenant) = start().await;
    let large = "é".repeat(800 * 1_024);

    let mut run = Producer::new("r");
    let mut events = vec![run.start()];
    for item_id in ["a", "b", "c"] {
        events.extend([run.open(item_id), run.delta(item_id, &large)]);
    }
    events.push(run.delta("a", "later"));
    tenant.client.append("s", events).await.unwrap();

    let messages = messages_at(&tenant.client, 7, 100, false).await.unwrap();
    assert!(messages.iter().map(text).eq([large.as_str(); 3]));
}
