//! What this process knows of tenants' keys, which is never more than a few seconds old.
//!
//! A call is admitted on a standing that is at most [`TRUST_PERIOD`] old. While it lasts, its key is read again
//! every [`SWEEP_INTERVAL`], in one query with the keys of all other open calls.

use std::collections::HashMap;
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashlink::LruCache;
use tokio::sync::watch;
use turnlog_core::{Fault, Reason};
use turnlog_store::{KeyRef, KeyStanding, Store};

pub(crate) const TRUST_PERIOD: Duration = Duration::from_secs(2);
const TRUSTED_KEYS: usize = 10_000;
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
const SWEEPS_PER_TIDYING: u64 = 600;

/// Why a key has stopped working, once it has.
pub(crate) type Ending = watch::Receiver<Option<Fault>>;

pub(crate) struct Keys {
    store: Store,
    trusted: Mutex<LruCache<KeyRef, (KeyStanding, Instant)>>,
    in_use: Mutex<HashMap<KeyRef, watch::Sender<Option<Fault>>>>,
}

impl Keys {
    pub fn new(store: Store) -> Keys {
        Keys { store, trusted: Mutex::new(LruCache::new(TRUSTED_KEYS)), in_use: Mutex::default() }
    }

    pub async fn standing(&self, key: &KeyRef) -> Result<Option<KeyStanding>, Fault> {
        let known = lock(&self.trusted).get(key).filter(|(_, since)| since.elapsed() < TRUST_PERIOD).cloned();
        if let Some((standing, _)) = known {
            return Ok(Some(standing));
        }

        let asked = Instant::now();
        let standing = self.store.key_standings(slice::from_ref(key)).await?.remove(key);
        if let Some(standing) = &standing {
            lock(&self.trusted).insert(key.clone(), (standing.clone(), asked));
        }
        Ok(standing)
    }

    /// Keeps the key under review for as long as the result is held.
    pub fn ending(&self, key: &KeyRef) -> Ending {
        lock(&self.in_use).entry(key.clone()).or_default().subscribe()
    }

    pub async fn sweep_for_ever(&self) {
        // With a connection of its own, no flood of reads can put a revocation off.
        let store = self.store.apart(1);

        for count in 1_u64.. {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            if count % SWEEPS_PER_TIDYING == 0 {
                store.forget_ended_tokens().await.ok();
            }
            if let Err(error) = self.sweep(&store).await {
                tracing::warn!(%error, "the keys of open calls could not be checked");
            }
        }
    }

    async fn sweep(&self, store: &Store) -> turnlog_store::Result<()> {
        let keys: Vec<KeyRef> = {
            let mut in_use = lock(&self.in_use);
            in_use.retain(|_, ending| !ending.is_closed());
            in_use.keys().cloned().collect()
        };
        if keys.is_empty() {
            return Ok(());
        }

        let standings = store.key_standings(&keys).await?;
        for key in keys {
            let gone = || Err(Reason::InvalidKey.because("the key is no longer known"));
            let Err(fault) = standings.get(&key).map_or_else(gone, KeyStanding::check) else { continue };

            // Forgotten first, so that a caller who is cut off and comes back is refused at once.
            lock(&self.trusted).remove(&key);
            if let Some(ending) = lock(&self.in_use).remove(&key) {
                ending.send_replace(Some(fault));
            }
        }
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
