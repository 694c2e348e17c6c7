//! Holding a claimed run: a heartbeat that never waits for the work, and the writes that need the token.

use std::time::Duration;

use tokio::sync::watch;
use tokio::task::AbortHandle;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::v1::{
    AppendRequest, ClaimedRun, Event, KeepAliveRequest, ReleaseLeaseRequest, RenewLeaseRequest,
    TakeSteeringRequest,
};

use crate::Journal;
use crate::append::unless_failed;

/// Two heartbeats in a row may be lost before the lease expires.
const BEATS_PER_PERIOD: u32 = 3;

/// A run that this process works on. Dropping it stops the heartbeat, and leaves the lease to expire.
pub struct Claim {
    /// The run's session.
    pub key: SessionKey,
    /// The run, its agent and its task, as they stood when it was claimed.
    pub claimed: ClaimedRun,
    journal: Journal,
    loss: watch::Receiver<Option<Fault>>,
    heartbeat: AbortHandle,
}

impl Claim {
    pub(crate) fn hold(journal: Journal, key: SessionKey, claimed: ClaimedRun) -> Claim {
        let (report, loss) = watch::channel(None);
        let (run_id, lease_token) = fence(&claimed);
        let renewal = RenewLeaseRequest { run_id: run_id.to_owned(), lease_token, ..Default::default() };
        let interval = Duration::from_millis(claimed.lease_period_ms.into()) / BEATS_PER_PERIOD;

        let beats = beat(journal.clone(), key.clone(), renewal, interval);
        let heartbeat = tokio::spawn(async move { report.send_replace(Some(beats.await)) }).abort_handle();
        Claim { key, claimed, journal, loss, heartbeat }
    }

    /// The run.
    pub fn run_id(&self) -> &str {
        fence(&self.claimed).0
    }

    /// The token that the run's appends need.
    pub fn lease_token(&self) -> u64 {
        fence(&self.claimed).1
    }

    /// Ends when a heartbeat finds the run taken over or ended, and says which. This is safe to cancel.
    ///
    /// To hear of a cancel at once, follow the log as well.
    pub async fn lost(&self) -> Fault {
        let loss = self.loss.clone().wait_for(Option::is_some).await.ok().and_then(|loss| loss.clone());
        loss.unwrap_or_else(|| Reason::Internal.because("the heartbeat has stopped"))
    }

    /// Appends to the run, and gives the seq of the session's newest event. A failed event is an error.
    ///
    /// It waits for the tenant's rates. A full tenant is refused only a further model request or tool call.
    pub async fn append(&self, events: Vec<Event>) -> Result<u64, Fault> {
        self.journal.quotas.admit_step(self.key.tenant(), &events).await?;

        let request = AppendRequest { events, lease_token: self.lease_token(), ..AppendRequest::default() };
        Ok(unless_failed(self.journal.append_admitted(&self.key, request, "").await?)?.head_seq)
    }

    /// Starts the run's idle limit again.
    pub async fn keep_alive(&self) -> Result<(), Fault> {
        let (run_id, lease_token) = (self.run_id().to_owned(), self.lease_token());
        let request = KeepAliveRequest { run_id, lease_token, ..KeepAliveRequest::default() };
        self.journal.send(&self.key, request).await.map(drop)
    }

    /// Moves a steering message into the run, and gives the seq of the session's newest event.
    pub async fn take_steering(&self, input_id: &str) -> Result<u64, Fault> {
        let (run_id, lease_token, input_id) =
            (self.run_id().to_owned(), self.lease_token(), input_id.to_owned());
        let request = TakeSteeringRequest { run_id, lease_token, input_id, ..TakeSteeringRequest::default() };
        self.journal.send(&self.key, request).await
    }

    /// Lets the run go, with no takeover counted. It is offered again at once, or after an answer if it waits
    /// for one.
    pub async fn release(self) -> Result<(), Fault> {
        self.heartbeat.abort();

        let (run_id, lease_token) = (self.run_id().to_owned(), self.lease_token());
        let request = ReleaseLeaseRequest { run_id, lease_token, ..ReleaseLeaseRequest::default() };
        self.journal.send(&self.key, request).await
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.heartbeat.abort();
    }
}

fn fence(claimed: &ClaimedRun) -> (&str, u64) {
    (claimed.run.as_ref().map_or("", |run| &run.run_id), claimed.lease.map_or(0, |lease| lease.token))
}

/// Renews until that is refused. An outage is no refusal: the reducer allows for it afterwards.
async fn beat(journal: Journal, key: SessionKey, renewal: RenewLeaseRequest, interval: Duration) -> Fault {
    loop {
        tokio::time::sleep(interval).await;

        match journal.send(&key, renewal.clone()).await {
            Err(fault) if !fault.is_outage() => return fault,
            _ => {}
        }
    }
}
