//! Rules for how a run starts, stops and ends.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{OutputRef, RunStatus};

use crate::state::ItemContent;
use crate::{Fault, Reason, RunState};

pub(crate) fn not_started(run_id: &str) -> Fault {
    Reason::RunNotStarted.because(format!("run {run_id:?} has not been started"))
}

pub(crate) fn already_terminal(run: &RunState) -> Fault {
    let ending = match run.summary.status() {
        RunStatus::Failed => "failed",
        RunStatus::Canceled => "was canceled",
        _ => "completed",
    };
    Reason::RunAlreadyTerminal
        .because(format!("run {:?} {ending} at seq {}", run.summary.run_id, run.summary.last_seq))
}

/// A sub-agent's event is no transition of the run at all, so it is left to [`check_speaker`].
pub(super) fn check_transition(run: &RunState, scope_id: &str, body: &Body) -> Result<(), Fault> {
    let done = match body {
        _ if !scope_id.is_empty() => return Ok(()),
        Body::RunStarted(_) => "started",
        Body::RunInterrupted(_) if !run.is_running() => "interrupted",
        _ => return Ok(()),
    };
    Err(Reason::InvalidRunTransition.because(format!("run {:?} is already {done}", run.summary.run_id)))
}

pub(super) fn check_speaker(scope_id: &str, body: &Body) -> Result<(), Fault> {
    let speaks_for_run = matches!(
        body,
        Body::RunStarted(_)
            | Body::RunInterrupted(_)
            | Body::RunCompleted(_)
            | Body::RunFailed(_)
            | Body::RunCanceled(_)
    );
    if speaks_for_run && !scope_id.is_empty() {
        let message =
            format!("scope {scope_id:?} is a sub-agent's, and only the root scope starts or stops a run");
        return Err(Reason::ChildRunLifecycle.because(message));
    }
    Ok(())
}

pub(super) fn check_completion(run: &RunState, body: &Body) -> Result<(), Fault> {
    let Body::RunCompleted(completed) = body else { return Ok(()) };

    if let Some((scope_id, item_id)) = run.open_items().next() {
        let place = if scope_id.is_empty() { String::new() } else { format!(" of scope {scope_id:?}") };
        return Err(
            Reason::RunCompletedWithOpenItems.because(format!("item {item_id:?}{place} is still open"))
        );
    }
    completed.output_refs.iter().try_for_each(|output| check_output_ref(run, output))
}

fn check_output_ref(run: &RunState, output: &OutputRef) -> Result<(), Fault> {
    let problem = match run.item(&output.scope_id, &output.item_id).map(|item| &item.content) {
        Some(ItemContent::Completed(part_ids))
            if output.part_id.is_empty() || part_ids.contains(&output.part_id) =>
        {
            return Ok(());
        }
        Some(ItemContent::Completed(_)) => format!("has no part {:?}", output.part_id),
        Some(_) => "did not complete".to_owned(),
        None => "was never started".to_owned(),
    };
    Err(Reason::InvalidOutputRef.because(format!("the output item {:?} {problem}", output.item_id)))
}
