//! A place for each open stream.

use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use tokio::time::Instant;
use turnlog_core::quota::Quota;
use turnlog_core::{Fault, Reason, TenantId};

use super::{Account, QuotaLimiter};

/// Within this time, the other replicas have reported the streams that closed.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// An open stream's place among its tenant's, which is free again when this is dropped.
#[must_use]
pub struct StreamSlot(Arc<Account>);

impl QuotaLimiter {
    /// Takes a place for a call that stays open.
    pub async fn open_stream(&self, tenant: TenantId) -> Result<StreamSlot, Fault> {
        let (account, start) = (self.account(tenant).await?, Instant::now());
        let Some(limit) = account.limits().open_streams else { return Ok(StreamSlot::take(account)) };

        match self.ask_for_slot(account.clone(), limit).await {
            Ok(Some(slot)) => Ok(slot),
            // Viewers must outlast a full disk, so only this replica's own count holds them to the limit then.
            Err(fault) if fault.reason == Reason::StorageFull => Ok(StreamSlot::take(account)),
            Err(fault) => Err(fault),
            Ok(None) => {
                Err(self.refuse(Quota::OpenStreams, limit, start, Instant::now() + RETRY_AFTER).await)
            }
        }
    }

    async fn ask_for_slot(&self, account: Arc<Account>, limit: u64) -> Result<Option<StreamSlot>, Fault> {
        let _asking = account.asking.lock().await;
        let count = account.books().stream_count + 1;
        if count > limit {
            return Ok(None);
        }

        let _counting = self.0.counting.read().await;
        account.books().has_listed_streams = true;
        let is_raised =
            self.0.store.raise_stream_count(account.tenant, self.0.replica_id, count, limit).await?;
        Ok(is_raised.then(|| StreamSlot::take(account.clone())))
    }

    /// Tells the other replicas how many streams are open here, which also shows that this one lives.
    pub(super) async fn renew_stream_counts(&self, accounts: &[Arc<Account>]) -> turnlog_store::Result<()> {
        let _counting = self.0.counting.write().await;

        let listed = accounts.iter().filter_map(|account| {
            let mut books = account.books();
            let has_streams = books.stream_count > 0 && books.standing.limits.open_streams.is_some();
            let had_streams = std::mem::replace(&mut books.has_listed_streams, has_streams);
            (has_streams || had_streams).then_some((account.tenant, books.stream_count))
        });
        match &listed.collect::<Vec<_>>()[..] {
            [] => Ok(()),
            counts => self.0.store.renew_stream_counts(self.0.replica_id, counts).await,
        }
    }
}

impl StreamSlot {
    fn take(account: Arc<Account>) -> StreamSlot {
        account.books().stream_count += 1;
        StreamSlot(account)
    }

    /// The same stream, which keeps this place for as long as it lives.
    pub fn held_by<S: Stream>(self, stream: S) -> impl Stream<Item = S::Item> + use<S> {
        stream.inspect(move |_| self.0.note_use())
    }
}

impl Drop for StreamSlot {
    fn drop(&mut self) {
        self.0.books().stream_count -= 1;
    }
}
