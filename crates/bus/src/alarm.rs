//! Telling the reducers that Postgres's disk is full, which is the one news that Postgres could not carry.

use async_nats::HeaderMap;
use futures::{Stream, StreamExt};

use crate::{Bus, Error, subject};

impl Bus {
    /// Says that writes are being refused for lack of room. It holds for this moment only.
    pub async fn raise_storage_alarm(&self) {
        self.publish(subject::STORAGE_FULL.to_owned(), None, HeaderMap::new(), Vec::new().into()).await;
    }

    /// The times that any process says so.
    pub async fn storage_alarms(&self) -> Result<impl Stream<Item = ()> + use<>, Error> {
        Ok(self.client.subscribe(subject::STORAGE_FULL).await?.map(drop))
    }
}
