//! The limits on what a session holds.

use std::collections::BTreeMap;

use turnlog_client::v1::BusyPolicy::Queue;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::item_updated::Change;
use turnlog_client::v1::*;
use turnlog_client::{Error, Result};
use turnlog_core::parts::whole_bytes;

use super::{Edge, filler, padded};
use crate::harness::events::Producer;
use crate::harness::{eventually, run};
use crate::workers::worker::{message, register, send};

/// What an open item counts for beside its parts.
const ITEM_BYTES: usize = 1_024;

/// Starts the run `r` of the session `s`.
pub async fn begin(edge: &Edge<'_>) -> Producer {
    let mut producer = Producer::new("r");
    edge.client.append("s", [producer.start()]).await.unwrap();
    producer
}

/// An event of that run which starts an item.
pub fn item(item_id: &str, parts: Vec<Part>) -> Event {
    let started =
        ItemStarted { item_id: item_id.into(), kind: ItemKind::Message.into(), parts, ..Default::default() };
    Event::new(item_id, "r", Body::ItemStarted(started))
}

async fn describe(edge: &Edge<'_>, event_id: &str, update: SessionUpdated) -> Result<AppendResponse> {
    edge.client.append("s", [Event::new(event_id, "", Body::SessionUpdated(update))]).await
}

fn labelled(values: BTreeMap<String, String>) -> SessionUpdated {
    SessionUpdated { labels: Some(Labels { values }), ..Default::default() }
}

pub async fn ids(edge: &Edge<'_>) {
    let client = &edge.client;
    edge.try_both(async |size| client.append(&filler(size), [Producer::new("r").start()]).await).await;
    edge.try_both(async |size| client.append("s", [Producer::new(&filler(size)).start()]).await).await;

    begin(edge).await;
    edge.try_both(async |size| client.append("s", [item(&filler(size), Vec::new())]).await).await;
    let agent = |size| ApplyAgentRequest { name: filler(size), spec: Some(AgentSpec::default()) };
    edge.try_both(async |size| client.admin().apply_agent(agent(size)).await).await;
}

pub async fn captions(edge: &Edge<'_>) {
    let titled = |size| SessionUpdated { title: Some(filler(size)), ..Default::default() };
    edge.try_both(async |size| describe(edge, "title", titled(size)).await).await;
    edge.try_both(async |size| describe(edge, "label", labelled([("a".into(), filler(size))].into())).await)
        .await;

    begin(edge).await;
    let cancel = |size| CancelRequest { session_id: "s".into(), reason: filler(size), ..Default::default() };
    edge.try_both(async |size| edge.client.control().cancel(cancel(size)).await).await;
}

pub async fn run_events(edge: &Edge<'_>) {
    begin(edge).await;
    let progress =
        |number: usize| Event::new(number.to_string(), "r", Body::RunProgress(RunProgress::default()));
    let events: Vec<Event> = (1..edge.limit.max).map(progress).collect();
    for batch in events.chunks(10_000) {
        edge.client.append("s", batch.to_vec()).await.unwrap();
    }

    edge.refuses(edge.client.append("s", [progress(0)])).await;
    edge.client
        .append("s", [Event::new("end", "r", Body::RunCompleted(RunCompleted::default()))])
        .await
        .unwrap();
}

pub async fn labels(edge: &Edge<'_>) {
    let values = |count| (0..count).map(|number: usize| (number.to_string(), "a".to_owned())).collect();
    edge.try_both(async |count| describe(edge, "labels", labelled(values(count))).await).await;

    let filter = |count| Some(SessionFilter { labels: values(count), ..Default::default() });
    let list = |count| ListSessionsRequest { filter: filter(count), ..Default::default() };
    edge.try_both(async |count| edge.client.sessions().list_sessions(list(count)).await).await;
}

pub async fn open_items(edge: &Edge<'_>) {
    begin(edge).await;
    let large = filler(edge.limit.max / 4 - (64 << 10));
    let items = ["a", "b", "c", "d"].map(|item_id| item(item_id, vec![Part::text("", &large)]));
    edge.client.append("s", items).await.unwrap();

    // A payload that has moved into a blob counts with the reference to it.
    let overflow = Some(Overflow { blob_id: "0".repeat(64), size_bytes: large.len() as u64 });
    let held_bytes = 4 * (ITEM_BYTES + whole_bytes(&[Part { overflow, ..Part::text("", "") }]));
    let last = |size| item("last", vec![padded(size - held_bytes - ITEM_BYTES, |text| Part::text("", text))]);
    edge.try_both(async |size| edge.client.append("s", [last(size)]).await).await;
}

pub async fn waits(edge: &Edge<'_>) {
    begin(edge).await;
    fill(edge, |id| {
        let kind = InteractionKind::Question.into();
        let question = InteractionRequested { interaction_id: id.into(), kind, ..Default::default() };
        Event::new(id, "r", Body::InteractionRequested(question))
    })
    .await;
}

pub async fn item_refs(edge: &Edge<'_>) {
    begin(edge).await;
    let ids = |count: usize| (0..count).map(|number| number.to_string());
    edge.client.append("s", ids(edge.limit.max + 1).map(|id| item(&id, Vec::new()))).await.unwrap();

    let named = |item_id| ItemRef { run_id: "r".into(), item_id, ..Default::default() };
    let rewound = |count| Rewound { items: ids(count).map(named).collect(), ..Default::default() };
    edge.try_both(async |count| {
        edge.client.append("s", [Event::new("back", "", Body::Rewound(rewound(count)))]).await
    })
    .await;
}

fn remark(name: &str, comment: String) -> PutFeedbackRequest {
    let (session_id, run_id) = ("s".into(), "r".into());
    PutFeedbackRequest { session_id, run_id, name: name.into(), comment, ..Default::default() }
}

pub async fn feedback(edge: &Edge<'_>) {
    begin(edge).await;
    for number in 0..edge.limit.max {
        edge.client.put_feedback(remark(&number.to_string(), "Good.".into())).await.unwrap();
    }
    edge.refuses(edge.client.put_feedback(remark("more", "Good.".into()))).await;
    edge.client.put_feedback(remark("0", "Changed.".into())).await.unwrap();
}

pub async fn comment(edge: &Edge<'_>) {
    begin(edge).await;
    edge.try_both(async |size| edge.client.put_feedback(remark("note", filler(size))).await).await;
}

pub async fn former_end_users(edge: &Edge<'_>) {
    let handover = |name: &str| {
        let update = SessionUpdated { end_user: Some(name.into()), ..Default::default() };
        Event::new(name, "", Body::SessionUpdated(update))
    };
    edge.client.append("s", [handover("first")]).await.unwrap();
    fill(edge, handover).await;
}

pub async fn running_runs(edge: &Edge<'_>) {
    fill(edge, |run_id| Producer::new(run_id).start()).await;
}

/// Appends as many events as the limit allows, and then one more.
async fn fill(edge: &Edge<'_>, event: impl Fn(&str) -> Event) {
    edge.client.append("s", (0..edge.limit.max).map(|number| event(&number.to_string()))).await.unwrap();
    edge.refuses(edge.client.append("s", [event("more")])).await;
}

pub async fn parts(edge: &Edge<'_>) {
    let mut producer = begin(edge).await;
    let parts = |count| (0..count).map(|number: usize| Part::text(number.to_string(), "a")).collect();
    edge.try_both(async |count| edge.client.append("s", [item("m", parts(count))]).await).await;

    let mut delta = |part_id: &str| {
        let change = Some(Change::Append(Part::text(part_id, "b")));
        producer.event(Body::ItemUpdated(ItemUpdated { item_id: "m".into(), change, ..Default::default() }))
    };
    edge.refuses(edge.client.append("s", [delta("more")])).await;
    edge.client.append("s", [delta("0")]).await.unwrap();
}

pub async fn queue(edge: &Edge<'_>) {
    register(&edge.client, AgentLimits::default()).await;
    send(&edge.client, "s", "This one starts a run.", Queue).await;

    for number in 0..edge.limit.max {
        assert!(send(&edge.client, "s", &format!("Number {number} waits."), Queue).await.queued);
    }
    edge.refuses(edge.client.control().send_message(message("s", "More.", Queue))).await;
}

/// This limit is no mere refusal: it ends a run that kills its holders.
pub async fn takeovers(edge: &Edge<'_>) {
    begin(edge).await;
    let take = async |number: usize| {
        let (session_id, run_id, idempotency_key) = ("s".into(), "r".into(), number.to_string());
        let request =
            AcquireLeaseRequest { session_id, run_id, idempotency_key, period_ms: 1, ..Default::default() };
        let taken = edge.client.ingest().acquire_lease(request).await.map_err(Error::from);
        Some(taken).filter(|taken| !taken.as_ref().is_err_and(|error| error.reason() == Some("lease_held")))
    };

    // The first holder takes the run from nobody.
    for number in 0..=edge.limit.max {
        eventually("the lease to lapse", async || take(number).await).await.unwrap();
    }
    let refusal =
        eventually("the lease to lapse", async || take(edge.limit.max + 1).await).await.unwrap_err();
    edge.assert_named(&refusal);
    assert_eq!(run(&edge.client, "s", "r").await.error.unwrap().code, "too_many_takeovers");
}
