//! Compressing the log of the runs that have ended. Every reducer does, on connections that no command waits for.

use std::time::Duration;

use futures::{StreamExt, stream};
use turnlog_store::Store;

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
const RUNS_PER_CLAIM: i64 = 256;
const SESSIONS_AT_ONCE: u32 = 2;

pub(crate) async fn sweep(store: Store, age: Duration) {
    let store = &store.apart(SESSIONS_AT_ONCE);

    loop {
        // The host reports an outage, and the next sweep tries again.
        let claimed = store.claim_unsealed(age, RUNS_PER_CLAIM).await.unwrap_or_default();

        let seals = stream::iter(claimed).map(|runs| async move {
            let sealed = store.seal(&runs).await.inspect_err(|error| {
                let (tenant, session) = (runs.session.tenant, &runs.session_id);
                tracing::warn!(%tenant, session, %error, "a log was not sealed");
            });
            sealed.is_ok()
        });
        let sealed: Vec<bool> = seals.buffer_unordered(SESSIONS_AT_ONCE as usize).collect().await;

        if !sealed.contains(&true) {
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }
}
