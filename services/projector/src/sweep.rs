//! Claiming the sessions that are behind although NATS has not told of them, or this projector had no room for them.

use std::collections::HashMap;
use std::time::Duration;

use turnlog_core::TenantId;
use turnlog_store::Store;
use uuid::Uuid;

use crate::backlog::Shared;

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
/// While there is a backlog.
const BUSY_INTERVAL: Duration = Duration::from_millis(20);
/// A tenant gets this many more once fewer than this wait. The rest is left for other projectors.
const SESSIONS_PER_CLAIM: usize = 32;

pub(crate) async fn run(store: Store, shared: &Shared) {
    // Each tenant's sessions are gone round, so that some which cannot be projected hide no others.
    let mut cursors: HashMap<TenantId, Uuid> = HashMap::new();

    loop {
        // The host reports an outage, and the next sweep tries again.
        let claims = shared.backlog().claims();
        store.renew_claims(&claims).await.ok();

        let lagging = store.lagging_tenants().await.unwrap_or_default();
        cursors = lagging
            .into_iter()
            .map(|tenant| (tenant, cursors.get(&tenant).copied().unwrap_or_default()))
            .collect();
        let mut unfinished: Vec<TenantId> = cursors.keys().copied().collect();

        let next_sweep_time = tokio::time::Instant::now() + SWEEP_INTERVAL;
        while !unfinished.is_empty() && tokio::time::Instant::now() < next_sweep_time {
            for tenant in std::mem::take(&mut unfinished) {
                if claim(&store, shared, tenant, cursors.entry(tenant).or_default()).await {
                    unfinished.push(tenant);
                }
            }
            tokio::time::sleep(BUSY_INTERVAL).await;
        }
        tokio::time::sleep_until(next_sweep_time).await;
    }
}

/// Tells whether the tenant may have more.
async fn claim(store: &Store, shared: &Shared, tenant: TenantId, cursor: &mut Uuid) -> bool {
    if shared.backlog().waiting_count(tenant) >= SESSIONS_PER_CLAIM {
        return true;
    }

    let (claimed, last) =
        store.claim_unprojected(tenant, *cursor, SESSIONS_PER_CLAIM).await.unwrap_or_default();
    claimed.into_iter().for_each(|claim| shared.backlog().add_claimed(claim));
    shared.change.notify_one();

    *cursor = last.unwrap_or_default();
    last.is_some()
}
