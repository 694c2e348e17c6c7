//! Whether a well-formed, new event may follow the events before it. The first rule that fails wins.

mod capacity;
mod continuation;
mod interaction;
mod item;
mod run;
mod scope;
mod session;

use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;

use crate::{Fault, Reason, SessionState};

pub(crate) use item::{check_snapshot, reconciliation};
pub(crate) use run::{already_terminal, not_started};

/// Why an event may not be stored.
pub(crate) enum Objection {
    /// It has no open run to harm, or is only too much. Nothing is stored.
    Refusal(Fault),
    /// It contradicts its run, whose producer can then no longer be trusted with it.
    Violation(Fault),
}

impl From<Objection> for Fault {
    fn from((Objection::Refusal(fault) | Objection::Violation(fault)): Objection) -> Fault {
        fault
    }
}

pub(crate) fn check(state: &SessionState, event: &Event) -> Result<(), Objection> {
    let Some(body) = &event.body else {
        return Err(Objection::Refusal(Reason::InvalidEvent.because("the event has no body")));
    };
    session::check(state, &event.run_id, body).map_err(Objection::Refusal)?;
    if body.is_of_session() {
        return Ok(());
    }

    match state.run(&event.run_id) {
        Some(run) if run.summary.status().is_terminal() => {
            return Err(Objection::Refusal(already_terminal(run)));
        }
        Some(run) => check_in_run(run, &event.scope_id, body).map_err(Objection::Violation)?,
        // There is no run yet that a start from a sub-agent could fail.
        None if matches!(body, Body::RunStarted(_)) => {
            run::check_speaker(&event.scope_id, body).map_err(Objection::Refusal)?;
        }
        None => return Err(Objection::Refusal(not_started(&event.run_id))),
    }

    capacity::check(state, event, body).map_err(Objection::Refusal)
}

fn check_in_run(run: &crate::RunState, scope_id: &str, body: &Body) -> Result<(), Fault> {
    run::check_transition(run, scope_id, body)?;
    run::check_speaker(scope_id, body)?;
    let Some(scope) = scope::check(run, scope_id, body)? else { return Ok(()) };

    item::check(scope, body)?;
    run::check_completion(run, body)?;
    interaction::check(scope, body)?;
    continuation::check(scope, body)
}
