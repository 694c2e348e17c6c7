//! Rules for the session itself and its queue.

use turnlog_proto::v1::SessionUpdated;
use turnlog_proto::v1::event::Body;

use crate::state::{former_end_user, label_hashes};
use crate::{Fault, Reason, SessionState, limits};

pub(super) fn check(state: &SessionState, run_id: &str, body: &Body) -> Result<(), Fault> {
    if state.header.ended && !is_about_conversation(body) {
        return Err(Reason::SessionEnded.because("the session has ended, and takes no more events"));
    }

    let queue = &state.header.queue;
    let is_queued = |input_id: &str| queue.iter().any(|input| input.input_id == input_id);

    match body {
        Body::InputQueued(input) if is_queued(&input.input_id) => {
            Err(Reason::InputAlreadyQueued.because(format!("input {:?} is already waiting", input.input_id)))
        }
        Body::InputQueued(_) => limits::QUEUED_INPUTS.check("the number of waiting inputs", queue.len() + 1),
        Body::InputWithdrawn(input) if !is_queued(&input.input_id) => {
            Err(Reason::InputNotQueued.because(format!("input {:?} is not waiting", input.input_id)))
        }
        Body::RunStarted(started)
            if queue.iter().any(|input| input.run_id == run_id && input.input_id != started.input_id) =>
        {
            Err(Reason::AlreadyExists
                .because(format!("the id {run_id:?} is kept for a waiting message's run")))
        }
        Body::SessionUpdated(update) => {
            let (header, former) = (&state.header, "the number of the session's former end users");
            limits::LABELS.check("the number of labels", label_hashes(header, update).len())?;
            let is_handed_on = former_end_user(header, update).is_some();
            limits::FORMER_END_USERS.check(former, header.former_end_users.len() + usize::from(is_handed_on))
        }
        // Its worker would go on from a history that lacks its own question.
        Body::Rewound(_)
            if state.runs.values().any(|run| run.is_running() && run.control.dispatch.is_some()) =>
        {
            Err(Reason::SessionBusy.because("an agent is answering; wait, or cancel its run"))
        }
        _ => Ok(()),
    }
}

/// What an ended session still takes: what people say of it afterwards.
fn is_about_conversation(body: &Body) -> bool {
    match body {
        Body::SessionUpdated(SessionUpdated { end_user: None, agent: None, forked_from: None, .. }) => true,
        body => matches!(body, Body::FeedbackGiven(_)),
    }
}
