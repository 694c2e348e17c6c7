//! Leaves out the output of a model request that failed and was retried.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_proto::v1::{Message, MessageStatus, Role};

use super::ModelHistory;
use super::select::text;
use super::side_effects::shows_a_tool_ran;

/// Drops a response that broke off and was asked for again, or the model would find its words there twice.
///
/// Where the log has the requests, all that came of the broken one goes. Elsewhere the failed words do.
pub(super) fn drop_retried_attempts(history: &ModelHistory, items: &mut Vec<&Message>) {
    let mut acted = BTreeSet::new();
    let mut broken = BTreeSet::new();
    let mut last_outputs = BTreeMap::new();

    for &item in items.iter() {
        if item.parts.iter().any(|part| shows_a_tool_ran(history, item, part)) {
            acted.extend(finished_request(history, item));
        } else if item.role() == Role::Assistant && item.status() == MessageStatus::Failed {
            broken.extend(finished_request(history, item));
        }
        if item.role() == Role::Assistant {
            last_outputs.insert(&item.run_id, item.seq);
        }
    }

    items.retain(|item| {
        let request = finished_request(history, item);
        let was_retried = request.is_some_and(|seq| broken.contains(&seq) && !acted.contains(&seq));
        let was_replaced = item.status() == MessageStatus::Failed
            && item.parts.iter().all(|part| text(part).is_some())
            && last_outputs.get(&item.run_id).is_some_and(|&seq| seq > item.last_seq);

        item.role() != Role::Assistant || !(was_retried || was_replaced)
    });
}

/// The seq of the request that an item came of, if its run has made another since.
fn finished_request(history: &ModelHistory, item: &Message) -> Option<u64> {
    let requests = &history.runs.get(&item.run_id)?.requests;
    requests.range(item.seq..).next()?;
    requests.range(..item.seq).next_back().copied()
}
