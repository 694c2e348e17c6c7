//! Deleting the sessions that are past their retention, erasing what has been deleted, and keeping the change feeds.
//!
//! Every reducer does, on connections that no command waits for. Each step is a transaction that another can
//! take up, so none of it depends on this process staying alive.

use std::time::Duration;

use turnlog_core::Fault;
use turnlog_host::Host;
use turnlog_journal::Journal;
use turnlog_store::Store;

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
const SESSIONS_PER_LOOK: i64 = 100;
const CONNECTIONS: u32 = 2;

pub(crate) fn start(host: &Host, journal: &Journal) {
    let (store, journal) = (host.store.apart(CONNECTIONS), journal.clone());

    host.spawn(async move {
        tokio::join!(
            repeat(|| async { Ok(store.erase_step().await?) }),
            repeat(|| async { Ok(store.collect_blobs().await?) }),
            repeat(|| async { Ok(store.delete_loose_objects().await?) }),
            repeat(|| expire(&store, &journal)),
            repeat(|| async { Ok(store.publish_all_changes().await?) }),
            repeat(|| async { Ok(store.trim_feed().await?) }),
        );
    });
}

/// Takes steps for as long as they find work, and then waits for more.
async fn repeat<Step: Future<Output = Result<bool, Fault>>>(step: impl Fn() -> Step) {
    loop {
        // The store has logged the cause of a failure, and the next sweep tries again.
        if !step().await.unwrap_or(false) {
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }
}

/// Applies one tenant's retention. Tells whether that was due for any.
async fn expire(store: &Store, journal: &Journal) -> Result<bool, Fault> {
    let Some(tenant) = store.claim_retention().await? else { return Ok(false) };
    let mut after_id = String::new();

    loop {
        let expired = store.expired_sessions(tenant, &after_id, SESSIONS_PER_LOOK).await?;
        let Some((last, _)) = expired.last() else { return Ok(true) };
        last.id().clone_into(&mut after_id);

        for (key, version) in &expired {
            // Any write since the look has raised the version, so a session that has woken up stays.
            if journal.delete_session(key, Some(*version)).await? {
                tracing::info!(%tenant, session = key.id(), "deleted a session that was past its retention");
            }
        }
    }
}
