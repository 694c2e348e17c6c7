//! The one way to write to a session, to follow it and to claim its runs, shared by the services.

mod append;
mod claim;
mod claimer;
mod delete;
mod follower;
mod message;
mod overflow;
mod quotas;
mod sender;
mod watch;

use turnlog_bus::Bus;
use turnlog_core::{Fault, SessionKey};
use turnlog_host::Host;
use turnlog_store::{Store, StoredSession};

pub use claim::Claim;
pub use claimer::Claimer;
pub use follower::Follower;
pub use overflow::Artifacts;
pub use quotas::{Gate, StreamSlot};
pub use sender::unexpected_reply;
pub use turnlog_bus::Topic;
pub use watch::{News, Watch};

/// A process's handle on the logs of all sessions. Clones share it.
#[derive(Clone)]
pub struct Journal {
    store: Store,
    bus: Bus,
    lease_ms: u32,
    gate: Gate,
    sender: sender::Sender,
    watches: watch::Watches,
}

impl Journal {
    /// Starts the background work that sends commands and watches sessions.
    pub async fn start(host: &Host) -> Result<Journal, turnlog_bus::Error> {
        let sender = sender::Sender::start(host).await?;
        Ok(Journal {
            store: host.store.clone(),
            bus: host.bus.clone(),
            lease_ms: host.settings.sizes.lease_ms,
            gate: Gate::start(host),
            sender,
            watches: watch::Watches::start(host),
        })
    }

    /// The store, for reads.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// What holds tenants to their quotas. Every write through this journal passes it.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// The session as it stands now, which must exist.
    pub async fn session(&self, key: &SessionKey) -> Result<StoredSession, Fault> {
        self.store.session(key).await?.ok_or_else(|| key.not_found())
    }
}
