//! Rules for pointers to other frameworks' checkpoints.

use turnlog_proto::v1::ContinuationKind;
use turnlog_proto::v1::event::Body;

use crate::state::Scope;
use crate::{Fault, Reason};

pub(super) fn check(scope: &Scope, body: &Body) -> Result<(), Fault> {
    let fault = |reason: Reason, id: &str, problem: &str| {
        Err(reason.because(format!("continuation {id:?} {problem}")))
    };

    match body {
        Body::ContinuationCreated(created) if scope.continuations.contains_key(&created.continuation_id) => {
            fault(Reason::ContinuationAlreadyCreated, &created.continuation_id, "has already been created")
        }
        Body::ContinuationResumed(resumed) => {
            let (id, stated_kind) = (&resumed.continuation_id, resumed.kind());

            match scope.continuations.get(id) {
                None => fault(Reason::ContinuationNotCreated, id, "has not been created in this run"),
                Some(&kind) if stated_kind != ContinuationKind::Unspecified && stated_kind != kind => {
                    let problem = format!("is {}, not {}", kind.as_str_name(), stated_kind.as_str_name());
                    fault(Reason::IncompatibleContinuationKind, id, &problem)
                }
                Some(_) => Ok(()),
            }
        }
        _ => Ok(()),
    }
}
