//! What can be done to a response that exists.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use turnlog_core::{Fault, Reason, limits};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{CancelRequest, ItemRef, RewindRequest};
use turnlog_quotas::Work;
use turnlog_store::SeqPage;

use super::follow::{FoundResponse, deletion_key};
use super::items::Paging;
use super::{Call, Error};
use crate::Ingest;

#[derive(Deserialize)]
pub(super) struct RetrieveOptions {
    #[serde(default)]
    stream: bool,
    starting_after: Option<i64>,
}

pub(super) async fn retrieve(
    State(ingest): State<Ingest>,
    call: Call<String, RetrieveOptions>,
) -> Result<Response, Error> {
    let mut found = ingest.find_response(&call.caller, &call.ids).await?;
    if call.options.stream {
        let slot = ingest.journal.quotas().open_stream(found.key.tenant()).await?;
        let after = call.options.starting_after.and_then(|number| u64::try_from(number).ok());
        return Ok(ingest.stream(found, after, slot));
    }

    ingest.catch_up(&mut found).await?;
    Ok(Json(found.response.to_json()).into_response())
}

pub(super) async fn cancel(State(ingest): State<Ingest>, call: Call) -> Result<Json<Value>, Error> {
    let mut found = ingest.find_response(&call.caller, &call.ids).await?;
    let request = CancelRequest { run_id: found.response.run_id().to_owned(), ..CancelRequest::default() };
    ingest.journal.send(&found.key, request).await?;

    found.stored = ingest.journal.session(&found.key).await?;
    ingest.catch_up(&mut found).await?;
    Ok(Json(found.response.to_json()))
}

pub(super) async fn input_items(
    State(ingest): State<Ingest>,
    call: Call<String, Paging>,
) -> Result<Json<Value>, Error> {
    let FoundResponse { key, stored, response, .. } = &ingest.find_response(&call.caller, &call.ids).await?;
    let mut items = ingest.items(&call.caller.work, key, stored, call.options.order).await?;

    let message_seq = response.input_end_seq() + 1;
    let has_message = message_seq <= stored.head_seq
        && matches!(
            ingest.host.store.read_event(stored.session, message_seq).await?.body,
            Some(Body::ItemStarted(item)) if !item.input_id.is_empty()
        );
    items.only(response.run_id(), response.input_end_seq() + if has_message { 2 } else { 0 }).await?;
    if let Some(after) = &call.options.after {
        items.skip_past(after)?;
    }

    // The SDKs page this list by the id of its last item.
    let mut page = items.page(&call.options).await?;
    if page["has_more"] == true
        && let (last_id, Some(last)) =
            (page["last_id"].clone(), page["data"].as_array_mut().and_then(|data| data.last_mut()))
    {
        last["id"] = last_id;
    }
    Ok(Json(page))
}

/// Erases the session, if nothing else would be left of it. Otherwise it takes the response's items back.
pub(super) async fn delete(State(ingest): State<Ingest>, call: Call) -> Result<Json<Value>, Error> {
    let found = ingest.find_response(&call.caller, &call.ids).await?;
    call.caller.audit_target(&call.ids);

    if ingest.is_all_that_is_left(&found).await? {
        ingest.delete(&found.key).await?;
    } else {
        ingest.take_back(&call.caller.work, &found).await?;
    }
    Ok(Json(json!({"id": call.ids, "object": "response", "deleted": true})))
}

impl Ingest {
    async fn is_all_that_is_left(&self, found: &FoundResponse) -> Result<bool, Fault> {
        let mut page = SeqPage { beyond_seq: None, descending: false, max_rows: 1_000 };

        while found.response.record.conversation.is_none() {
            let runs = self.host.store.list_runs(found.stored.session, page).await?;
            let mut seqs: Vec<u64> =
                runs.rows.iter().filter_map(|record| Some(record.run.as_ref()?.first_seq)).collect();
            page.beyond_seq = seqs.last().copied();

            seqs.retain(|seq| *seq != found.first_seq);
            let are_deleted = self.deleted_count(&found.stored, &seqs).await? == seqs.len();
            if !(are_deleted && runs.has_more) {
                return Ok(are_deleted);
            }
        }
        Ok(false)
    }

    async fn take_back(&self, work: &Work, found: &FoundResponse) -> Result<(), Fault> {
        let (run_id, mut refs) = (found.response.run_id(), Vec::new());
        let run = self.find_run(&found.stored, run_id).await?.unwrap_or_default();
        let mut replay = self.journal.replay(
            work,
            found.stored.session,
            found.first_seq,
            run.last_seq.min(found.stored.head_seq),
        );

        while let Some(event) = replay.next().await? {
            if let Some(Body::ItemStarted(item)) = event.body.filter(|_| event.run_id == run_id) {
                refs.push(ItemRef {
                    run_id: event.run_id,
                    scope_id: event.scope_id,
                    item_id: item.item_id,
                    seq: 0,
                });
            }
        }
        if refs.is_empty() {
            return Err(Reason::InvalidRequest.because("the response has no items to delete"));
        }

        // The last rewind is the one that marks the response as deleted.
        for (index, items) in refs.chunks(limits::ITEM_REFS.max).enumerate().rev() {
            let suffix = if index == 0 { String::new() } else { format!("-{index}") };
            let idempotency_key = deletion_key(found.first_seq) + &suffix;
            self.journal
                .send(
                    &found.key,
                    RewindRequest { items: items.to_vec(), idempotency_key, ..Default::default() },
                )
                .await?;
        }
        Ok(())
    }
}
