//! Several NATS servers that route to each other.

use std::net::TcpListener;
use std::ops::Range;

use anyhow::ensure;
use tempfile::TempDir;
use turnlog_local::Nats;
use uuid::Uuid;

/// Below those of clients and of outgoing connections, so that none takes a node's port while it is down.
const ROUTE_PORTS: Range<u16> = 15_000..20_000;

/// A cluster of NATS servers, for a [`Cluster`](crate::Cluster)'s `NATS_URL`.
pub struct NatsCluster {
    /// The servers, for a test to kill and restart.
    pub nodes: Vec<Nats>,
    token: String,
    _folder: TempDir,
}

impl NatsCluster {
    /// Starts the servers. They tell clients nothing of each other, so a client knows only those that it is given.
    pub async fn start(node_count: usize) -> anyhow::Result<NatsCluster> {
        let folder = TempDir::with_prefix("turnlog-nats-")?;
        let [name, token] = [(); 2].map(|()| Uuid::new_v4().simple().to_string());
        let ports = free_ports(node_count)?;
        let routes: Vec<String> = ports.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect();

        let starts = ports.iter().map(async |port| {
            let config = format!(
                "authorization {{ token: {token:?} }}
                 cluster {{ name: {name:?}, listen: \"127.0.0.1:{port}\", routes: {routes:?}, no_advertise: true }}"
            );
            Nats::start_configured(folder.path().join(port.to_string()), &config).await
        });
        let nodes = futures::future::try_join_all(starts).await?;
        Ok(NatsCluster { nodes, token, _folder: folder })
    }

    /// The addresses of all, separated by commas. The first holds the token.
    pub fn urls(&self) -> String {
        let urls: Vec<&str> = self.nodes.iter().map(Nats::url).collect();
        urls.join(",").replacen("://", &format!("://{}@", self.token), 1)
    }
}

/// The search begins at random, since other tests may be searching too.
fn free_ports(count: usize) -> anyhow::Result<Vec<u16>> {
    let start = Uuid::new_v4().as_fields().0 as usize % ROUTE_PORTS.len();
    let candidates = ROUTE_PORTS.cycle().skip(start).take(ROUTE_PORTS.len());

    let ports: Vec<u16> =
        candidates.filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).take(count).collect();
    ensure!(ports.len() == count, "too few ports are free on loopback");
    Ok(ports)
}
