//! What is harmed: two replicas of each service, NATS, and a Postgres that they reach through a relay. Across
//! machines, NATS is a cluster, Postgres has a synchronous standby, and files are in a bucket.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::TryFutureExt;
use tempfile::TempDir;
use tokio::process::Command;
use turnlog_client::Client;
use turnlog_testbed::{Cluster, NatsCluster, Node, Relay, Seaweed, Service};

use crate::network::{Machine, Network};

pub const REPLICAS: usize = 2;
pub const NATS_NODES: usize = 3;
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
    /// On one machine, only while it waits to be promoted.
    standby: Option<Node>,
    /// Which of the two database machines has the primary.
    primary_place: usize,
    nats: NatsCluster,
    pub bucket: Option<Seaweed>,
    pub network: Network,
    binary: PathBuf,
    api_key: String,
}

impl Stage {
    pub async fn start(binary: &Path, mut network: Network) -> Result<Stage> {
        let primary = network.on(Machine::Postgres(0), Node::start_alone()).await?;
        let relay = network.on(Machine::Proxy, Relay::start(primary.postgres.url())).await?;

        let node_count = if network.has_machines() { NATS_NODES } else { 1 };
        let mut nats = NatsCluster::plan(node_count)?;
        for index in 0..node_count {
            network.on(Machine::Nats(index), nats.start_node()).await?;
        }

        let mut builder = Cluster::builder(binary)
            .env("DATABASE_URL", relay.database_url())
            .env("NATS_URL", nats.urls())
            .env("TURNLOG_LEASE_MS", LEASE_MS)
            .env("TURNLOG_SEAL_AFTER_MS", SEAL_AFTER_MS);
        let (mut bucket, mut standby) = (None, None);
        if network.has_machines() {
            builder = bucket.insert(network.on(Machine::Bucket, Seaweed::start()).await?).serve(builder);
            standby = Some(network.on(Machine::Postgres(1), primary.start_synchronous_standby()).await?);
        }

        let mut cluster = Service::ALL
            .iter()
            .fold(builder, |builder, service| builder.replicas(*service, 0))
            .start()
            .await?;
        for service in Service::ALL {
            for index in 0..REPLICAS {
                network.on(Machine::Replica(*service, index), cluster.add_replica(*service)).await?;
            }
        }

        let (api_key, binary) = (cluster.tenant("chaos").await?.api_key, binary.to_owned());
        Ok(Stage {
            cluster,
            relay,
            primary,
            standby,
            primary_place: 0,
            nats,
            bucket,
            network,
            binary,
            api_key,
        })
    }

    pub async fn restart(&mut self, service: Service, index: usize) -> Result<()> {
        self.network.on(Machine::Replica(service, index), self.cluster.restart(service, index)).await
    }

    pub async fn kill_nats(&self, index: usize) {
        self.nats.nodes[index % self.nats.nodes.len()].kill().await;
    }

    pub async fn restart_nats(&mut self, index: usize) -> Result<()> {
        let index = index % self.nats.nodes.len();
        self.network.on(Machine::Nats(index), self.nats.nodes[index].restart().err_into()).await
    }

    pub async fn restart_primary(&mut self) -> Result<()> {
        self.network
            .on(Machine::Postgres(self.primary_place), self.primary.postgres.restart().err_into())
            .await
    }

    /// Gives the primary a synchronous standby, unless it has one.
    pub async fn ensure_standby(&mut self) -> Result<()> {
        if self.standby.is_none() {
            let machine = Machine::Postgres(1 - self.primary_place);
            self.standby = Some(self.network.on(machine, self.primary.start_synchronous_standby()).await?);
        }
        Ok(())
    }

    pub async fn promote_standby(&mut self) -> Result<()> {
        (self.primary, self.primary_place) =
            (self.standby.take().context("there is no standby")?, 1 - self.primary_place);
        self.relay.lead_to(self.primary.postgres.url());
        self.primary.promote().await?;
        if self.network.has_machines() { self.ensure_standby().await } else { Ok(()) }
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
