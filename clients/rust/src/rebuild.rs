//! Remaking the read models. The client's key must be the operator's.

use std::time::Duration;

use crate::v1::{GetRebuildRequest, GetRebuildResponse, StartRebuildRequest};
use crate::{Client, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

impl Client {
    /// Has the read models of the tenant with this name remade, or with an empty name those of all, and waits
    /// for the end. Now and then it tells `progress` how many sessions are done, and of how many.
    pub async fn rebuild(&self, tenant: &str, progress: impl FnMut(u64, u64)) -> Result<GetRebuildResponse> {
        self.rebuild_with(StartRebuildRequest { tenant: tenant.into(), ..Default::default() }, progress).await
    }

    /// Like [`Client::rebuild`], with any option.
    pub async fn rebuild_with(
        &self,
        request: StartRebuildRequest,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<GetRebuildResponse> {
        let started = self.retrying(|| async { self.admin().start_rebuild(request.clone()).await }).await?;

        let request = GetRebuildRequest { tenant: request.tenant };
        loop {
            let rebuild = self.retrying(|| async { self.admin().get_rebuild(request.clone()).await }).await?;
            progress(started.session_count.saturating_sub(rebuild.remaining_count), started.session_count);

            if rebuild.remaining_count == 0 {
                return Ok(rebuild);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}
