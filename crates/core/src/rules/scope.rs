//! Rules for sub-agents' scopes.

use turnlog_proto::v1::event::Body;

use crate::state::Scope;
use crate::{Fault, Reason, RunState, scopes};

/// Gives the scope that the event is in, or `None` for an event that starts one.
pub(super) fn check<'a>(run: &'a RunState, scope_id: &str, body: &Body) -> Result<Option<&'a Scope>, Fault> {
    let problem = match (scopes::find(&run.scopes, scope_id), body) {
        (_, Body::ScopeStarted(_) | Body::ScopeEnded(_)) if scope_id.is_empty() => {
            "is the root, which starts and ends with its run".to_owned()
        }
        (Some(_), Body::ScopeStarted(_)) => "has already been started".to_owned(),
        (None, Body::ScopeStarted(started)) if run.scopes.contains_key(&started.parent_scope_id) => {
            return Ok(None);
        }
        (None, Body::ScopeStarted(started)) => {
            format!("has the unknown parent {:?}", started.parent_scope_id)
        }
        (None, _) => "has not been started".to_owned(),
        (Some(scope), _) if scope.ended && !fails_open_item(scope, body) => "has ended".to_owned(),
        (Some(scope), _) => return Ok(Some(scope)),
    };
    Err(Reason::InvalidExecutionScope.because(format!("scope {scope_id:?} {problem}")))
}

/// An item that its scope left open can still be failed, or recovery could never close it.
fn fails_open_item(scope: &Scope, body: &Body) -> bool {
    let Body::ItemFailed(failed) = body else { return false };
    scope.items.get(&failed.item_id).is_some_and(|item| item.open_parts().is_some())
}
