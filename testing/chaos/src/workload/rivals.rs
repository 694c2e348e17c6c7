//! Writers who take one run from each other, and go on writing after they have lost it.

use anyhow::{Context, Result, bail};
use turnlog_client::Error;
use turnlog_client::v1::{AcquireLeaseRequest, AppendRequest, AppendResponse, Event};

use super::{Script, delta, framing};

const RUN_ID: &str = "contested";
/// Fewer than the takeovers that a run allows.
const HOLDERS: usize = 8;
const LEASE_MS: u32 = 100;

impl Script<'_> {
    pub(super) async fn contend(&mut self) -> Result<()> {
        let [opening, closing] = framing(RUN_ID);
        self.write(opening, 0).await?;
        let mut token = 0;

        for holder in 0..HOLDERS {
            let lost_token = std::mem::replace(&mut token, self.take_over(holder).await?);

            let late = delta(RUN_ID, &format!("late-{holder}"));
            self.account.fenced_ids.push(late.event_id.clone());
            // If it was stored, the checker finds it in the log.
            if let Err(error) = self.append(vec![late], lost_token).await
                && error.reason() != Some("stale_fence")
            {
                bail!("a late write was refused as {error}");
            }

            self.write(vec![delta(RUN_ID, &format!("held-{holder}"))], token).await?;
        }
        self.write(closing, token).await
    }

    /// Waits for the lease to expire, takes it, and gives its token.
    async fn take_over(&mut self, holder: usize) -> Result<u64> {
        let request = AcquireLeaseRequest {
            session_id: self.account.session_id.clone(),
            run_id: RUN_ID.to_owned(),
            holder: format!("rival {holder}"),
            idempotency_key: holder.to_string(),
            period_ms: LEASE_MS,
        };

        loop {
            match self.any_client().ingest().acquire_lease(request.clone()).await.map_err(Error::from) {
                Ok(response) => return Ok(response.into_inner().lease.context("there is no lease")?.token),
                Err(error) if error.is_unavailable() || error.reason() == Some("lease_held") => {}
                Err(error) => return Err(error.into()),
            }
            self.pause(LEASE_MS.into()).await;
        }
    }

    async fn write(&mut self, events: Vec<Event>, lease_token: u64) -> Result<()> {
        let response = self.append(events.clone(), lease_token).await?;
        self.note(events, response);
        Ok(())
    }

    async fn append(&mut self, events: Vec<Event>, lease_token: u64) -> Result<AppendResponse, Error> {
        let session_id = self.account.session_id.clone();
        self.any_client()
            .append_with(AppendRequest { session_id, events, lease_token, ..Default::default() })
            .await
    }
}
