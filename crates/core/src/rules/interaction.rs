//! Rules for approvals, questions and clients' tools.

use turnlog_proto::v1::InteractionKind;
use turnlog_proto::v1::event::Body;

use crate::state::Scope;
use crate::{Fault, Reason};

pub(super) fn check(scope: &Scope, body: &Body) -> Result<(), Fault> {
    let fault = |reason: Reason, id: &str, problem: &str| {
        Err(reason.because(format!("interaction {id:?} {problem}")))
    };

    match body {
        Body::InteractionRequested(request) if scope.interactions.contains_key(&request.interaction_id) => {
            fault(Reason::InteractionAlreadyRequested, &request.interaction_id, "has already been requested")
        }
        Body::InteractionResolved(resolution) => {
            let (id, stated_kind) = (&resolution.interaction_id, resolution.kind());

            match scope.interactions.get(id) {
                None => fault(Reason::InteractionNotRequested, id, "has not been requested"),
                Some(known) if known.resolved => {
                    fault(Reason::InteractionAlreadyResolved, id, "has already been resolved")
                }
                Some(known) if stated_kind != InteractionKind::Unspecified && stated_kind != known.kind => {
                    let problem =
                        format!("is {}, not {}", known.kind.as_str_name(), stated_kind.as_str_name());
                    fault(Reason::IncompatibleInteractionKind, id, &problem)
                }
                Some(_) => Ok(()),
            }
        }
        _ => Ok(()),
    }
}
