//! Content that is large or odd, and what it costs to keep.

use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::artifact::Location;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::tool_result::Output;
use turnlog_client::v1::*;
use turnlog_testbed::Service;

use crate::harness::events::{Producer, batch};
use crate::harness::{cluster, connect, eventually, export, history, log, reason, start, start_with, text};

const KIB: usize = 1_024;
const MIB: usize = 1_024 * KIB;

fn result(output: Output) -> Part {
    Part::new(
        "",
        Content::ToolResult(ToolResult { call_id: "c".into(), output: Some(output), is_error: false }),
    )
}

/// A run with one open item for each part.
fn run_of(parts: &[Part]) -> Vec<Event> {
    let mut agent = Producer::new("r");
    let start = agent.start();
    let item = |(id, part): (usize, &Part)| {
        agent.item(&id.to_string(), ItemKind::Data, Role::Tool, vec![part.clone()])
    };
    [start].into_iter().chain(parts.iter().enumerate().map(item)).collect()
}

/// The parts of a session, made whole, as its log has them and as its history does.
async fn read_back(client: &Client, session_id: &str) -> [Vec<Part>; 2] {
    let (mut logged, mut shown) = (Vec::new(), Vec::new());
    for event in log(client, session_id).await {
        logged.extend_from_slice(client.fill_event(event).await.unwrap().parts());
    }
    shown.extend(history(client, session_id).await.into_iter().flat_map(|message| message.parts));
    [logged, shown]
}

#[tokio::test]
async fn odd_content_keeps_its_bytes_across_a_restart() {
    let (mut cluster, tenant) = start().await;
    let call = ToolCall {
        call_id: "c".into(),
        name: "t".into(),
        arguments: r#"{"zz":1, "a":2.0}"#.into(),
        ..Default::default()
    };
    let parts = [
        Part::new("", Content::ToolCall(call)),
        result(Output::Text("a\0b".into())),
        result(Output::Text(r"\u0000".into())),
        result(Output::Json(r#""\u0000""#.into())),
        result(Output::Json("null".into())),
    ];
    let session_id = "it's a/../b?#%20 *.> 😀";
    tenant.client.append(session_id, run_of(&parts)).await.unwrap();
    let request = export(&tenant.client, session_id, "openai-chat").await;

    cluster.restart(Service::Projector, 0).await.unwrap();
    assert_eq!(read_back(&tenant.client, session_id).await, [parts.to_vec(), parts.to_vec()]);
    assert_eq!(export(&tenant.client, session_id, "openai-chat").await, request);
}

#[tokio::test]
async fn large_parts_pass_a_small_max_payload_and_a_default_client() {
    let (_cluster, tenant) = start_with(cluster().nats_max_payload(16 * KIB)).await;
    let client = &tenant.client;
    let parts = [
        Part::text("", "😀".repeat(4 * MIB)),
        result(Output::Json(format!("[\"{}\"]", "b".repeat(3 * MIB / 2)))),
        Part::text("", "c".repeat(500 * KIB)),
    ];

    client.append("s", run_of(&parts)).await.unwrap();
    let retried = client.append("s", run_of(&parts)).await.unwrap();

    assert!(retried.receipts.iter().all(|receipt| receipt.status() == ReceiptStatus::Duplicate));
    assert!(read_back(client, "s").await == [parts.to_vec(), parts.to_vec()]);
    assert!(export(client, "s", "events").await.contains(parts[0].payload()));
}

#[tokio::test]
async fn pages_and_live_batches_fit_a_default_client_however_the_text_was_built() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let piece = "é".repeat(450 * KIB);

    let parts = vec![Part::text("", &piece); 10];
    client.append("events", run_of(&parts)).await.unwrap();
    assert!(read_back(client, "events").await == [parts.clone(), parts]);
    let followed: Vec<Event> =
        futures::StreamExt::take(client.subscribe("events", 0), 11).try_collect().await.unwrap();
    assert!(followed == log(client, "events").await);

    let mut agent = Producer::new("r");
    let mut events = vec![agent.start(), agent.open("m")];
    events.extend((0..10).map(|_| agent.delta("m", &piece)));
    client.append("deltas", events).await.unwrap();

    let request = ListMessagesRequest { session_id: "deltas".into(), ..Default::default() };
    let message = client.sessions().list_messages(request).await.unwrap().into_inner().messages.remove(0);
    assert_eq!(message.parts[0].overflow.as_ref().unwrap().size_bytes, 10 * piece.len() as u64);
    assert!(text(&client.fill_message("deltas", message).await.unwrap()) == piece.repeat(10));
}

#[tokio::test]
async fn an_oversize_event_names_its_limit_and_what_came_before_it_is_kept() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;

    let parts = [Part::text("", "small"), Part::text("", "x".repeat(32 * MIB + 1)), Part::text("", "after")];
    let receipts = client.append_with(batch("s", run_of(&parts))).await.unwrap().receipts;
    assert_eq!(
        (receipts[2].reason.as_str(), receipts[3].status()),
        ("limit_exceeded", ReceiptStatus::NotAttempted)
    );
    assert!(receipts[2].message.contains("max_part_bytes"), "{receipts:?}");
    assert_eq!(log(client, "s").await.len(), 2);

    let source = Some(Box::new(Source { native_cursor: "x".repeat(2 * MIB), ..Default::default() }));
    let error =
        client.append("s", vec![Event { source, ..Producer::new("next").start() }]).await.unwrap_err();
    assert!(error.message().contains("max_event_bytes"), "{error}");

    let not_json = [Part::new("", Content::Data("{".repeat(2 * MIB)))];
    assert_eq!(reason(client.append("broken", run_of(&not_json)).await), "invalid_event");
}

#[tokio::test]
async fn an_artifact_is_a_blob_that_a_browser_will_not_run() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    let content = b"<script>\0\xff".repeat(MIB / 2);
    let artifact = |location| {
        [Part::new("", Content::Artifact(Artifact { location: Some(location), ..Default::default() }))]
    };
    let http = reqwest::Client::new();

    assert_eq!(
        reason(client.append("s", run_of(&artifact(Location::BlobId("ab".into())))).await),
        "not_found"
    );
    client.append("s", run_of(&artifact(Location::Content(content.clone().into())))).await.unwrap();

    let upload = http.post(format!("{}/v1/blobs", cluster.ingest_url())).bearer_auth(&tenant.api_key);
    let uploaded: PutBlobResponse = upload.body(content.clone()).send().await.unwrap().json().await.unwrap();
    assert_eq!(log(client, "s").await[1].parts(), artifact(Location::BlobId(uploaded.blob_id.clone())));
    assert!(client.blob(&uploaded.blob_id).await.unwrap() == content);

    let download = http.get(format!("{}/v1/blobs/{}", cluster.projector_url(), uploaded.blob_id));
    let download = download.bearer_auth(&tenant.api_key).send().await.unwrap();
    assert_eq!(download.headers()["content-type"], "application/octet-stream");
    assert!(download.bytes().await.unwrap() == content);
}

#[tokio::test]
async fn twice_the_turns_take_about_twice_the_storage() {
    let (cluster, tenant) = start().await;
    let mut database = connect(&cluster).await;
    let mut sizes = Vec::new();

    for thousand in 0..2 {
        for ten in 0..100 {
            let turn = |number| Producer::new(&format!("{thousand}.{ten}.{number}")).turn("When?", "In May.");
            tenant.client.append("s", (0..10).flat_map(turn)).await.unwrap();
        }
        let is_behind = "SELECT EXISTS (SELECT FROM unprojected)";
        let caught_up = async || {
            (!sqlx::query_scalar::<_, bool>(is_behind).fetch_one(&mut database).await.unwrap()).then_some(())
        };
        eventually("the projector", caught_up).await;

        sqlx::raw_sql("VACUUM FULL log, runs, sessions, session_summaries, messages")
            .execute(&mut database)
            .await
            .unwrap();
        let size = "SELECT sum(pg_total_relation_size(relid))::float8 FROM pg_stat_user_tables";
        sizes.push(sqlx::query_scalar::<_, f64>(size).fetch_one(&mut database).await.unwrap());
    }

    assert!((1.5..2.3).contains(&(sizes[1] / sizes[0])), "{sizes:?}");
}
