//! A load balancer of connections, such as a Kubernetes service is. It knows nothing of calls, and retries none.

use std::io;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Replica;

/// One address before a service's replicas. Dropping it cuts its connections.
pub struct Balancer {
    url: String,
    target: watch::Sender<String>,
    _accepting: JoinSet<()>,
}

impl Balancer {
    /// Starts to carry connections to `replica`.
    pub async fn before(replica: &Replica) -> io::Result<Balancer> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let (target, targets) = watch::channel(replica.address().to_owned());

        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(carry(client, targets.borrow().clone()));
            }
        });
        Ok(Balancer { url, target, _accepting: accepting })
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Carries new connections to `replica`. Those that are open stay where they are.
    pub fn turn_to(&self, replica: &Replica) {
        self.target.send_replace(replica.address().to_owned());
    }
}

async fn carry(mut client: TcpStream, address: String) -> io::Result<()> {
    let mut server = TcpStream::connect(address).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}
