//! All SQL and migrations. Postgres is the only truth in Turnlog, and this is the only way to it.
//!
//! Whatever reaches a tenant's data takes a [`TenantId`], alone or inside a session's key. The sweeps that
//! look across tenants give back such keys and nothing else.

mod agents;
mod archive;
mod audit;
mod blobs;
mod budgets;
mod changes;
mod checkpoints;
mod commit;
mod creator;
mod database;
mod deletion;
mod deliveries;
mod end_user_secrets;
mod end_users;
mod erasure;
mod error;
mod fork;
mod health;
mod identity_providers;
mod inspection;
mod keys;
mod ledger;
mod log;
mod notes;
mod page;
mod quotas;
mod read_models;
mod rebuilds;
mod retention;
mod room;
mod runs;
mod seal;
mod secrets;
mod segment;
mod sessions;
mod set_aside;
mod survey;
mod sweeps;
mod tenants;
mod waiting;
mod webhooks;
mod workspaces;

use std::sync::{Arc, Mutex};

#[cfg(doc)]
use turnlog_core::TenantId;

use crate::database::{Connection, Pool, Server, Transaction, Workload};
use crate::health::{ClockReading, StalledCommits};

pub use archive::{TenantImport, archived_secrets, file as archive_file, holds_secrets};
pub use audit::AuditPosition;
pub use blobs::{BlobHead, BlobPosition, Bucket};
pub use budgets::{BudgetPosition, Spent};
pub use changes::ChangePage;
pub use commit::{RunRow, SessionCommit};
pub use deliveries::WebhookKey;
pub use end_user_secrets::EndUserSecret;
pub use erasure::WorkspaceErasure;
pub use error::{Error, Result};
pub use identity_providers::ProviderStanding;
pub use inspection::Inspection;
pub use keys::{KeyRef, KeyStanding, token_signer};
pub use ledger::{UsageKey, UsageRow};
pub use log::{ShortLog, Stretch};
pub use notes::{NoteContext, NotePosition};
pub use page::{Page, SeqPage, page_size};
pub use quotas::Standing;
pub use read_models::{
    Candidate, Cursor, Digest, MessagePosition, MessageRow, Projection, Rebuild, RunPosition, RunSummary,
    Search, SessionPosition, StatisticKey, Step, Unindexed,
};
pub use seal::Unsealed;
pub use segment::StoredRow;
pub use sessions::{Name, SessionRef, StoredSession};
pub use survey::{Outstanding, Survey};
pub use sweeps::Claimed;
pub use tenants::TenantStanding;
pub use waiting::WaitingRun;
pub use webhooks::StoredWebhook;

/// The version of the stored encodings that a commit writes.
const FORMAT: i16 = 1;
/// The version of a sealed stretch of log, and the newest that this release reads.
const SEALED_FORMAT: i16 = 2;

/// Two, so that one round is sent while the other waits for the disk.
const COMMIT_CONNECTIONS: u32 = 2;

/// Begins a transaction whose reads all see one moment.
const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// A handle on the database. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Store {
    server: Arc<Server>,
    pool: Pool,
    /// Commits have connections of their own, so that no number of readers can hold them up.
    commit_pool: Pool,
    stalled_commits: Arc<StalledCommits>,
    clock: Arc<Mutex<ClockReading>>,
    bucket: Option<Arc<Bucket>>,
}

impl Store {
    /// A handle that connects when it is first used.
    pub fn new(database_url: &str, max_connections: u32) -> Result<Store> {
        let server = Server::new(database_url)?;
        Ok(Store {
            pool: Pool::new(&server, Workload::Queries, max_connections),
            commit_pool: Pool::new(&server, Workload::Commits, COMMIT_CONNECTIONS),
            server,
            stalled_commits: Arc::default(),
            clock: Arc::default(),
            bucket: None,
        })
    }

    /// The same handle, which keeps new files in `bucket` if there is one.
    pub fn with_bucket(self, bucket: Option<Bucket>) -> Store {
        Store { bucket: bucket.map(Arc::new), ..self }
    }

    /// A handle whose reads have connections of their own, for work that others may be waiting for.
    pub fn apart(&self, max_connections: u32) -> Store {
        Store { pool: Pool::new(&self.server, Workload::Queries, max_connections), ..self.clone() }
    }

    /// Refuses a database that is unsuitable, and brings the schema up to date. Any number of processes may do so at
    /// once.
    pub async fn prepare(&self) -> Result<()> {
        self.server.check_suitability().await?;

        let mut migrator = sqlx::migrate!();
        // In a rolling upgrade, a newer release may already have added its own.
        migrator.set_ignore_missing(true);
        self.server.connect(Workload::Migration).await?.migrate(&migrator).await?;
        self.check_bucket_is_known().await?;
        self.now_us().await.map(drop)
    }
}

/// Postgres has no unsigned integers. No real seq or size is too large for it, though a caller's may be.
fn to_sql(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

/// One field of each row, to bind as an array.
fn column<'a, Row, Value>(rows: &'a [Row], value: impl Fn(&'a Row) -> Value) -> Vec<Value> {
    rows.iter().map(value).collect()
}
