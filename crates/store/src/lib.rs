//! All SQL and migrations. Postgres is the only truth in Turnlog, and this is the only way to it.
//!
//! Whatever reaches a tenant's data takes a [`TenantId`], alone or inside a session's key. The sweeps that
//! look across tenants give back such keys and nothing else.

mod agents;
mod archive;
mod audit;
mod blobs;
mod commit;
mod creator;
mod deletion;
mod erasure;
mod error;
mod fork;
mod inspection;
mod keys;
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
mod tenants;
mod waiting;

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgPool};
#[cfg(doc)]
use turnlog_core::TenantId;

pub use archive::{SECRETS_TABLE, TenantImport, archived_secrets};
pub use audit::AuditPosition;
pub use commit::{RunRow, SessionCommit};
pub use erasure::WorkspaceErasure;
pub use error::{Error, Result};
pub use inspection::Inspection;
pub use keys::{KeyRef, KeyStanding, token_signer};
pub use notes::{NoteContext, NotePosition};
pub use page::{Page, SeqPage, page_size};
pub use quotas::Standing;
pub use read_models::{
    Candidate, Digest, MessagePosition, MessageRow, Projection, Rebuild, SessionPosition, UsageKey, UsageRow,
};
pub use seal::Unsealed;
pub use segment::StoredRow;
pub use sessions::{Name, SessionRef, StoredSession};
pub use survey::{Outstanding, Survey};
pub use waiting::WaitingRun;

/// The version of the stored encodings that a commit writes.
const FORMAT: i16 = 1;
/// The version of a sealed stretch of log, and the newest that this release reads.
const SEALED_FORMAT: i16 = 2;

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection is tested as it goes back to its pool, and again before its next use only after this long.
const TRUSTED_FOR: Duration = Duration::from_millis(20);

/// The commit's statement is the same each time and must only use indexes, however small the tables were
/// when it was planned. A commit is also never acknowledged before it is on disk, whatever the server's default.
const COMMIT_SETTINGS: &str = "
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// Begins a transaction that, like a commit, is on disk before it is acknowledged.
const BEGIN_DURABLE: &str = "
    BEGIN;
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

/// Begins a transaction that does not wait for the disk, for work that is done again if a crash undoes it.
const BEGIN_UNSYNCED: &str = "BEGIN; SET LOCAL synchronous_commit = off";

/// Begins a transaction whose reads all see one moment.
const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// A handle on the database. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Store {
    pool: PgPool,
    /// Commits have connections of their own, so that no number of readers can hold them up.
    commit_pool: PgPool,
}

impl Store {
    /// A handle that connects when it is first used.
    pub fn new(database_url: &str, max_connections: u32) -> Result<Store> {
        let options: PgConnectOptions = database_url.parse()?;
        let options = options.application_name("turnlog");
        let pools = PgPoolOptions::new().acquire_timeout(ACQUIRE_TIMEOUT).test_before_acquire(false);

        let commit_pools = pools.clone().max_connections(2).after_connect(|connection, _| {
            Box::pin(async move { sqlx::raw_sql(COMMIT_SETTINGS).execute(connection).await.map(drop) })
        });
        let pools = pools.max_connections(max_connections).before_acquire(|connection, state| {
            Box::pin(async move {
                if state.idle_for > TRUSTED_FOR {
                    connection.ping().await?;
                }
                Ok(true)
            })
        });

        Ok(Store {
            pool: pools.connect_lazy_with(options.clone()),
            commit_pool: commit_pools.connect_lazy_with(options),
        })
    }

    /// A handle whose reads have connections of their own, for work that others may be waiting for.
    pub fn apart(&self, max_connections: u32) -> Store {
        let pools = self.pool.options().clone().max_connections(max_connections);
        Store { pool: pools.connect_lazy_with((*self.pool.connect_options()).clone()), ..self.clone() }
    }

    /// Brings the schema up to date. Any number of processes may do so at once.
    pub async fn migrate(&self) -> Result<()> {
        let mut migrator = sqlx::migrate!();
        // In a rolling upgrade, a newer release may already have added its own.
        migrator.set_ignore_missing(true);
        Ok(migrator.run(&self.pool).await?)
    }

    /// The database's clock, in microseconds since 1970.
    pub async fn now_us(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT now_us()").fetch_one(&self.pool).await?)
    }
}

/// Postgres has no unsigned integers. No real seq or size is too large for it, though a caller's may be.
fn to_sql(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
