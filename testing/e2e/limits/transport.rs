//! The limits on what one call carries.

use std::iter;

use futures::channel::mpsc;
use serde_json::Value;
use tonic::Status;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::*;
use turnlog_core::Fault;

use super::session::{begin, item};
use super::{Edge, filler, padded};
use crate::harness::events::{self, Producer};
use crate::harness::{http, log, soon};

fn progress(event_id: impl ToString, message: String) -> Event {
    Event::new(event_id.to_string(), "r", Body::RunProgress(RunProgress { progress: None, message }))
}

pub async fn payloads(edge: &Edge<'_>) {
    let client = &edge.client;
    begin(edge).await;
    edge.try_both(async |size| client.append("s", [item("m", vec![Part::text("", filler(size))])]).await)
        .await;

    let blob = |size| PutBlobRequest { content: filler(size).into() };
    edge.try_both(async |size| client.ingest().put_blob(blob(size)).await).await;
    edge.try_both(async |size| post(edge, "/v1/blobs", filler(size)).await).await;
}

pub async fn event(edge: &Edge<'_>) {
    begin(edge).await;
    let sized = |size| padded(size, |message| progress("e", message));
    edge.try_both(async |size| edge.client.append("s", [sized(size)]).await).await;
    assert!(log(&edge.client, "s").await[1].body == sized(edge.limit.max).body);
}

pub async fn request(edge: &Edge<'_>) {
    let request = serde_json::to_string(&events::batch("s", vec![Producer::new("r").start()])).unwrap();
    edge.try_both(async |size| post(edge, "/turnlog.v1.IngestService/Append", spaced(&request, size)).await)
        .await;
    assert_eq!(log(&edge.client, "s").await.len(), 1);
}

pub async fn line_of_an_import(edge: &Edge<'_>) {
    let [first, second] = [Producer::new("r").start(), progress("e", String::new())]
        .map(|event| serde_json::to_string(&event).unwrap());
    let import = async |lines: String| post(edge, "/v1/import?session=s", lines).await;
    import(first.clone()).await.unwrap();

    edge.try_both(async |size| import(format!("{first}\n{}\n", spaced(&second, size))).await).await;
    assert!(log(&edge.client, "s").await.iter().any(|event| event.event_id == "e"));
}

pub async fn batch(edge: &Edge<'_>) {
    let rest = |count| (1..count).map(|number: usize| progress(number, String::new()));
    let events = |count| iter::once(Producer::new("r").start()).chain(rest(count));
    let stored = edge.try_both(async |count| edge.client.append("s", events(count)).await).await;
    assert_eq!(stored.head_seq, edge.limit.max as u64);
}

pub async fn sessions_of_a_stream(edge: &Edge<'_>) {
    let (requests, outgoing) = mpsc::unbounded();
    let mut responses = edge.client.ingest().append_stream(outgoing).await.unwrap().into_inner();
    let send = |number: usize, events| {
        let append = Some(events::batch(&number.to_string(), events));
        requests.unbounded_send(AppendStreamRequest { append, ..Default::default() }).unwrap();
    };

    // Sessions with no running run make way for others, so the stream writes to more than its limit.
    let (ended_count, max) = (10, edge.limit.max);
    let events = |number| {
        let mut run = Producer::new("r");
        [run.start()].into_iter().chain((number < ended_count).then(|| run.finish())).collect()
    };

    // A few at a time cannot time out behind each other.
    for numbers in Vec::from_iter(0..ended_count + max).chunks(200) {
        numbers.iter().for_each(|number| send(*number, events(*number)));
        for _ in numbers {
            soon("an acknowledgement", responses.message()).await.unwrap().unwrap();
        }
    }
    edge.refuses(async {
        send(ended_count + max, vec![Producer::new("r").start()]);
        responses.message().await
    })
    .await;
}

/// The same JSON in this many bytes.
fn spaced(json: &str, size_bytes: usize) -> String {
    json.to_owned() + &" ".repeat(size_bytes - json.len())
}

async fn post(edge: &Edge<'_>, path: &str, body: String) -> Result<Value, Status> {
    let request = http().post(format!("{}{path}", edge.cluster.ingest_url())).body(body);
    let response =
        request.bearer_auth(&edge.api_key).header("content-type", "application/json").send().await.unwrap();

    let is_success = response.status().is_success();
    let body: Value = response.json().await.unwrap();
    let text = |field| body[field].as_str().unwrap_or_else(|| panic!("no {field} in {body}"));
    if is_success { Ok(body) } else { Err(Fault::from_wire(text("reason"), text("message")).into()) }
}
