//! The events that end a run, or an attempt within it.

use turnlog_model::QUESTIONS_WITHHELD;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Error, ErrorNoted, ItemFailed, ItemSnapshotReplaced, OutputRef, Rewound, RunCompleted, RunFailed,
    TaskStatus,
};

use crate::turn::{Call, Response, Stop, Turn};

pub(super) fn answered(answer: &Response, output: String) -> Vec<Body> {
    let output_ref = |item_id: &String| OutputRef { item_id: item_id.clone(), ..OutputRef::default() };
    let (status, reason) = match answer {
        Response { stop: Some(Stop { reason, is_refusal: true, .. }), .. } => {
            (TaskStatus::Failed, reason.as_str())
        }
        Response { stop: Some(Stop { reason, .. }), .. } => (TaskStatus::Unspecified, reason.as_str()),
        Response { is_truncated: true, .. } => {
            (TaskStatus::Unspecified, "the answer was cut off by the model's output limit")
        }
        Response { item_ids, .. } if item_ids.is_empty() => {
            (TaskStatus::Unspecified, "the model gave an empty answer")
        }
        _ => (TaskStatus::Unspecified, ""),
    };

    let output_refs = answer.item_ids.iter().map(output_ref).collect();
    vec![Body::RunCompleted(RunCompleted {
        output_refs,
        task_status: status.into(),
        reason: reason.to_owned(),
        limit_reached: false,
        budget_reached: false,
        output,
    })]
}

/// Ends a run whose answer is calls for its client to carry out.
pub(super) fn handed_over(calls: &[&Call]) -> Vec<Body> {
    let output_ref = |call: &&Call| OutputRef { item_id: call.item_id.clone(), ..OutputRef::default() };
    vec![Body::RunCompleted(RunCompleted {
        output_refs: calls.iter().map(output_ref).collect(),
        ..RunCompleted::default()
    })]
}

pub(super) fn compacted(turn: &Turn) -> Vec<Body> {
    let reason = if turn.compacted_seq == 0 { "there is nothing to compact" } else { "" };
    vec![Body::RunCompleted(RunCompleted { reason: reason.to_owned(), ..RunCompleted::default() })]
}

pub(super) fn blocked(turn: &Turn, reason: String) -> Vec<Body> {
    stopped(turn, reason, false)
}

pub fn over_budget(turn: &Turn, reason: String) -> Vec<Body> {
    stopped(turn, reason, true)
}

fn stopped(turn: &Turn, reason: String, budget_reached: bool) -> Vec<Body> {
    let error = Error { code: "run_blocked".to_owned(), message: reason.clone(), ..Error::default() };
    let completed = RunCompleted {
        task_status: TaskStatus::Blocked.into(),
        reason,
        limit_reached: true,
        budget_reached,
        ..RunCompleted::default()
    };
    failed_items(turn, &error).chain([Body::RunCompleted(completed)]).collect()
}

/// Fails the run. What the model had said stays.
pub fn failed(turn: &Turn, error: Error) -> Vec<Body> {
    let ending = RunFailed { error: Some(error.clone()), offending_event: None };
    failed_items(turn, &error).chain([Body::RunFailed(ending.into())]).collect()
}

/// Ends a run whose turn the provider will never take again.
pub(super) fn barred(turn: &Turn, stop: &Stop) -> Vec<Body> {
    let error = Error { code: Stop::REFUSED.to_owned(), message: stop.reason.clone(), ..Error::default() };
    let completed = RunCompleted {
        task_status: TaskStatus::Failed.into(),
        reason: stop.reason.clone(),
        ..Default::default()
    };
    failed_items(turn, &error)
        .chain([Body::RunCompleted(completed), taken_back(turn, error.clone())])
        .collect()
}

/// Takes back a run. It must follow the run's ending in one append, or the next message could start before it.
pub fn taken_back(turn: &Turn, error: Error) -> Body {
    Body::Rewound(Rewound { run_id: turn.scope.run_id.clone(), error: Some(error), ..Rewound::default() })
}

/// Empties and fails the items of a response that will be asked for again, so that nobody reads it twice.
pub(super) fn withdrawn_attempt(turn: &Turn) -> Vec<Body> {
    let message = "the response broke off, and is asked for again".to_owned();
    let error = Error { code: "response_retried".to_owned(), message, ..Error::default() };

    let emptied = turn.open_item_ids().map(|item_id| {
        Body::ItemSnapshotReplaced(ItemSnapshotReplaced { item_id: item_id.clone(), ..Default::default() })
    });
    emptied.chain(failed_items(turn, &error)).collect()
}

pub(super) fn withheld_questions() -> Vec<Body> {
    let message =
        "the model's server keeps failing, so it is asked without the earlier messages that got no answer";
    let error =
        Error { code: QUESTIONS_WITHHELD.to_owned(), message: message.to_owned(), ..Error::default() };
    vec![Body::ErrorNoted(ErrorNoted { error: Some(error) })]
}

fn failed_items(turn: &Turn, error: &Error) -> impl Iterator<Item = Body> {
    turn.open_item_ids().map(|item_id| {
        Body::ItemFailed(ItemFailed {
            item_id: item_id.clone(),
            error: Some(error.clone()),
            ..Default::default()
        })
    })
}
