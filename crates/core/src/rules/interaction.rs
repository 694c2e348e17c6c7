//! Rules for approvals, questions and clients' tools.

use turnlog_proto::v1::InteractionKind;
use turnlog_proto::v1::event::Body;

use crate::state::{Interaction, Scope};
use crate::{Fault, Reason};

pub(super) fn check(scope: &Scope, body: &Body) -> Result<(), Fault> {
    match body {
        Body::InteractionRequested(request) if scope.interactions.contains_key(&request.interaction_id) => {
            Err(fault(
                Reason::InteractionAlreadyRequested,
                &request.interaction_id,
                "has already been requested",
            ))
        }
        Body::InteractionResolved(resolution) => {
            pending(scope, &resolution.interaction_id, resolution.kind()).map(drop)
        }
        Body::ToolStarting(claim) if !claim.interaction_id.is_empty() => {
            if pending(scope, &claim.interaction_id, InteractionKind::ClientTool)?.claimed {
                let problem = "has been claimed by another client, which may have run it";
                return Err(fault(Reason::CallAlreadyClaimed, &claim.interaction_id, problem));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn pending<'a>(scope: &'a Scope, id: &str, stated_kind: InteractionKind) -> Result<&'a Interaction, Fault> {
    match scope.interactions.get(id) {
        None => Err(fault(Reason::InteractionNotRequested, id, "has not been requested")),
        Some(known) if known.resolved => {
            Err(fault(Reason::InteractionAlreadyResolved, id, "has already been resolved"))
        }
        Some(known) if stated_kind != InteractionKind::Unspecified && stated_kind != known.kind => {
            let problem = format!("is {}, not {}", known.kind.as_str_name(), stated_kind.as_str_name());
            Err(fault(Reason::IncompatibleInteractionKind, id, &problem))
        }
        Some(known) => Ok(known),
    }
}

fn fault(reason: Reason, id: &str, problem: &str) -> Fault {
    reason.because(format!("interaction {id:?} {problem}"))
}
