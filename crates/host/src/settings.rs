//! The settings of a service, each a flag and a variable.

/// A shorter operator's key could be guessed.
const MIN_ADMIN_KEY_BYTES: usize = 16;

/// Where a service finds what it needs. It has no `Debug`, since it holds secrets.
#[derive(Clone, clap::Args)]
pub struct Settings {
    /// The Postgres database, as postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: String,

    /// The NATS servers, as nats://[USER:PASSWORD@]HOST:PORT, separated by commas
    #[arg(long, env = "NATS_URL", hide_env_values = true, value_name = "URL")]
    pub nats_url: String,

    /// The operator's key, which alone manages tenants
    #[arg(long, env = "TURNLOG_ADMIN_KEY", hide_env_values = true, value_name = "KEY", value_parser = admin_key)]
    pub admin_key: Option<String>,

    /// How much of the machine to use.
    #[command(flatten)]
    pub sizes: Sizes,
}

/// How much of the machine a service uses.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Sizes {
    /// The most Postgres connections for reads. A reducer has two more, for commits
    #[arg(long, env = "TURNLOG_DATABASE_CONNECTIONS", default_value_t = 10, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub database_connections: u32,

    /// The memory in which a reducer keeps the state of recent sessions
    #[arg(long, env = "TURNLOG_CACHE_MIB", default_value_t = 256, value_name = "MIB")]
    pub cache_mib: u32,
}

fn admin_key(key: &str) -> Result<String, String> {
    if key.len() < MIN_ADMIN_KEY_BYTES {
        return Err(format!(
            "it needs at least {MIN_ADMIN_KEY_BYTES} characters; try `openssl rand -hex 32`"
        ));
    }
    Ok(key.to_owned())
}
