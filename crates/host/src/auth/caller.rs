//! Who is calling, as a handler sees it.

use std::fmt;
use std::sync::Arc;

use tracing::Span;
use turnlog_core::{Fault, Reason, SessionKey, TenantId};

use super::audit::Subject;
use super::policy::{Line, Scope};

/// Whose call this is. Every request that reaches a handler has one among its extensions, and has passed the policy.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(super) actor: Actor,
    pub(super) tenant: Option<TenantId>,
    /// Set if the call is audited.
    pub(super) subject: Option<Arc<Subject>>,
}

#[derive(Clone, Debug)]
pub(super) enum Actor {
    Operator,
    Key { scope: Scope },
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Actor::Operator => formatter.write_str("operator"),
            Actor::Key { .. } => formatter.write_str("key"),
        }
    }
}

impl Caller {
    pub(super) fn new(actor: Actor, tenant: Option<TenantId>) -> Caller {
        Caller { actor, tenant, subject: None }
    }

    /// The caller of a gRPC method.
    pub fn of<T>(request: &tonic::Request<T>) -> Result<Caller, Fault> {
        Caller::among(request.extensions())
    }

    /// The caller of a request with these extensions.
    pub fn among(extensions: &http::Extensions) -> Result<Caller, Fault> {
        extensions.get().cloned().ok_or_else(|| Reason::Internal.because("the call was not authenticated"))
    }

    /// The tenant that the call acts in.
    pub fn tenant(&self) -> Result<TenantId, Fault> {
        self.tenant.ok_or_else(|| Reason::WrongKey.because("this needs a tenant's key, not the operator's"))
    }

    /// The caller's session with this id, which is also noted on the call's span and in its audit entry.
    pub fn session(&self, session_id: &str) -> Result<SessionKey, Fault> {
        let key = SessionKey::new(self.tenant()?, session_id)?;
        Span::current().record("session", session_id);
        self.audit_target(session_id);
        Ok(key)
    }

    /// Names what the call acts on, if it is audited. The first name counts.
    pub fn audit_target(&self, target: &str) {
        if let Some(subject) = &self.subject {
            subject.target.get_or_init(|| target.to_owned());
        }
    }

    /// Puts the operator's act in the audit log of the tenant that it concerns.
    pub fn audit_tenant(&self, tenant: TenantId) {
        if let Some(subject) = &self.subject {
            subject.tenant.get_or_init(|| tenant);
        }
    }

    pub(super) fn check(&self, line: &Line) -> Result<(), Fault> {
        match (&self.actor, line.scope) {
            (Actor::Operator, _) if line.is_for_operator => Ok(()),
            (Actor::Operator, _) => self.tenant().map(drop),
            (Actor::Key { .. }, None) => {
                Err(Reason::WrongKey.because("this needs the operator's key, TURNLOG_ADMIN_KEY"))
            }
            (Actor::Key { scope }, Some(needed)) if *scope < needed => {
                Err(Reason::WrongKey.because(format!("this needs a key with the scope {needed:?}")))
            }
            (Actor::Key { .. }, Some(_)) => Ok(()),
        }
    }
}
