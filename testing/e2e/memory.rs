//! A small memory budget: work that does not fit waits, nobody holds it for ever, and all of it is given back.

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
use serde_json::json;
use sse_stream::{Sse, SseStream};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{ItemKind, ListEventsRequest, ListMessagesRequest, Part, PutBlobRequest, Role};
use turnlog_testbed::{Cluster, Replica, Service, Tenant};

use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, history, http, log, parse, reason, soon, start_with};
use crate::metrics::value;

const MIB: usize = 1 << 20;

async fn start() -> (Cluster, Tenant) {
    start_with(cluster().env("TURNLOG_MEMORY_MIB", "8")).await
}

async fn until(replica: &Replica, metric: &str, holds: impl Fn(f64) -> bool) {
    eventually(metric, async || holds(value(replica, metric, &[]).await).then_some(())).await;
}

async fn put(client: &Client, byte: u8, size_bytes: usize) -> Result<String, tonic::Status> {
    let request = PutBlobRequest { content: vec![byte; size_bytes].into() };
    Ok(client.ingest().put_blob(request).await?.into_inner().blob_id)
}

/// The frames that move the cursor, until the stream ends or breaks.
async fn frames_of(response: reqwest::Response) -> Vec<Sse> {
    let (mut stream, mut frames) = (SseStream::from_bytes_stream(response.bytes_stream()), Vec::new());
    while let Some(Ok(frame)) = soon("a frame", stream.next()).await {
        frames.extend(Some(frame).filter(|frame| frame.id.is_some()));
    }
    frames
}

#[tokio::test]
async fn uploads_that_are_each_larger_than_the_budget_take_turns() {
    let (cluster, tenant) = start().await;
    let clients = [0; 6].map(|_| cluster.client(&tenant.api_key).unwrap());

    let uploads = clients.iter().zip(0..).map(|(client, byte)| put(client, byte, 4 * MIB));
    for (blob_id, byte) in soon("the uploads", try_join_all(uploads)).await.unwrap().iter().zip(0..) {
        assert!(tenant.client.blob(blob_id).await.unwrap() == vec![byte; 4 * MIB]);
    }

    let ingest = cluster.replica(Service::Ingest, 0);
    assert!(value(ingest, "turnlog_memory_waits_total", &[]).await > 0.0);
    for replica in cluster.replicas() {
        until(replica, "turnlog_memory_reserved_bytes", |bytes| bytes == 0.0).await;
    }
}

#[tokio::test]
async fn an_upload_that_stalls_holds_up_no_other_tenant_and_gives_way_to_its_own() {
    let (cluster, tenant) = start().await;
    let (ingest, other) =
        (cluster.replica(Service::Ingest, 0), cluster.tenant("other").await.unwrap().client);

    let mut stalled = TcpStream::connect(ingest.address()).await.unwrap();
    let head = format!(
        "POST /v1/blobs HTTP/1.1\r\nhost: turnlog\r\nauthorization: Bearer {}\r\ncontent-length: {}\r\n\r\n",
        tenant.api_key,
        8 * MIB
    );
    stalled.write_all(&[head.as_bytes(), &vec![0; 4 * MIB]].concat()).await.unwrap();
    until(ingest, "turnlog_memory_reserved_bytes", |bytes| bytes > (16 * MIB) as f64).await;

    soon("the other tenant", put(&other, 1, MIB)).await.unwrap();
    soon("the tenant's next upload", put(&tenant.client, 2, 4 * MIB)).await.unwrap();
    assert_eq!(value(ingest, "turnlog_slow_clients_total", &[]).await, 1.0);
}

#[tokio::test]
async fn a_stalled_viewer_that_is_in_the_way_is_dropped_and_resumes_with_nothing_lost() {
    let (cluster, tenant) = start().await;
    let (projector, answer) = (cluster.replica(Service::Projector, 0), "x".repeat(12 * MIB));
    tenant.client.append("s", Producer::new("r").turn("Say much.", &answer)).await.unwrap();
    tenant.client.append("s", [parse(json!({"eventId": "end", "sessionEnded": {}}))]).await.unwrap();
    tenant.client.get_session("s").await.unwrap();

    let watch = async |last_id: &str| {
        let request = http().get(format!("{}/v1/sessions/s/stream?format=ai-sdk", projector.url()));
        request.bearer_auth(&tenant.api_key).header("last-event-id", last_id).send().await.unwrap()
    };
    let stalled = watch("").await;
    until(projector, "turnlog_memory_reserved_bytes", |bytes| bytes >= answer.len() as f64).await;

    let whole = frames_of(watch("").await).await;
    assert_eq!(value(projector, "turnlog_slow_clients_total", &[]).await, 1.0);

    let mut frames = frames_of(stalled).await;
    assert!(frames.len() < whole.len());
    let last_id = frames.last().unwrap().id.clone().unwrap();
    frames.extend(frames_of(watch(&last_id).await).await);
    assert!(frames.iter().map(|frame| &frame.data).eq(whole.iter().map(|frame| &frame.data)));
}

#[tokio::test]
async fn json_that_would_parse_to_gigabytes_is_refused_by_the_formats_that_parse_it_and_given_by_the_others()
{
    let (cluster, Tenant { client, api_key }) = start().await;
    let arguments = format!(r#"{{"x":[{}{{}}]}}"#, "{},".repeat(700_000));
    let call = |arguments: &str| {
        parse::<Part>(json!({"toolCall": {"callId": "c", "name": "t", "arguments": arguments}}))
    };

    for (session_id, first) in [("whole", arguments.as_str()), ("streamed", "")] {
        let mut run = Producer::new("r");
        let mut events =
            vec![run.start(), run.item("c", ItemKind::ToolCall, Role::Assistant, vec![call(first)])];
        for piece in arguments.as_bytes()[first.len()..].chunks(100_000) {
            let update = json!({"itemId": "c", "append": call(str::from_utf8(piece).unwrap())});
            events.push(run.event(Body::ItemUpdated(parse(update))));
        }
        events.extend([run.close("c"), run.finish()]);
        client.append(session_id, events).await.unwrap();

        let export = async |format| client.export(session_id, format).map_ok(Vec::from).try_concat().await;
        assert_eq!(reason(export("ai-sdk").await), "limit_exceeded");
        for format in ["messages", "openai-chat"] {
            assert!(export(format).await.unwrap().len() > arguments.len(), "{format}");
        }

        let url =
            format!("{}/v1/sessions/{session_id}/stream?format=ai-sdk&follow=false", cluster.projector_url());
        let stream = http().get(url).bearer_auth(&api_key).send().await.unwrap().text().await.unwrap();
        assert!(stream.contains("TURNLOG_MEMORY_MIB"), "{session_id}");
    }

    let lines = format!("{}\n{arguments}\n", json!(Producer::new("r").start()));
    let import = http().post(format!("{}/v1/import", cluster.ingest_url())).bearer_auth(&api_key).body(lines);
    let refusal = import.send().await.unwrap().text().await.unwrap();
    assert!(refusal.contains("line 2") && refusal.contains("max_record_memory_bytes"), "{refusal}");
}

#[tokio::test]
async fn a_page_is_bounded_by_its_parts_as_well_as_by_its_bytes() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let (mut run, parts) =
        (Producer::new("r"), Vec::from_iter((0..4_000).map(|id| Part::text(id.to_string(), "a"))));
    let mut events = vec![run.start()];
    events.extend((0..10).map(|id| run.item(&id.to_string(), ItemKind::Message, Role::User, parts.clone())));
    client.append("s", events).await.unwrap();

    for at_seq in [0, 11] {
        let request = ListMessagesRequest { session_id: "s".into(), at_seq, ..Default::default() };
        assert!(client.sessions().list_messages(request).await.unwrap().into_inner().messages.len() <= 3);
    }
    let request = ListEventsRequest { session_id: "s".into(), ..Default::default() };
    assert!(client.sessions().list_events(request).await.unwrap().into_inner().events.len() <= 3);
    assert_eq!((history(&client, "s").await.len(), log(&client, "s").await.len()), (10, 11));
}
