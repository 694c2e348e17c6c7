//! `/v1/conversations`. Any session is one, and each call that adds items adds a run.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};
use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_history::History;
use turnlog_journal::unless_failed;
use turnlog_proto::internal::HistoryCheckpoint;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    AppendRequest, Event, ItemCompleted, ItemRef, Labels, RewindRequest, RunCompleted, RunStarted,
    SessionUpdated,
};
use turnlog_responses::input::{self, Foreign};
use turnlog_responses::{Fields, ids};

use super::items::{Order, Paging};
use super::{Attempt, Call, Error, read_body};
use crate::Ingest;

type Answer = Result<Json<Value>, Error>;

pub(super) async fn create(State(ingest): State<Ingest>, call: Call<()>, body: axum::body::Body) -> Answer {
    let (mut fields, _upload) = read_body(&call.caller, body).await?;
    let (end_user, metadata) = (fields.take_id("safety_identifier")?, fields.metadata()?);
    let run = run_of_items(&mut fields, &call.attempt)?;
    fields.finish()?;

    let key = call.caller.session(&ids::conversation(&call.attempt.key))?;
    let description = describe(Purpose::Describe, &call.attempt, end_user, metadata);
    ingest.add_events(&key, [description].into_iter().chain(run).collect()).await?;
    Ok(Json(ingest.conversation(&call.caller, &key).await?))
}

pub(super) async fn retrieve(State(ingest): State<Ingest>, call: Call) -> Answer {
    Ok(Json(ingest.conversation(&call.caller, &call.caller.session(&call.ids)?).await?))
}

pub(super) async fn update(State(ingest): State<Ingest>, call: Call, body: axum::body::Body) -> Answer {
    let (mut fields, _upload) = read_body(&call.caller, body).await?;
    let metadata = fields.metadata()?;
    fields.finish()?;

    let key = call.caller.session(&call.ids)?;
    ingest.journal.session(&key).await?;
    ingest.add_events(&key, vec![describe(Purpose::Update, &call.attempt, None, metadata)]).await?;
    Ok(Json(ingest.conversation(&call.caller, &key).await?))
}

pub(super) async fn delete(State(ingest): State<Ingest>, call: Call) -> Answer {
    ingest.delete(&call.caller.session(&call.ids)?).await?;
    Ok(Json(json!({"id": call.ids, "object": "conversation.deleted", "deleted": true})))
}

pub(super) async fn add_items(State(ingest): State<Ingest>, call: Call, body: axum::body::Body) -> Answer {
    let (mut fields, _upload) = read_body(&call.caller, body).await?;
    let events = run_of_items(&mut fields, &call.attempt)?;
    let Some(run_id) = events.first().map(|event| event.run_id.clone()) else {
        return Err(fields.refusal("items", "is required").into());
    };
    fields.finish()?;

    let key = call.caller.session(&call.ids)?;
    ingest.journal.session(&key).await?;
    if ingest.running_runs(&key).await?.iter().any(|run| run.agent_version > 0) {
        return Err(Reason::SessionBusy
            .because("an agent is answering in this conversation; wait, or cancel it")
            .into());
    }

    let adding = async {
        ingest.add_events(&key, events).await?;
        ingest.items_of_run(&call.caller, &key, &run_id).await
    };
    adding.await.map(Json).map_err(|fault| call.attempt.after_write(fault, "the items may have been added"))
}

pub(super) async fn list_items(State(ingest): State<Ingest>, call: Call<String, Paging>) -> Answer {
    let key = call.caller.session(&call.ids)?;
    let stored = ingest.journal.session(&key).await?;

    let mut items = ingest.items(&call.caller.work, &key, &stored, call.options.order).await?;
    if let Some(after) = &call.options.after {
        items.seek(after).await?;
    }
    Ok(Json(items.page(&call.options).await?))
}

pub(super) async fn retrieve_item(State(ingest): State<Ingest>, call: Call<(String, String)>) -> Answer {
    let key = call.caller.session(&call.ids.0)?;
    let stored = ingest.journal.session(&key).await?;

    let mut items = ingest.items(&call.caller.work, &key, &stored, Order::Asc).await?;
    let item = items.find(&call.ids.1).await?;
    Ok(Json(items.write(item).await?))
}

pub(super) async fn delete_item(State(ingest): State<Ingest>, call: Call<(String, String)>) -> Answer {
    let key = call.caller.session(&call.ids.0)?;
    let stored = ingest.journal.session(&key).await?;

    // A retry finds that its first try has taken the item back.
    let mut items = ingest.items(&call.caller.work, &key, &stored, Order::Asc).await?;
    let item =
        if call.attempt.is_retry { items.seek(&call.ids.1).await? } else { items.find(&call.ids.1).await? };
    let named = ItemRef { run_id: item.message.run_id, item_id: item.message.item_id, ..ItemRef::default() };

    let idempotency_key = format!("item-{}", item.message.seq);
    ingest
        .journal
        .send(&key, RewindRequest { items: vec![named], idempotency_key, ..Default::default() })
        .await?;
    Ok(Json(ingest.conversation(&call.caller, &key).await?))
}

impl Ingest {
    async fn add_events(&self, key: &SessionKey, events: Vec<Event>) -> Result<(), Fault> {
        let request =
            AppendRequest { events, refuse_violations: true, recorded: true, ..AppendRequest::default() };
        self.append_redacted(key, request).await.and_then(unless_failed).map(drop)
    }

    async fn items_of_run(&self, caller: &Caller, key: &SessionKey, run_id: &str) -> Result<Value, Fault> {
        let stored = self.journal.session(key).await?;
        let mut items = self.items(&caller.work, key, &stored, Order::Asc).await?;
        items.only(run_id, u64::MAX).await?;
        items.list(usize::MAX, usize::MAX).await
    }

    /// The projector's summary, brought up to the log's head.
    async fn conversation(&self, caller: &Caller, key: &SessionKey) -> Result<Value, Fault> {
        let stored = self.journal.session(key).await?;
        let session = self.host.store.summary(stored.session).await?;
        let after_seq = session.as_ref().map_or(0, |session| session.head_seq.min(stored.head_seq));

        let mut history = History::resume(HistoryCheckpoint { session, ..HistoryCheckpoint::default() });
        let mut replay = self.journal.replay(&caller.work, stored.session, after_seq, stored.head_seq);
        while let Some(event) = replay.next().await? {
            if event.seq == 1 || matches!(event.body, Some(Body::SessionUpdated(_))) {
                history.apply(&event);
            }
        }

        let session = history.session();
        let created_at = session.create_time.unwrap_or_default().seconds;
        Ok(
            json!({"id": key.id(), "object": "conversation", "created_at": created_at, "metadata": session.labels}),
        )
    }
}

fn describe(
    purpose: Purpose,
    attempt: &Attempt,
    end_user: Option<String>,
    values: BTreeMap<String, String>,
) -> Event {
    let update = SessionUpdated { end_user, labels: Some(Labels { values }), ..SessionUpdated::default() };
    Event::new(keyed::event_id(purpose, &attempt.key), "", Body::SessionUpdated(update))
}

/// A whole run with the `items` of a body, or nothing if there are none.
fn run_of_items(fields: &mut Fields, attempt: &Attempt) -> Result<Vec<Event>, Fault> {
    let (items, run_id) = (input::take(fields, "items")?, keyed::run_id(&attempt.key));
    if items.is_empty() {
        return Ok(Vec::new());
    }

    let mut events = vec![Event::new("start", &run_id, Body::RunStarted(RunStarted::default()))];
    for (index, item) in items.into_iter().enumerate() {
        if input::reference(&item).is_some() {
            return Err(fields.refusal(&format!("items[{index}]"), "is a reference; send the item itself"));
        }
        let started = Event { run_id: run_id.clone(), ..input::event("items", index, item, Foreign::Kept)? };
        let completed = ItemCompleted { item_id: started.event_id.clone(), ..ItemCompleted::default() };
        let completed =
            Event::new(format!("{}.end", started.event_id), &run_id, Body::ItemCompleted(completed));
        events.extend([started, completed]);
    }
    events.push(Event::new("end", &run_id, Body::RunCompleted(RunCompleted::default())));
    Ok(events)
}
