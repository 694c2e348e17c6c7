//! Who is calling, as a handler sees it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use tracing::Span;
use turnlog_core::{Fault, Reason, SessionKey, TenantId};
use turnlog_proto::v1::{self, ActorKind, KeyScope, TokenGrant, TokenRight};
use turnlog_quotas::Work;
use turnlog_store::{Store, StoredSession};

use crate::audit::Subject;
use crate::policy::RouteRule;
use crate::session_access::{self, Admission, StreamAccess};

/// Whose call this is. Every request that reaches a handler has one among its extensions, and has passed the policy.
#[derive(Clone, Debug)]
pub struct Caller {
    /// What the call's memory is reserved under.
    pub work: Work,
    pub(crate) actor: Actor,
    pub(crate) tenant: Option<TenantId>,
    /// Set if the call is audited.
    pub(crate) subject: Option<Arc<Subject>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Actor {
    Operator,
    Key {
        key_id: String,
        scope: KeyScope,
    },
    /// Staff who have signed in at the tenant's identity provider.
    Person {
        subject: String,
        name: String,
        scope: KeyScope,
    },
    /// A browser token, or an end user who has signed in.
    Token {
        key_scope: KeyScope,
        grant: Arc<TokenGrant>,
        admission: Arc<OnceLock<Admission>>,
    },
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Actor::Operator => formatter.write_str("operator"),
            Actor::Key { key_id, .. } => write!(formatter, "key {key_id}"),
            Actor::Person { name, .. } => write!(formatter, "person {name}"),
            Actor::Token { .. } => formatter.write_str("token"),
        }
    }
}

impl Caller {
    /// The caller of a gRPC method.
    pub fn of<T>(request: &tonic::Request<T>) -> Result<Caller, Fault> {
        Caller::among(request.extensions())
    }

    /// The caller of a request with these extensions.
    pub fn among(extensions: &http::Extensions) -> Result<Caller, Fault> {
        extensions.get().cloned().ok_or_else(|| Reason::Internal.because("the call was not authenticated"))
    }

    /// The tenant that the call acts in. Only the operator can be outside any.
    pub fn tenant(&self) -> Result<TenantId, Fault> {
        self.tenant.ok_or_else(|| {
            Reason::WrongKey.because("this needs a tenant's key, or the operator's with --tenant")
        })
    }

    /// What the caller is held to, if it is a browser token.
    pub fn grant(&self) -> Option<&TokenGrant> {
        match &self.actor {
            Actor::Token { grant, .. } => Some(grant),
            Actor::Operator | Actor::Key { .. } | Actor::Person { .. } => None,
        }
    }

    /// How much the caller may do, unless it is a browser token.
    pub fn scope(&self) -> Option<KeyScope> {
        match self.actor {
            Actor::Operator => Some(KeyScope::Admin),
            Actor::Key { scope, .. } | Actor::Person { scope, .. } => Some(scope),
            Actor::Token { .. } => None,
        }
    }

    /// The caller as a session's log names them. Only a key's holder can say which `person` they act for.
    pub fn as_actor(&self, person: &str) -> v1::Actor {
        let (kind, id, person) = match &self.actor {
            Actor::Operator => (ActorKind::Operator, "", person),
            Actor::Key { key_id, .. } => (ActorKind::Key, key_id.as_str(), person),
            Actor::Person { subject, name, .. } => (ActorKind::Person, subject.as_str(), name.as_str()),
            Actor::Token { grant, .. } => (ActorKind::Token, grant.end_user.as_str(), ""),
        };
        v1::Actor { kind: kind.into(), id: id.to_owned(), person: person.to_owned() }
    }

    /// The caller's session with this id, which is also noted on the call's span and in its audit entry.
    ///
    /// It refuses a browser token, so a handler serves none until it asks for [`Caller::reach`] instead.
    pub fn session(&self, session_id: &str) -> Result<SessionKey, Fault> {
        match self.grant() {
            Some(_) => Err(needs_key()),
            None => SessionKey::new(self.tenant()?, session_id).inspect(|key| self.note_session(key)),
        }
    }

    /// Like [`Caller::session`], for a handler that serves browser tokens. To one, a session that it does not
    /// open looks like one that does not exist. So does one that has yet to be created, since anybody may do that.
    pub async fn reach(&self, store: &Store, session_id: &str) -> Result<SessionKey, Fault> {
        let (key, is_missing) = self.look_up(store, session_id).await?;
        if is_missing { Err(key.not_found()) } else { Ok(key) }
    }

    /// Like [`Caller::reach`], for a stream, which may wait for its session. Each event must then be checked.
    pub(crate) async fn reach_ahead(&self, store: &Store, session_id: &str) -> Result<SessionKey, Fault> {
        Ok(self.look_up(store, session_id).await?.0)
    }

    /// Like [`Caller::reach`], for a handler that has already read what is stored under the caller's `key`, if anything.
    pub async fn reach_stored(
        &self,
        store: &Store,
        key: &SessionKey,
        stored: Option<&StoredSession>,
    ) -> Result<(), Fault> {
        self.note_session(key);
        let Actor::Token { grant, admission, .. } = &self.actor else { return Ok(()) };

        session_access::check(store, grant, key, stored).await?;
        admission.get_or_init(|| Admission {
            grant: grant.clone(),
            key: key.clone(),
            existed: stored.is_some(),
        });
        Ok(())
    }

    /// The check that each event of the session must pass before it is streamed to the caller.
    pub(crate) fn stream_access(&self, store: &Store, key: &SessionKey) -> StreamAccess {
        let grant = if let Actor::Token { grant, .. } = &self.actor { Some(grant.clone()) } else { None };
        StreamAccess::new(store.clone(), grant, key.clone())
    }

    /// The session that the handler has let a token into, if it has.
    pub(crate) fn admission(&self) -> Option<&Admission> {
        if let Actor::Token { admission, .. } = &self.actor { admission.get() } else { None }
    }

    /// Refuses a browser token that lacks a right which this call needs beyond that of its rule.
    pub fn require_right(&self, needed: TokenRight) -> Result<(), Fault> {
        if self.grant().is_none_or(|grant| grant.rights().any(|right| right == needed)) {
            return Ok(());
        }
        let needed = last_word(needed.as_str_name());
        Err(Reason::InsufficientRights.because(format!("this needs a token with the right to {needed}")))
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

    /// Browsers are left out, since anyone could otherwise fill the log with refusals.
    pub(crate) fn is_audited(&self, rule: &RouteRule) -> bool {
        match self.actor {
            Actor::Operator => rule.is_audited || self.tenant.is_some(),
            Actor::Key { .. } | Actor::Person { .. } => rule.is_audited,
            Actor::Token { .. } => false,
        }
    }

    pub(crate) fn check(&self, rule: &RouteRule) -> Result<(), Fault> {
        match (&self.actor, rule.scope) {
            (Actor::Operator, None) if self.tenant.is_some() => {
                Err(Reason::InvalidRequest.because("this is not done inside a tenant; leave --tenant out"))
            }
            (Actor::Operator, _) if rule.is_for_operator => Ok(()),
            (Actor::Operator, _) => self.tenant().map(drop),
            (_, None) => Err(Reason::WrongKey.because("this needs the operator's key, TURNLOG_ADMIN_KEY")),
            (Actor::Key { .. } | Actor::Person { .. }, Some(needed)) => self.require_scope(needed),
            (Actor::Token { .. }, Some(needed)) => {
                self.require_right(rule.right.ok_or_else(needs_key)?)?;
                self.require_scope(needed)
            }
        }
    }

    pub(crate) fn require_scope(&self, needed: KeyScope) -> Result<(), Fault> {
        match self.actor {
            Actor::Key { scope, .. } | Actor::Token { key_scope: scope, .. } if scope < needed => {
                let [needed, scope] = [needed, scope].map(|scope| last_word(scope.as_str_name()));
                Err(Reason::InsufficientScope
                    .because(format!("this needs a key with the scope {needed}, and this one has {scope}")))
            }
            Actor::Person { scope, .. } if scope < needed => {
                let [needed, scope] = [needed, scope].map(|scope| last_word(scope.as_str_name()));
                Err(Reason::InsufficientScope
                    .because(format!("this needs the scope {needed}, and you have {scope}")))
            }
            _ => Ok(()),
        }
    }

    /// Also tells whether a token's session has yet to be created. A key's is not looked up.
    async fn look_up(&self, store: &Store, session_id: &str) -> Result<(SessionKey, bool), Fault> {
        let key = SessionKey::new(self.tenant()?, session_id)?;
        let is_token = self.grant().is_some();
        let stored = if is_token { store.session(&key).await? } else { None };

        self.reach_stored(store, &key, stored.as_ref()).await?;
        Ok((key, is_token && stored.is_none()))
    }

    fn note_session(&self, key: &SessionKey) {
        Span::current().record("session", key.id());
        self.audit_target(key.id());
    }
}

fn needs_key() -> Fault {
    Reason::InsufficientRights.because("this needs a key; no browser token may do it")
}

/// `KEY_SCOPE_READ` as people say it.
fn last_word(enum_name: &str) -> String {
    enum_name.rsplit('_').next().unwrap_or_default().to_lowercase()
}
