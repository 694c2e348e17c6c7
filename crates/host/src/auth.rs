//! Who is calling. Auth is always on, and the key alone decides the tenant.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use hashlink::LruCache;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use sha2::{Digest, Sha256};
use tracing::{Span, field};
use turnlog_core::{Fault, Reason, SessionKey, TenantId};
use turnlog_store::Store;

use crate::server::refuse;

/// How long a key is trusted without asking the database again.
const TRUST_PERIOD: Duration = Duration::from_secs(2);
const TRUSTED_KEYS: usize = 10_000;

/// Keys are compared by hash, so that the time a comparison takes tells nothing of them.
type KeyHash = [u8; 32];

/// Whose key a request carried. Every request that reaches a handler has one among its extensions.
#[derive(Clone, Copy, Debug)]
pub enum Caller {
    /// A tenant.
    Tenant(TenantId),
    /// The operator, who belongs to no tenant.
    Operator,
}

impl Caller {
    /// The caller of a gRPC method.
    pub fn of<T>(request: &tonic::Request<T>) -> Result<Caller, Fault> {
        Caller::among(request.extensions())
    }

    /// The caller of a request with these extensions.
    pub fn among(extensions: &http::Extensions) -> Result<Caller, Fault> {
        extensions.get().copied().ok_or_else(|| Reason::Internal.because("the call was not authenticated"))
    }

    /// The tenant that the call acts in.
    pub fn tenant(self) -> Result<TenantId, Fault> {
        match self {
            Caller::Tenant(tenant) => Ok(tenant),
            Caller::Operator => {
                Err(Reason::WrongKey.because("this needs a tenant's key, not the operator's"))
            }
        }
    }

    /// The caller's session with this id, which is also noted on the call's span.
    pub fn session(self, session_id: &str) -> Result<SessionKey, Fault> {
        let key = SessionKey::new(self.tenant()?, session_id)?;
        Span::current().record("session", session_id);
        Ok(key)
    }

    /// Refuses anyone but the operator.
    pub fn require_operator(self) -> Result<(), Fault> {
        match self {
            Caller::Operator => Ok(()),
            Caller::Tenant(_) => {
                Err(Reason::WrongKey.because("this needs the operator's key, TURNLOG_ADMIN_KEY"))
            }
        }
    }
}

pub(crate) struct Keys {
    store: Store,
    operator: Option<KeyHash>,
    trusted: Mutex<LruCache<KeyHash, (TenantId, Instant)>>,
}

impl Keys {
    pub fn new(store: Store, admin_key: Option<&str>) -> Arc<Keys> {
        Arc::new(Keys {
            store,
            operator: admin_key.map(hash),
            trusted: Mutex::new(LruCache::new(TRUSTED_KEYS)),
        })
    }

    async fn identify(&self, headers: &HeaderMap) -> Result<Caller, Fault> {
        let key = bearer_key(headers).ok_or_else(|| {
            Reason::InvalidKey.because("the call has no key; send `authorization: Bearer KEY`")
        })?;
        let key_hash = hash(key);
        if self.operator == Some(key_hash) {
            return Ok(Caller::Operator);
        }

        let trusted = || self.trusted.lock().unwrap_or_else(PoisonError::into_inner);
        let known = trusted().get(&key_hash).copied().filter(|(_, since)| since.elapsed() < TRUST_PERIOD);
        if let Some((tenant, _)) = known {
            return Ok(Caller::Tenant(tenant));
        }

        let asked = Instant::now();
        let tenant = self.store.authenticate(key).await?;
        let tenant = tenant.ok_or_else(|| Reason::InvalidKey.because("the key is not known"))?;
        trusted().insert(key_hash, (tenant, asked));
        Ok(Caller::Tenant(tenant))
    }
}

pub(crate) async fn guard(State(keys): State<Arc<Keys>>, mut request: Request, next: Next) -> Response {
    let caller = match keys.identify(request.headers()).await {
        Ok(caller) => caller,
        Err(fault) => return refuse(request.headers(), fault.into()),
    };

    if let Caller::Tenant(tenant) = caller {
        Span::current().record("tenant", field::display(tenant));
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}

fn bearer_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim())
}

fn hash(key: &str) -> KeyHash {
    Sha256::digest(key).into()
}
