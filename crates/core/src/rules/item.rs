//! Rules for items and their parts.

use std::collections::BTreeSet;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, ItemKind, ItemUpdated, Part, Snapshot};

use crate::parts::{is_list, updated_by};
use crate::state::Scope;
use crate::{Fault, Reason, RunState};

pub(super) fn check(scope: &Scope, body: &Body) -> Result<(), Fault> {
    let Some((item_id, stated_kind)) = body.item() else { return Ok(()) };
    let fault = |reason: Reason, problem: &str| reason.because(format!("item {item_id:?} {problem}"));

    let item = match (scope.items.get(item_id), body) {
        (None, Body::ItemStarted(started)) => return check_snapshot(&started.parts),
        (None, _) => return Err(fault(Reason::ItemNotStarted, "has not been started")),
        (Some(_), Body::ItemStarted(_)) => {
            return Err(fault(Reason::ItemAlreadyStarted, "has already been started"));
        }
        (Some(item), _) => item,
    };

    if stated_kind != ItemKind::Unspecified && stated_kind != item.kind {
        let problem = format!("is {}, not {}", item.kind.as_str_name(), stated_kind.as_str_name());
        return Err(fault(Reason::IncompatibleItemKind, &problem));
    }
    let parts =
        item.open_parts().ok_or_else(|| fault(Reason::ItemAlreadyClosed, "has completed or failed"))?;

    match body {
        Body::ItemUpdated(ItemUpdated { change: Some(Change::Append(update)), .. }) => {
            check_append(parts, update)
        }
        _ => snapshot(body).map_or(Ok(()), check_snapshot),
    }
}

/// Why this event's snapshot is to be counted, if it differs from what the deltas had built.
pub(crate) fn reconciliation(run: &RunState, event: &Event) -> Option<&'static str> {
    let body = event.body.as_ref()?;
    let snapshot = snapshot(body)?;
    let built = run.item(&event.scope_id, body.item()?.0)?.open_parts()?;

    let nothing_was_built = built.iter().all(|part| part.payload().is_empty());
    let is_in_blobs = built.iter().chain(snapshot).any(|part| part.overflow.is_some());
    let is_same =
        built.len() == snapshot.len() && built.iter().zip(snapshot).all(|(a, b)| same_payload(a, b));

    match body {
        _ if nothing_was_built || is_in_blobs || is_same => None,
        Body::ItemCompleted(_) => Some("completed_snapshot_mismatch"),
        _ => Some("authoritative_snapshot_replace"),
    }
}

fn snapshot(body: &Body) -> Option<&[Part]> {
    match body {
        Body::ItemSnapshotReplaced(replaced) => Some(&replaced.parts),
        Body::ItemCompleted(completed) => {
            completed.snapshot.as_ref().map(|Snapshot { parts }| parts.as_slice())
        }
        _ => None,
    }
}

pub(crate) fn check_snapshot(parts: &[Part]) -> Result<(), Fault> {
    let mut part_ids = BTreeSet::new();

    match parts.iter().find(|part| !part_ids.insert(&part.part_id)) {
        Some(part) => Err(Reason::DuplicatePartId.because(format!("part {:?} appears twice", part.part_id))),
        None => Ok(()),
    }
}

fn check_append(parts: &[Part], update: &Part) -> Result<(), Fault> {
    let held = updated_by(parts, update).and_then(|part| part.content.as_ref());
    let (Some(held), Some(added)) = (held, &update.content) else { return Ok(()) };

    if held.name() != added.name() {
        let message =
            format!("part {:?} is {}, and the append is {}", update.part_id, held.name(), added.name());
        return Err(Reason::IncompatiblePartKind.because(message));
    }
    if !can_extend(held, added) {
        return Err(Reason::UnsupportedPartAppend.because(format!(
            "part {:?} takes no append: only text, a list, or a fragment of a call's arguments can be appended",
            update.part_id
        )));
    }
    Ok(())
}

fn can_extend(held: &Content, added: &Content) -> bool {
    let agrees = |held: &str, added: &str| held.is_empty() || added.is_empty() || held == added;

    match (held, added) {
        (Content::Text(_), Content::Text(_)) => true,
        (Content::Json(list), Content::Json(more)) | (Content::Data(list), Content::Data(more)) => {
            is_list(list) && is_list(more)
        }
        (Content::ToolCall(call), Content::ToolCall(fragment)) => {
            !call.arguments_complete
                && !fragment.arguments_complete
                && agrees(&call.call_id, &fragment.call_id)
                && agrees(&call.name, &fragment.name)
        }
        _ => false,
    }
}

/// JSON that was joined from fragments is spaced in another way than the same value written at once.
fn same_payload(built: &Part, given: &Part) -> bool {
    let value = |part: &Part| serde_json::from_str::<serde_json::Value>(part.payload()).ok();
    let may_be_json = !matches!(built.content, Some(Content::Text(_)));

    built.payload() == given.payload()
        || (may_be_json && value(built).is_some_and(|a| Some(a) == value(given)))
}
