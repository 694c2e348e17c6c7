//! Several NATS servers that route to each other.

use tempfile::TempDir;
use turnlog_local::Nats;
use uuid::Uuid;

use crate::ports::free_ports;

/// A cluster of NATS servers, for a [`Cluster`](crate::Cluster)'s `NATS_URL`.
pub struct NatsCluster {
    /// The servers, for a test to kill and restart.
    pub nodes: Vec<Nats>,
    name: String,
    token: String,
    route_ports: Vec<u16>,
    folder: TempDir,
}

impl NatsCluster {
    /// Starts the servers. They tell clients nothing of each other, so a client knows only those that it is given.
    pub async fn start(node_count: usize) -> anyhow::Result<NatsCluster> {
        let mut cluster = NatsCluster::plan(node_count)?;
        for _ in 0..node_count {
            cluster.start_node().await?;
        }
        Ok(cluster)
    }

    /// A cluster of so many servers, none of which has started.
    pub fn plan(node_count: usize) -> anyhow::Result<NatsCluster> {
        let [name, token] = [(); 2].map(|()| Uuid::new_v4().simple().to_string());
        let (route_ports, folder) = (free_ports(node_count)?, TempDir::with_prefix("turnlog-nats-")?);
        Ok(NatsCluster { nodes: Vec::new(), name, token, route_ports, folder })
    }

    /// Starts the next server.
    pub async fn start_node(&mut self) -> anyhow::Result<()> {
        let NatsCluster { name, token, route_ports, .. } = &self;
        let routes: Vec<String> = route_ports.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect();
        let port = route_ports[self.nodes.len()];

        let config = format!(
            "authorization {{ token: {token:?} }}
             cluster {{ name: {name:?}, listen: \"127.0.0.1:{port}\", routes: {routes:?}, no_advertise: true }}"
        );
        self.nodes.push(Nats::start_configured(self.folder.path().join(port.to_string()), &config).await?);
        Ok(())
    }

    /// The addresses of all, separated by commas. The first holds the token.
    pub fn urls(&self) -> String {
        let urls: Vec<&str> = self.nodes.iter().map(Nats::url).collect();
        urls.join(",").replacen("://", &format!("://{}@", self.token), 1)
    }
}
