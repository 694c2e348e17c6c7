//! The guard before every method and route: who is calling, whether the [`policy`] lets them, and the audit log.
//!
//! Auth is always on. A key or a token alone decides its tenant, and only the operator may name one.

mod audit;
mod caller;
mod credential;
mod keys;
mod lapse;
pub mod policy;
mod session_access;
pub mod token;

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use sha2::{Digest, Sha256};
use tokio::time::Instant;
use tracing::{Span, field};
use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::TokenRight;
use turnlog_store::{KeyRef, Store};

use self::caller::Actor;
pub use self::caller::Caller;
use self::keys::Keys;
use self::lapse::Lapse;
use self::policy::Line;
pub use self::session_access::StreamAccess;
use crate::server::{is_grpc, refuse, refuse_by, wrong_method};

/// What the guard knows.
pub(crate) struct Door {
    store: Store,
    keys: Keys,
    /// Keys are compared by hash, so that the time a comparison takes tells nothing of them.
    operator_sha256: Option<[u8; 32]>,
}

/// A caller who is known. Only the operator's calls cannot lapse.
type Identity = (Caller, Option<Lapse>);

pub(crate) async fn guard(
    State(door): State<Arc<Door>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Response {
    // All that is served has a line, so a request with none has the right path and the wrong verb.
    let Some(line) = policy::find(request.method(), route.as_str()) else {
        return wrong_method(request).await.into_response();
    };
    let (mut head, body) = request.into_parts();
    let ((caller, lapse), entry) = match door.admit(line, &mut head).await {
        Ok(admitted) => admitted,
        Err(fault) => return refuse(&head.headers, fault.into()),
    };

    let verdict = caller.check(line);
    let by_grpc = is_grpc(&head.headers);
    head.extensions.insert(caller.clone());
    let response = match (verdict, lapse) {
        (Err(fault), _) => refuse(&head.headers, fault.into()),
        (Ok(()), Some(lapse)) => lapse.run(Request::from_parts(head, body), next).await,
        (Ok(()), None) => next.run(Request::from_parts(head, body)).await,
    };

    // Every token's read is checked again here, so that no handler can forget to.
    if let Some(admission) = caller.admission().filter(|_| line.right == Some(TokenRight::Read))
        && let Err(fault) = admission.confirm(&door.store).await
    {
        return refuse_by(by_grpc, fault.into());
    }

    match entry {
        Some(entry) => entry.close(response).await,
        None => response,
    }
}

impl Door {
    pub fn new(store: Store, admin_key: Option<&str>) -> Arc<Door> {
        let operator_sha256 = admin_key.map(|key| Sha256::digest(key).into());
        Arc::new(Door { keys: Keys::new(store.clone()), store, operator_sha256 })
    }

    /// Ends the open calls of keys that have stopped working, for as long as it runs.
    pub async fn sweep(self: Arc<Door>) {
        self.keys.sweep_for_ever().await;
    }

    async fn admit(&self, line: &Line, head: &mut Parts) -> Result<(Identity, Option<audit::Entry>), Fault> {
        let (mut caller, lapse) = self.identify(line, head).await?;
        if let Some(tenant) = caller.tenant {
            Span::current().record("tenant", field::display(tenant));
        }

        let entry = match caller.is_audited(line) {
            true => Some(audit::Entry::open(&self.store, &mut caller, line.name).await?),
            false => None,
        };
        Ok(((caller, lapse), entry))
    }

    async fn identify(&self, line: &Line, head: &mut Parts) -> Result<Identity, Fault> {
        let in_query = credential::take_query_token(&mut head.uri, line)?;
        let secret = credential::bearer(&head.headers).or(in_query.as_deref()).ok_or_else(|| {
            Reason::InvalidKey.because("the call has no key; send `authorization: Bearer KEY`")
        })?;
        let named_tenant = credential::named_tenant(&head.headers)?;

        if self.operator_sha256 == Some(Sha256::digest(secret).into()) {
            return self.operator(named_tenant).await;
        }
        let identity = match secret.starts_with(token::PREFIX) {
            true => self.token_holder(secret).await?,
            false => self.key_holder(secret).await?,
        };
        match named_tenant {
            Some(_) => Err(Reason::WrongKey.because("only the operator's key may name a tenant to act in")),
            None => Ok(identity),
        }
    }

    async fn operator(&self, named_tenant: Option<String>) -> Result<Identity, Fault> {
        let Some(name) = named_tenant else { return Ok((Caller::new(Actor::Operator, None), None)) };

        let tenant = self.store.require_tenant(&name).await?;
        Ok((Caller::new(Actor::Operator, Some(tenant)), None))
    }

    async fn key_holder(&self, api_key: &str) -> Result<Identity, Fault> {
        let unknown = || Reason::InvalidKey.because("the key is not known");
        let key = KeyRef::of(api_key).ok_or_else(unknown)?;
        let standing = self.keys.standing(&key).await?.filter(|it| it.is_of(api_key)).ok_or_else(unknown)?;
        standing.check()?;

        let lapse = Lapse { key_ending: self.keys.ending(&key), token_expiry: None };
        let actor = Actor::Key { key_id: key.key_id, scope: standing.scope() };
        Ok((Caller::new(actor, Some(key.tenant)), Some(lapse)))
    }

    async fn token_holder(&self, token: &str) -> Result<Identity, Fault> {
        let token = token::Unverified::parse(token).ok_or_else(token::unknown)?;
        let key = token.key.clone();
        let standing = self.keys.standing(&key).await?.ok_or_else(token::unknown)?;
        let (grant, time_left) = token.verify(&standing.token_public_key)?;
        standing.check()?;

        let lapse =
            Lapse { key_ending: self.keys.ending(&key), token_expiry: Some(Instant::now() + time_left) };
        let actor =
            Actor::Token { key_scope: standing.scope(), grant: Arc::new(grant), admission: Arc::default() };
        Ok((Caller::new(actor, Some(key.tenant)), Some(lapse)))
    }
}
