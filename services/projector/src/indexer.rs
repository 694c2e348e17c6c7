//! Bringing the search index up to history, in batches that span sessions. A search does so too, before it looks.

use std::time::{Duration, Instant};

use prost::Message as _;
use turnlog_core::Fault;
use turnlog_quotas::Work;
use turnlog_search::terms_of;
use uuid::Uuid;

use crate::Projector;
use crate::compute::compute;
use crate::fetch::fetch;

/// What comes within this time is indexed as one batch.
const INTERVAL: Duration = Duration::from_secs(1);
/// A batch is read, decoded, and sent as terms.
const BATCH_MEMORY_BYTES: usize = 8 * 1_024 * 1_024;

pub(crate) async fn run(mut projector: Projector) {
    projector.host.store = projector.host.store.apart(1);

    loop {
        let (start, mut has_more) = (Instant::now(), false);
        // The host reports an outage, and the next round tries again.
        for tenant in projector.host.store.unindexed_tenants().await.unwrap_or_default() {
            has_more |=
                projector.index_batch(&projector.host.memory.work(tenant), None).await.unwrap_or(false);
        }
        // With a backlog, it leaves half of the time to history.
        tokio::time::sleep(if has_more { start.elapsed().min(INTERVAL) } else { INTERVAL }).await;
    }
}

impl Projector {
    /// Indexes some entries of a tenant, or of one of its sessions. Tells whether there are more.
    pub(crate) async fn index_batch(&self, work: &Work, session_uuid: Option<Uuid>) -> Result<bool, Fault> {
        let (store, tenant, mut memory) = (&self.host.store, work.tenant(), work.charge(0));
        let _batch_memory = work.reserve(BATCH_MEMORY_BYTES).await?;
        let mut batch =
            fetch(&mut memory, |max_bytes| store.unindexed(tenant, session_uuid, max_bytes)).await?;
        if batch.rows.is_empty() {
            return Ok(false);
        }

        let size_bytes = batch.rows.iter().map(|entry| entry.message.encoded_len()).sum();
        let indexing = compute(size_bytes, move || {
            batch.rows.iter_mut().for_each(|entry| entry.terms = terms_of(tenant, &entry.message));
            batch
        });
        let batch = indexing.await?;
        store.index(tenant, &batch.rows).await?;
        Ok(batch.has_more)
    }
}
