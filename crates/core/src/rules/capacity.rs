//! Limits on what builds up over many events.

use std::slice;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::{Event, Part};

use crate::parts::payload_bytes;
use crate::{Fault, RunState, SessionState, limits};

pub(super) fn check(state: &SessionState, event: &Event, body: &Body) -> Result<(), Fault> {
    let run = state.run(&event.run_id);

    match body {
        Body::RunStarted(_) | Body::RunProgress(_) if !run.is_some_and(RunState::is_running) => {
            let running = state.runs.values().filter(|run| run.is_running()).count();
            limits::RUNNING_RUNS.check("the number of running runs", running + 1)
        }
        Body::ItemUpdated(update) => {
            let parts = run.and_then(|run| run.item(&event.scope_id, &update.item_id)?.open_parts());
            parts.zip(update.change.as_ref()).map_or(Ok(()), |(parts, change)| check_growth(parts, change))
        }
        _ => Ok(()),
    }
}

fn check_growth(parts: &[Part], change: &Change) -> Result<(), Fault> {
    let (Change::Append(update) | Change::Replace(update)) = change;
    let held = parts.iter().rfind(|part| part.part_id == update.part_id);
    let size = |part: &Part| payload_bytes(slice::from_ref(part));
    let replaced_bytes = held.filter(|_| matches!(change, Change::Replace(_))).map_or(0, size);

    limits::PARTS.check("the number of parts", parts.len() + usize::from(held.is_none()))?;
    limits::ITEM_BYTES.check("the size of the item", payload_bytes(parts) - replaced_bytes + size(update))
}
