//! Waking workers. The message is empty: they find the run in Postgres, and also look without being woken.

use async_nats::HeaderMap;
use futures::{Stream, StreamExt};
use turnlog_core::WorkerPool;

use crate::{Bus, Error, subject};

impl Bus {
    /// Tells a pool that a run waits for it.
    pub async fn wake_workers(&self, pool: &WorkerPool) {
        self.publish(subject::work(pool), None, HeaderMap::new(), Vec::new().into()).await;
    }

    /// The calls to wake a pool.
    pub async fn wakes(&self, pool: &WorkerPool) -> Result<impl Stream<Item = ()> + use<>, Error> {
        Ok(self.client.subscribe(subject::work(pool)).await?.map(drop))
    }
}
