//! The settings of a service, each a flag and a variable.

use turnlog_bus::NatsFiles;
use turnlog_core::quota;
use turnlog_egress::Rule;
use turnlog_proto::v1::Quotas;
use turnlog_quotas::MemoryBudget;

use crate::server::{Cors, TlsFiles};

/// A shorter operator's key could be guessed.
const MIN_ADMIN_KEY_BYTES: usize = 16;
/// Whoever has a copy of the database can guess at this one as fast as they like.
const MIN_SECRET_KEY_BYTES: usize = 32;

/// Where a service finds what it needs. It has no `Debug`, since it holds secrets.
#[derive(Clone, clap::Args)]
pub struct Settings {
    /// The Postgres database, as postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: String,

    /// The NATS servers, as nats://[USER:PASSWORD@]HOST:PORT or tls://..., separated by commas
    #[arg(long, env = "NATS_URL", hide_env_values = true, value_name = "URL")]
    pub nats_url: String,

    /// The bucket that keeps files, as s3://BUCKET/PREFIX, reached as the AWS_ variables say [default: Postgres]
    #[arg(long, env = "TURNLOG_BLOB_STORE", value_name = "URL")]
    pub blob_store: Option<String>,

    /// The operator's key, which alone manages tenants
    #[arg(long, env = "TURNLOG_ADMIN_KEY", hide_env_values = true, value_name = "KEY", value_parser = admin_key)]
    pub admin_key: Option<String>,

    /// The key that encrypts tenants' secrets. Ingest and the agent-runner need the same one
    #[arg(long, env = "TURNLOG_SECRET_KEY", hide_env_values = true, value_name = "KEY", value_parser = secret_key)]
    pub secret_key: Option<String>,

    /// The quotas that ingest gives a new tenant, as in events_per_second=1000,stored_bytes=10GiB
    #[arg(long, env = "TURNLOG_DEFAULT_QUOTAS", value_name = "LIMITS", value_parser = quota::parse)]
    pub default_quotas: Option<Quotas>,

    /// What agents, webhooks and sign-in may reach besides public addresses: `all`, or networks, addresses and host
    /// names, separated by commas
    #[arg(long, env = "TURNLOG_EGRESS_ALLOW", value_name = "LIST")]
    pub egress_allow: Option<Rule>,

    /// What secures the connection to NATS.
    #[command(flatten)]
    pub nats_files: NatsFiles,

    /// What secures the service's own port.
    #[command(flatten)]
    pub tls_files: TlsFiles,

    /// Which web pages may call it.
    #[command(flatten)]
    pub cors: Cors,

    /// How much of the machine to use.
    #[command(flatten)]
    pub sizes: Sizes,
}

/// How much of the machine a service uses.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Sizes {
    /// The most Postgres connections for calls. A service has up to six more for its own work
    #[arg(long, env = "TURNLOG_DATABASE_CONNECTIONS", default_value_t = 10, value_name = "COUNT")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub database_connections: u32,

    /// The memory that a service's work may take at once, shared among tenants. Work that does not fit waits
    #[arg(long, env = "TURNLOG_MEMORY_MIB", default_value_t = 256, value_name = "MIB")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub memory_mib: u32,

    /// The memory in which a reducer keeps the state of recent sessions
    #[arg(long, env = "TURNLOG_CACHE_MIB", default_value_t = 256, value_name = "MIB")]
    pub cache_mib: u32,

    /// How long after a run's end a reducer compresses its stretch of the log
    #[arg(long, env = "TURNLOG_SEAL_AFTER_MS", default_value_t = 60_000, value_name = "MS")]
    pub seal_after_ms: u32,

    /// How long a worker's lease lasts unless it is renewed, and so how soon a dead worker's run is taken over
    #[arg(long, env = "TURNLOG_LEASE_MS", default_value_t = 30_000, value_name = "MS")]
    #[arg(value_parser = clap::value_parser!(u32).range(100..))]
    pub lease_ms: u32,
}

impl Sizes {
    /// A new memory budget of the set size.
    pub fn memory_budget(&self) -> MemoryBudget {
        MemoryBudget::new((self.memory_mib as usize) << 20)
    }
}

fn admin_key(key: &str) -> Result<String, String> {
    long_key(key, MIN_ADMIN_KEY_BYTES)
}

/// Refuses a key for secrets that is too short, with advice.
pub fn secret_key(key: &str) -> Result<String, String> {
    long_key(key, MIN_SECRET_KEY_BYTES)
}

fn long_key(key: &str, min_bytes: usize) -> Result<String, String> {
    if key.len() < min_bytes {
        return Err(format!("it needs at least {min_bytes} characters; try `openssl rand -hex 32`"));
    }
    Ok(key.to_owned())
}
