//! Remaking the read models of the sessions that the operator has asked for or whose version is old,
//! one after another.

use std::time::Duration;

use turnlog_core::{Fault, Reason};
use turnlog_store::Rebuild;

use crate::Projector;
use crate::projected::{Projected, beginning};
use crate::projection::Progress;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// One for the rebuild's transaction, and one to read the log with.
const CONNECTIONS: u32 = 2;

pub(crate) async fn run(mut projector: Projector) {
    // Queries may wait for the session that is being remade, and must not hold the connections or the memory
    // that it needs.
    projector.host.store = projector.host.store.apart(CONNECTIONS);
    projector.journal = projector.journal.reading_from(projector.host.store.clone());
    projector.host.memory = projector.host.settings.sizes.memory_budget();

    loop {
        // The host reports an outage, and the session stays to be claimed again.
        if !projector.rebuild_next().await.unwrap_or(false) {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

impl Projector {
    /// Tells whether there was a session to remake.
    async fn rebuild_next(&self) -> turnlog_store::Result<bool> {
        let Some(mut rebuild) = self.host.store.claim_rebuild().await? else { return Ok(false) };
        let key = rebuild.key().clone();

        match self.remake(&mut rebuild).await {
            Ok(()) => rebuild.finish().await?,
            Err(fault) if fault.is_outage() => return Ok(false),
            Err(fault) => {
                tracing::warn!(tenant = %key.tenant(), session = key.id(), %fault, "a session was not rebuilt");
                rebuild.abandon().await?;
                self.host.store.fail_rebuild(&key, &fault.to_string()).await?;
            }
        }
        Ok(true)
    }

    async fn remake(&self, rebuild: &mut Rebuild) -> Result<(), Fault> {
        let key = rebuild.key().clone();
        let Some(stored) = self.host.store.session(&key).await? else { return Ok(()) };
        rebuild.clear(stored.session).await?;

        // Read again under the lock, the head is at least where any projector has brought the cursor.
        let stored = self.host.store.session(&key).await?.filter(|now| now.session == stored.session);
        let Some(stored) = stored else { return Ok(()) };

        let work = self.host.memory.work(key.tenant());
        let projected = Projected::new(&stored, beginning(key.id()), work.charge(0));
        match self.advance(&work, &stored, projected, Some(rebuild), None).await? {
            Progress::Done(_) => {}
            Progress::Newer => {
                return Err(Reason::UnreadableSession.because("the log has an event of a newer release"));
            }
            _ => return Err(Reason::Internal.because("the cursor moved during the rebuild")),
        }

        if stored.set_aside_cause.is_some() {
            rebuild.bring_back(stored.session).await?;
        }
        Ok(())
    }
}
