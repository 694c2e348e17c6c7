//! Holding tenants to their quotas, across replicas.
//!
//! Each replica keeps an [`Account`] for each tenant that it serves, and decides from that. It draws rates from
//! Postgres in small grants, asks it for a place when a stream or a run begins, and once a second brings all its
//! accounts up to date together. A tenant with no quotas costs one look into a map.

mod account;
mod rate;
mod streams;
mod upkeep;
mod writes;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::metrics::Counter;
use tokio::time::{Instant, sleep_until};
use turnlog_core::quota::Quota;
use turnlog_core::{Fault, TenantId};
use turnlog_proto::v1::Quotas;
use turnlog_store::Store;
use uuid::Uuid;

use self::account::Account;
pub use self::streams::StreamSlot;
pub use self::writes::RunReservation;
use crate::{lock, meter};

/// No refusal comes sooner than this. A caller that tries again at once then costs under ten calls a second,
/// and not as many as the machine can turn away.
const REFUSAL_DELAY: Duration = Duration::from_millis(100);

/// What lets tenants' writes and streams in, or refuses them. Clones share it.
#[derive(Clone)]
pub struct QuotaLimiter(Arc<Shared>);

struct Shared {
    store: Store,
    replica_id: Uuid,
    accounts: Mutex<HashMap<TenantId, Arc<Account>>>,
    /// Held while accounts are brought up to date, so that an older reading never replaces a newer one.
    refreshing: tokio::sync::Mutex<()>,
    /// Shared while one count of streams is raised, and held alone while all are renewed, for the same reason.
    counting: tokio::sync::RwLock<()>,
    refusals: Counter<u64>,
}

impl QuotaLimiter {
    /// A limiter that is right only while [`QuotaLimiter::run`] runs.
    pub fn new(store: Store) -> QuotaLimiter {
        let what = "Calls that were refused for a tenant's quota.";
        let refusals = meter().u64_counter("turnlog_quota_refusals").with_description(what).build();
        Quota::ALL.iter().for_each(|quota| refusals.add(0, &label(*quota)));

        let (accounts, refreshing, counting) = Default::default();
        QuotaLimiter(Arc::new(Shared {
            store,
            replica_id: Uuid::new_v4(),
            accounts,
            refreshing,
            counting,
            refusals,
        }))
    }

    /// Keeps its accounts in step with Postgres, for ever.
    pub async fn run(self) {
        tokio::join!(self.clone().keep_up(), self.keep_measuring());
    }

    /// The tenant's limits, as they stood a second ago at most.
    pub async fn limits(&self, tenant: TenantId) -> Result<Quotas, Fault> {
        Ok(self.account(tenant).await?.limits())
    }

    /// Applies a change of the tenant's quotas here and now. Other replicas find it by themselves.
    pub async fn reload(&self, tenant: TenantId) -> Result<(), Fault> {
        let known = self.accounts().get(&tenant).cloned();
        Ok(self.refresh(known.as_slice()).await?)
    }

    async fn account(&self, tenant: TenantId) -> Result<Arc<Account>, Fault> {
        let known = self.accounts().get(&tenant).cloned();
        let account = match known {
            Some(account) => account,
            None => {
                let standing = Box::pin(self.0.store.standings(&[tenant])).await?.pop();
                let new = || Account::new(tenant, standing.map(|(_, standing)| standing).unwrap_or_default());
                self.accounts().entry(tenant).or_insert_with(new).clone()
            }
        };

        account.note_use();
        Ok(account)
    }

    fn accounts(&self) -> MutexGuard<'_, HashMap<TenantId, Arc<Account>>> {
        lock(&self.0.accounts)
    }

    /// Refuses a call that began at `start`, and may be tried again at `retry_time`.
    async fn refuse(&self, quota: Quota, limit: u64, start: Instant, retry_time: Instant) -> Fault {
        self.0.refusals.add(1, &label(quota));

        // With no jitter, callers that were refused together would come back together, for ever.
        sleep_until(start + REFUSAL_DELAY.mul_f64(rand::random_range(1.0..2.0))).await;
        quota.refusal(limit, retry_time - Instant::now())
    }
}

fn label(quota: Quota) -> [KeyValue; 1] {
    [KeyValue::new("limit", quota.name())]
}
