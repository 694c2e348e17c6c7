//! `turnlog dev`: all services in one process, on one port, over a private Postgres and NATS.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use turnlog_agent_runner::{Settings as RunnerSettings, WORKSPACE_DIR};
use turnlog_command_line::connection::default_dev_dir;
use turnlog_command_line::{output, shutdown};
use turnlog_egress::Rule;
use turnlog_host::server::Cors;
use turnlog_host::{Host, Settings, Sizes, telemetry};
use turnlog_local::{Folder, Nats, NatsOptions, Postgres};

use crate::scripted_model;
use crate::serve::{self, Service};

const TENANT: &str = "dev";
/// It exists exactly while the server is ready, so that scripts can wait for it.
const ENV_FILE: &str = "env";
const API_KEY_FILE: &str = "api-key";
const ADMIN_KEY_FILE: &str = "admin-key";
const SECRET_KEY_FILE: &str = "secret-key";

const EXAMPLES: &str = "\
Examples:
  turnlog dev
  turnlog dev --data-dir /tmp/turnlog --listen 127.0.0.1:0

Once it is ready, DIR/env holds its address and keys. Load them with: set -a; . DIR/env; set +a";

/// Run everything on this machine, with a private Postgres and NATS
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Dev {
    /// Where to keep the data [default: ~/.local/share/turnlog/dev]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    /// Where to serve. Port 0 takes any free one
    #[arg(long, env = "TURNLOG_LISTEN", default_value = "127.0.0.1:7420", value_name = "ADDR")]
    listen: String,

    /// What agents, webhooks and sign-in may reach besides public addresses, as for `turnlog serve`
    #[arg(long, env = "TURNLOG_EGRESS_ALLOW", default_value = "all", value_name = "LIST")]
    egress_allow: Rule,

    /// The bucket that keeps files, as for `turnlog serve` [default: Postgres]
    #[arg(long, env = "TURNLOG_BLOB_STORE", value_name = "URL")]
    blob_store: Option<String>,

    #[command(flatten)]
    cors: Cors,

    #[command(flatten)]
    sizes: Sizes,

    #[command(flatten)]
    runner: RunnerSettings,
}

impl Dev {
    pub async fn run(mut self) -> Result<()> {
        turnlog_local::require_servers()?;
        let telemetry = telemetry::init("dev")?;
        let draining = shutdown::on_signal();

        let folder = Folder::claim(&self.data_dir.map_or_else(default_dev_dir, Ok)?).await?;
        withdraw_env(&folder);
        let (listener, address) = serve::listen(&self.listen).await?;
        let (postgres, nats) = tokio::try_join!(
            Postgres::start(folder.join("postgres")),
            Nats::start(folder.join("nats"), NatsOptions::default())
        )?;

        let settings = Settings {
            database_url: postgres.url().to_owned(),
            nats_url: nats.url().to_owned(),
            blob_store: self.blob_store,
            admin_key: Some(folder.secret(ADMIN_KEY_FILE)?),
            secret_key: Some(folder.secret(SECRET_KEY_FILE)?),
            default_quotas: None,
            egress_allow: Some(self.egress_allow),
            nats_files: Default::default(),
            tls_files: Default::default(),
            cors: self.cors,
            sizes: self.sizes,
        };
        self.runner.workspace_dir.get_or_insert_with(|| folder.join(WORKSPACE_DIR));

        let served = tokio::select! {
            served = serve_all(&folder, settings, &self.runner, listener, address, draining) => served,
            error = postgres.exited() => Err(error.into()),
            error = nats.exited() => Err(error.into()),
        };

        withdraw_env(&folder);
        tokio::join!(postgres.stop(), nats.stop(), telemetry.shutdown());
        served
    }
}

async fn serve_all(
    folder: &Folder,
    settings: Settings,
    runner: &RunnerSettings,
    listener: TcpListener,
    mut address: SocketAddr,
    draining: CancellationToken,
) -> Result<()> {
    let host = Host::start(settings, draining).await?;
    let api = serve::start(Service::value_variants(), &host, runner).await?.public(scripted_model::routes());
    let api_key = api_key(folder, &host).await?;
    host.ready().wait_for(|ready| *ready).await?;

    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let Settings { database_url, nats_url, admin_key, .. } = &host.settings;
    let variables = [
        format!("TURNLOG_URL=http://{address}"),
        format!("TURNLOG_API_KEY={api_key}"),
        format!("TURNLOG_ADMIN_KEY={}", admin_key.as_deref().unwrap_or_default()),
        format!("DATABASE_URL={database_url}"),
        format!("NATS_URL={nats_url}"),
    ];
    folder.write(ENV_FILE, &variables.join("\n"))?;

    let env_file = folder.join(ENV_FILE);
    output::line(format!(
        "Turnlog is ready at http://{address}\n  console:  http://{address}/#key={api_key}\n  \
         key:      {api_key}\n  settings: {}",
        env_file.display()
    ))?;
    turnlog_access::serve(host, listener, api).await
}

/// The key of the tenant `dev`. The database keeps only its hash, so the folder keeps the key.
async fn api_key(folder: &Folder, host: &Host) -> Result<String> {
    if let Some(key) = folder.read(API_KEY_FILE)?
        && host.store.is_live_key(&key).await?
    {
        return Ok(key);
    }

    let key = match host.store.create_tenant(TENANT, None).await? {
        Some((_, created)) => created.api_key,
        None => {
            host.store.create_first_key(TENANT).await?.context("the tenant `dev` cannot be given a key")?
        }
    };
    folder.write(API_KEY_FILE, &key)?;
    Ok(key)
}

fn withdraw_env(folder: &Folder) {
    // If it is there and cannot be removed, writing it fails too, and says why.
    std::fs::remove_file(folder.join(ENV_FILE)).ok();
}
