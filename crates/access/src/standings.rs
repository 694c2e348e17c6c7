//! What this process knows of tenants' keys and identity providers, which is never more than a few seconds old.
//!
//! A call is admitted on a standing that is at most [`TRUST_PERIOD`] old. While it lasts, that is read again every
//! [`SWEEP_INTERVAL`], in one query with those of all other open calls.

use std::collections::HashMap;
use std::hash::Hash;
use std::slice;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashlink::LruCache;
use tokio::sync::watch;
use turnlog_core::{Fault, Reason};
use turnlog_store::{KeyRef, KeyStanding, ProviderStanding, Result as Stored, Store};

pub(crate) const TRUST_PERIOD: Duration = Duration::from_secs(2);
pub(crate) const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
const MOST_TRUSTED: usize = 10_000;

/// Why the calls that were admitted on a standing must end, once they must.
pub(crate) type Ending = watch::Receiver<Option<Fault>>;

/// Something stored that callers are admitted by.
pub(crate) trait Standing: Sized {
    type Name: Clone + Eq + Hash;

    async fn read(store: &Store, names: &[Self::Name]) -> Stored<HashMap<Self::Name, Self>>;

    /// Refuses the calls that were admitted on this standing, given what is stored `now`.
    fn review(&self, now: Option<&Self>) -> Result<(), Fault>;
}

impl Standing for KeyStanding {
    type Name = KeyRef;

    async fn read(store: &Store, names: &[KeyRef]) -> Stored<HashMap<KeyRef, Self>> {
        store.key_standings(names).await
    }

    fn review(&self, now: Option<&Self>) -> Result<(), Fault> {
        now.ok_or_else(|| Reason::InvalidKey.because("the key is no longer known"))?.check()
    }
}

impl Standing for ProviderStanding {
    /// Its tenant's.
    type Name = String;

    async fn read(store: &Store, names: &[String]) -> Stored<HashMap<String, Self>> {
        store.provider_standings(names).await
    }

    fn review(&self, now: Option<&Self>) -> Result<(), Fault> {
        let changed = || Reason::Unavailable.because("the tenant's sign-in has just changed; call again");
        now.filter(|now| now.update_time_us == self.update_time_us).ok_or_else(changed)?.tenant.check()
    }
}

/// A standing, and when it was read.
type Trusted<S> = (Arc<S>, Instant);
/// The oldest standing that open calls were admitted on, and what tells them to end.
type Admitted<S> = (Arc<S>, watch::Sender<Option<Fault>>);

pub(crate) struct Standings<S: Standing> {
    store: Store,
    trusted: Mutex<LruCache<S::Name, Trusted<S>>>,
    in_use: Mutex<HashMap<S::Name, Admitted<S>>>,
}

impl<S: Standing> Standings<S> {
    pub fn new(store: Store) -> Self {
        Standings { store, trusted: Mutex::new(LruCache::new(MOST_TRUSTED)), in_use: Mutex::default() }
    }

    pub async fn get(&self, name: &S::Name) -> Result<Option<Arc<S>>, Fault> {
        let known =
            lock(&self.trusted).get(name).filter(|(_, since)| since.elapsed() < TRUST_PERIOD).cloned();
        if let Some((standing, _)) = known {
            return Ok(Some(standing));
        }

        let asked = Instant::now();
        let standing = S::read(&self.store, slice::from_ref(name)).await?.remove(name).map(Arc::new);
        if let Some(standing) = &standing {
            lock(&self.trusted).insert(name.clone(), (standing.clone(), asked));
        }
        Ok(standing)
    }

    /// Keeps a standing under review for as long as the result is held.
    pub fn ending(&self, name: &S::Name, standing: &Arc<S>) -> Ending {
        let mut in_use = lock(&self.in_use);
        let (oldest, ending) =
            in_use.entry(name.clone()).or_insert_with(|| (standing.clone(), Default::default()));
        if ending.is_closed() {
            *oldest = standing.clone();
        }
        ending.subscribe()
    }

    pub async fn sweep(&self, store: &Store) -> Stored<()> {
        let (names, admitted): (Vec<S::Name>, Vec<Arc<S>>) = {
            let mut in_use = lock(&self.in_use);
            in_use.retain(|_, (_, ending)| !ending.is_closed());
            in_use.iter().map(|(name, (standing, _))| (name.clone(), standing.clone())).unzip()
        };
        if names.is_empty() {
            return Ok(());
        }

        let stored = S::read(store, &names).await?;
        for (name, standing) in names.iter().zip(admitted) {
            let Err(fault) = standing.review(stored.get(name)) else { continue };

            // Forgotten first, so that a caller who is cut off and comes back is judged afresh.
            lock(&self.trusted).remove(name);
            if let Some((_, ending)) = lock(&self.in_use).remove(name) {
                ending.send_replace(Some(fault));
            }
        }
        Ok(())
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
