//! Finding whose key a request carries.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hashlink::LruCache;
use http::HeaderMap;
use http::header::AUTHORIZATION;
use sha2::{Digest, Sha256};
use turnlog_core::{Fault, Reason, TenantId};
use turnlog_store::Store;

use super::caller::{Actor, Caller};
use super::policy::Scope;

/// How long a key is trusted without asking the database again.
const TRUST_PERIOD: Duration = Duration::from_secs(2);
const TRUSTED_KEYS: usize = 10_000;

/// Keys are compared by hash, so that the time a comparison takes tells nothing of them.
type KeyHash = [u8; 32];

pub(crate) struct Keys {
    pub(super) store: Store,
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

    pub(super) async fn identify(&self, headers: &HeaderMap) -> Result<Caller, Fault> {
        let key = bearer_key(headers).ok_or_else(|| {
            Reason::InvalidKey.because("the call has no key; send `authorization: Bearer KEY`")
        })?;
        let key_hash = hash(key);
        if self.operator == Some(key_hash) {
            return Ok(Caller::new(Actor::Operator, None));
        }

        let trusted = || self.trusted.lock().unwrap_or_else(PoisonError::into_inner);
        let known = trusted().get(&key_hash).copied().filter(|(_, since)| since.elapsed() < TRUST_PERIOD);
        if let Some((tenant, _)) = known {
            return Ok(Caller::new(Actor::Key { scope: Scope::Admin }, Some(tenant)));
        }

        let asked = Instant::now();
        let tenant = self.store.authenticate(key).await?;
        let tenant = tenant.ok_or_else(|| Reason::InvalidKey.because("the key is not known"))?;
        trusted().insert(key_hash, (tenant, asked));
        Ok(Caller::new(Actor::Key { scope: Scope::Admin }, Some(tenant)))
    }
}

fn bearer_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim())
}

fn hash(key: &str) -> KeyHash {
    Sha256::digest(key).into()
}
