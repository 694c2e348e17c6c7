//! What is harmed: two replicas of each service, NATS, and a Postgres that they reach through a relay.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::TempDir;
use tokio::process::Command;
use turnlog_client::Client;
use turnlog_testbed::{Cluster, Node, Relay, Service};

pub const REPLICAS: usize = 2;
/// Short, so that a dead runner's runs are taken over between one fault and the next.
const LEASE_MS: &str = "2000";
/// Short, so that faults also strike while logs are being sealed.
const SEAL_AFTER_MS: &str = "500";
/// Read models that have not caught up by now never will.
const PROJECTION_LIMIT: Duration = Duration::from_secs(60);

pub struct Stage {
    // Fields drop in this order: the services before their database.
    pub cluster: Cluster,
    pub relay: Relay,
    pub primary: Node,
    /// Only while it waits to be promoted.
    pub standby: Option<Node>,
    binary: PathBuf,
    api_key: String,
}

impl Stage {
    pub async fn start(binary: &Path) -> Result<Stage> {
        let (primary, relay) = Node::start().await?;

        let builder = Cluster::builder(binary)
            .env("DATABASE_URL", relay.database_url())
            .env("TURNLOG_LEASE_MS", LEASE_MS)
            .env("TURNLOG_SEAL_AFTER_MS", SEAL_AFTER_MS);
        let builder =
            Service::ALL.iter().fold(builder, |builder, service| builder.replicas(*service, REPLICAS));
        let cluster = builder.start().await?;

        let api_key = cluster.tenant("chaos").await?.api_key;
        Ok(Stage { cluster, relay, primary, standby: None, binary: binary.to_owned(), api_key })
    }

    /// A client for each pair of an ingest and a projector. Each waits out any outage.
    pub fn clients(&self) -> Result<Vec<Client>> {
        let client = |pair: usize| {
            let ingest = self.cluster.replica(Service::Ingest, pair % REPLICAS);
            let projector = self.cluster.replica(Service::Projector, pair / REPLICAS);
            let builder = Client::builder(ingest.url(), &self.api_key).projector_url(projector.url());
            Ok(builder.retry_for(Duration::MAX).build()?)
        };
        (0..REPLICAS * REPLICAS).map(client).collect()
    }

    /// Waits for the read models to catch up, and gives the sessions whose did not.
    pub async fn lagging_sessions(&self) -> Result<Vec<String>> {
        let mut database = self.primary.connect().await?;
        let start = Instant::now();

        loop {
            let query = sqlx::query_scalar("SELECT DISTINCT session_id FROM unprojected");
            let lagging = query.fetch_all(&mut database).await?;
            if lagging.is_empty() || start.elapsed() > PROJECTION_LIMIT {
                return Ok(lagging);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Runs `turnlog admin verify --json`.
    pub async fn verify(&self) -> Result<Output> {
        let mut command = Command::new(&self.binary);
        command.env_clear().args(["admin", "verify", "--json"]);
        command
            .env("TURNLOG_URL", self.cluster.ingest_url())
            .env("TURNLOG_ADMIN_KEY", self.cluster.admin_key());
        command.env("TURNLOG_PROJECTOR_URL", self.cluster.projector_url());
        Ok(command.output().await?)
    }

    /// Copies the services' logs to a folder that outlives this process.
    pub fn keep_logs(&self) -> Result<PathBuf> {
        let folder = TempDir::with_prefix("turnlog-chaos-logs-")?.keep();

        for service in Service::ALL {
            for index in 0..REPLICAS {
                let log = self.cluster.replica(*service, index).log();
                std::fs::write(folder.join(format!("{}-{index}.log", service.name())), log)?;
            }
        }
        Ok(folder)
    }
}
