//! Whether a tool or a sub-agent ran. A model is still told of those after a failure, since their effects are real.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Message, MessageKind, Part};

use super::ModelHistory;
use crate::conversation::Entry;

pub(super) fn shows_a_tool_ran(history: &ModelHistory, message: &Message, part: &Part) -> bool {
    match &part.content {
        Some(Content::ToolResult(_)) => true,
        Some(Content::ToolCall(call)) => history.has_started(&message.run_id, &call.call_id),
        _ => false,
    }
}

/// The runs for which a tool or a sub-agent ran.
pub(super) fn runs_that_acted(history: &ModelHistory, entries: &[Entry]) -> BTreeSet<String> {
    let has_acted = |message: &&Message| {
        message.kind() == MessageKind::SubAgent
            || message.parts.iter().any(|part| shows_a_tool_ran(history, message, part))
    };
    let messages = history.transcript.history.messages();
    let mut acted: BTreeSet<String> =
        messages.filter(has_acted).map(|message| message.run_id.clone()).collect();
    acted.extend(runs_whose_calls_ran(history, entries).cloned());
    acted
}

/// The runs with a call that has a result, or whose tool started, though that may have been in a later run.
fn runs_whose_calls_ran<'a>(
    history: &'a ModelHistory,
    entries: &'a [Entry],
) -> impl Iterator<Item = &'a String> {
    let mut callers: BTreeMap<&String, Vec<&Entry>> = BTreeMap::new();
    for entry in entries {
        entry.calls().for_each(|call| callers.entry(&call.id).or_default().push(entry));
    }

    let starts =
        history.runs.iter().flat_map(|(run_id, run)| run.started_calls.iter().map(move |id| (run_id, id)));
    let started = starts.filter_map(move |(run_id, call_id)| {
        let first_seq = history.transcript.runs.get(run_id)?.first_seq;
        let is_candidate = |entry: &&Entry| entry.run_id == *run_id || entry.seq < first_seq;
        callers.get(call_id)?.iter().copied().rfind(is_candidate)
    });

    let answered = entries.iter().filter(|entry| entry.calls().any(|call| !call.result.is_stand_in));
    answered.chain(started).map(|entry| &entry.run_id)
}
