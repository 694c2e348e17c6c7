//! The one way to write to a session, to replay or follow it, and to claim its runs, shared by the services.

mod append;
mod blobs;
mod claim;
mod claimer;
mod command;
mod context;
mod delete;
mod files;
mod follower;
mod images;
mod message;
mod replay;
mod sender;
mod team;
mod transcripts;
mod watch;

pub use append::unless_failed;
pub use blobs::Artifacts;
pub use claim::Claim;
pub use claimer::Claimer;
pub use command::{ClaimRun, Command, unexpected_reply};
pub use context::LoadedContext;
pub use follower::Follower;
pub use replay::Replay;
pub use team::Team;
pub use transcripts::Transcripts;
use turnlog_bus::Bus;
pub use turnlog_bus::Topic;
use turnlog_core::{Fault, SessionKey};
use turnlog_host::Host;
use turnlog_quotas::QuotaLimiter;
use turnlog_store::{Store, StoredSession};
pub use watch::{News, Watch};

/// A process's handle on the logs of all sessions. Clones share it.
#[derive(Clone)]
pub struct Journal {
    store: Store,
    bus: Bus,
    lease_ms: u32,
    quotas: QuotaLimiter,
    scaled_images: images::ScaledImages,
    sender: sender::Sender,
    watches: watch::Watches,
}

impl Journal {
    /// Starts the background work that sends commands and watches sessions.
    pub async fn start(host: &Host) -> Result<Journal, turnlog_bus::Error> {
        let sender = sender::Sender::start(host).await?;
        let quotas = QuotaLimiter::new(host.store.clone());
        host.spawn(quotas.clone().run());

        Ok(Journal {
            store: host.store.clone(),
            bus: host.bus.clone(),
            lease_ms: host.settings.sizes.lease_ms,
            quotas,
            scaled_images: images::ScaledImages::default(),
            sender,
            watches: watch::Watches::start(host),
        })
    }

    /// The same journal, whose reads go to these connections.
    pub fn reading_from(&self, store: Store) -> Journal {
        Journal { store, ..self.clone() }
    }

    /// The store, for reads.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// What holds tenants to their quotas. Every write through this journal passes it.
    pub fn quotas(&self) -> &QuotaLimiter {
        &self.quotas
    }

    /// The session as it stands now, which must exist.
    pub async fn session(&self, key: &SessionKey) -> Result<StoredSession, Fault> {
        self.store.session(key).await?.ok_or_else(|| key.not_found())
    }
}
