//! Compressing the log of the runs that have ended. Every reducer does, on connections that no command waits for.

use std::time::Duration;

use futures::{StreamExt, stream};
use turnlog_core::{Fault, SessionKey};
use turnlog_store::{Store, Unsealed};

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
const RUNS_PER_CLAIM: i64 = 256;
const SESSIONS_AT_ONCE: u32 = 2;

pub(crate) async fn sweep(store: Store, age: Duration) {
    let store = &store.for_sealing(SESSIONS_AT_ONCE);

    loop {
        // The host reports an outage, and the next sweep tries again.
        let claimed = store.claim_unsealed(age, RUNS_PER_CLAIM).await.unwrap_or_default();

        let seals = stream::iter(claimed).map(|runs| seal(store, runs));
        let sealed: Vec<bool> = seals.buffer_unordered(SESSIONS_AT_ONCE as usize).collect().await;

        if !sealed.contains(&true) {
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }
}

/// Tells whether it did.
async fn seal(store: &Store, runs: Unsealed) -> bool {
    let Err(error) = store.seal(&runs).await else { return true };

    // Making the fault logs its cause.
    let span = tracing::info_span!("seal", tenant = %runs.session.tenant, session = runs.session_id);
    let fault: Fault = span.in_scope(|| error.into());
    if let Ok(key) = SessionKey::new(runs.session.tenant, &runs.session_id) {
        store.set_aside_if_unreadable(&key, &fault).await;
    }
    false
}
