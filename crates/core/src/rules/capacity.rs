//! Limits on what builds up over many events.

use std::slice;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::{Event, ItemUpdated};

use crate::parts::{updated_by, whole_bytes};
use crate::quota::closes;
use crate::state::Item;
use crate::{Fault, RunState, SessionState, limits};

pub(super) fn check(state: &SessionState, event: &Event, body: &Body) -> Result<(), Fault> {
    let run = state.run(&event.run_id);
    let held = || run.zip(body.item()).and_then(|(run, (id, _))| run.item(&event.scope_id, id)?.open_parts());

    let check_open = |added_bytes: usize, replaced_bytes: usize| {
        let open_bytes = (state.header.open_bytes as usize + added_bytes).saturating_sub(replaced_bytes);
        limits::OPEN_BYTES.check("the size of the session's open items", open_bytes)
    };

    if let Some(run) = run.filter(|_| !closes(event)) {
        limits::RUN_EVENTS.check("the number of the run's events", run.seen.count() + 1)?;
    }

    match body {
        Body::RunStarted(_) | Body::RunProgress(_) if !run.is_some_and(RunState::is_running) => {
            let running = state.runs.values().filter(|run| run.is_running()).count();
            limits::RUNNING_RUNS.check("the number of running runs", running + 1)
        }
        Body::InteractionRequested(_) | Body::ToolStarting(_) => limits::WAITS
            .check("the number of things that the run waits for", run.map_or(0, RunState::wait_count) + 1),

        Body::ItemStarted(started) => check_open(Item::OVERHEAD_BYTES + whole_bytes(&started.parts), 0),
        Body::ItemSnapshotReplaced(replaced) => {
            check_open(whole_bytes(&replaced.parts), held().map_or(0, whole_bytes))
        }
        Body::ItemUpdated(ItemUpdated { change: Some(change), .. }) => {
            let (Change::Append(update) | Change::Replace(update)) = change;
            let parts = held().unwrap_or_default();
            let known = updated_by(parts, update).map(slice::from_ref);
            let replaced = known.filter(|_| matches!(change, Change::Replace(_)));

            limits::PARTS.check("the number of parts", parts.len() + usize::from(known.is_none()))?;
            check_open(whole_bytes(slice::from_ref(update)), replaced.map_or(0, whole_bytes))
        }
        _ => Ok(()),
    }
}
