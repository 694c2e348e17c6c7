//! Waking the readers of a tenant's change feed. The message is empty, and they also look without being woken.

use async_nats::HeaderMap;
use futures::{Stream, StreamExt};
use turnlog_core::TenantId;

use crate::{Bus, Error, subject};

impl Bus {
    /// Says that the tenant has new changes.
    pub async fn announce_changes(&self, tenant: TenantId) {
        self.publish(subject::changes(tenant), None, HeaderMap::new(), Vec::new().into()).await;
    }

    /// The times that any process says so.
    pub async fn change_announcements(
        &self,
        tenant: TenantId,
    ) -> Result<impl Stream<Item = ()> + use<>, Error> {
        Ok(self.client.subscribe(subject::changes(tenant)).await?.map(drop))
    }
}
