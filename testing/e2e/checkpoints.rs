//! Reads that start from a checkpoint give what the whole log would, and do not read what lies before it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::{CompactRequest, Event, ItemKind, Message, Role};
use turnlog_scripted_model::ScriptedModel;
use turnlog_testbed::{Cluster, Tenant};

use crate::data::{count, execute};
use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, export, http, parse, soon, start, start_with};
use crate::runner::stage::{self, PROVIDERS, Stage, lines, say};

const UNSEALED: (&str, &str) = ("TURNLOG_SEAL_AFTER_MS", "3600000");

async fn until_some(cluster: &Cluster, rows: &str) {
    eventually(rows, async || (count(cluster, rows).await > 0).then_some(())).await;
}

/// Whatever reads a log from its start now fails.
async fn hide_first_rows(cluster: &Cluster) {
    execute(cluster, "CREATE TABLE hidden AS TABLE log; DELETE FROM log WHERE first_seq = 1").await;
}

/// The session, its messages in both orders, and its stream from there on.
async fn reads_at(cluster: &Cluster, tenant: &Tenant, seq: u64) -> Value {
    let mut pages = Vec::new();
    for newest_first in [false, true] {
        let request = json!({"sessionId": "s", "atSeq": seq, "pageSize": 171, "newestFirst": newest_first});
        pages.push(tenant.client.list_messages(parse(request)).try_collect::<Vec<Message>>().await.unwrap());
    }

    let url = format!("{}/v1/sessions/s/stream?format=ag-ui&after_seq={seq}", cluster.projector_url());
    let stream = http().get(url).bearer_auth(&tenant.api_key).send().await.unwrap().text().await.unwrap();
    let frames: Vec<&str> = stream.lines().filter(|line| line.starts_with("data:")).collect();
    assert!(!frames.is_empty(), "{stream}");
    json!([tenant.client.get_session_at("s", seq).await.unwrap(), pages, frames])
}

#[tokio::test]
async fn the_past_and_a_joined_stream_are_the_same_with_checkpoints_as_without() {
    let (cluster, tenant) = start_with(cluster().env(UNSEALED.0, UNSEALED.1)).await;
    for first in (0..310).step_by(10) {
        let turn =
            |number: u32| Producer::new(&number.to_string()).turn("Why?", &format!("Because of {number}."));
        tenant.client.append("s", (first..first + 10).flat_map(turn)).await.unwrap();
    }
    tenant.client.append("s", [parse(json!({"eventId": "end", "sessionEnded": {}}))]).await.unwrap();
    until_some(&cluster, "history_checkpoints WHERE seq = 2051").await;

    hide_first_rows(&cluster).await;
    let mut from_checkpoint = Vec::new();
    for seq in [2_052, 2_056, 2_163] {
        from_checkpoint.push((seq, reads_at(&cluster, &tenant, seq).await));
    }

    execute(
        &cluster,
        "INSERT INTO log SELECT * FROM hidden WHERE first_seq = 1; DELETE FROM history_checkpoints",
    )
    .await;
    for (seq, reads) in from_checkpoint {
        assert!(reads_at(&cluster, &tenant, seq).await == reads, "at {seq}");
    }
}

#[tokio::test]
async fn after_a_compaction_or_a_clear_no_turn_request_or_export_reads_the_old_log() {
    for is_clear in [false, true] {
        let stage = Stage::on(stage::cluster().env(UNSEALED.0, UNSEALED.1)).await;
        let chat = stage.chat_with(json!({}), ScriptedModel::with(|_| say("THE GIST")).await.unwrap()).await;
        chat.good_turn(&"old ".repeat(30_000)).await;
        chat.good_turn("More").await;

        if is_clear {
            let clear = json!({"eventId": "clear", "contextCleared": {}});
            chat.client.append(&chat.id, [parse(clear)]).await.unwrap();
        } else {
            let request = CompactRequest { session_id: chat.id.clone(), ..Default::default() };
            chat.completion_of(&chat.client.control().compact(request).await.unwrap().into_inner().run_id)
                .await;
        }
        until_some(&stage.cluster, "context_checkpoints").await;
        let whole = export(&chat.client, &chat.id, "anthropic").await;
        let head_seq = chat.client.get_session(&chat.id).await.unwrap().head_seq;

        hide_first_rows(&stage.cluster).await;
        assert_eq!(export(&chat.client, &chat.id, "anthropic").await, whole);
        chat.send("New").await;
        let is_request = |event: &Event| std::future::ready(json!(event).get("modelRequested").is_some());
        let requested = chat.client.subscribe(&chat.id, head_seq).try_filter(is_request).try_next().await;

        let request_count = if is_clear { 3 } else { 4 };
        let sent = soon("the request", chat.model.wait_for_requests(request_count)).await.pop().unwrap();
        assert_eq!(lines(&sent).len(), if is_clear { 1 } else { 2 });
        assert!(
            lines(&sent).ends_with(&["user: New".to_owned()]) && sent.body.contains("THE GIST") != is_clear
        );

        let rebuilt = chat.client.model_request(&chat.id, requested.unwrap().unwrap().seq).await.unwrap();
        assert_eq!((rebuilt.exact, rebuilt.body), (true, sent.body));
    }
}

#[tokio::test]
async fn an_export_of_the_models_history_has_each_image_whole_and_in_its_place() {
    let (_cluster, Tenant { client, .. }) = start().await;
    // Their lengths end at each place in a group of base64.
    let images = [1, 2, 3, 1].map(|extra: u8| {
        BASE64_STANDARD
            .encode([b"\x89PNG\r\n\x1a\n".to_vec(), vec![extra; 30_000 + usize::from(extra)]].concat())
    });

    let mut run = Producer::new("r");
    let part =
        |(image, id)| parse(json!({"partId": id, "artifact": {"mediaType": "image/png", "content": image}}));
    let parts = images.iter().zip(["a", "b", "c", "d"]).map(part);
    let events = [run.start(), run.item("q", ItemKind::Message, Role::User, parts.collect()), run.close("q")];
    client.append("s", events).await.unwrap();

    for provider in PROVIDERS {
        let history = export(&client, "s", provider).await;
        let values = history.split('"').map(|value| value.trim_start_matches("data:image/png;base64,"));
        assert!(values.filter(|value| value.starts_with("iVBOR")).eq(&images), "{provider}");
        assert_eq!(
            turnlog_scripted_model::checkers::check(provider, &serde_json::from_str(&history).unwrap()),
            Ok(())
        );
    }
}
