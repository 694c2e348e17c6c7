//! What Postgres and NATS have in common: a port, a start that waits until they are ready, and an end.

use std::ops::Range;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Error;
use crate::folder::Folder;
use crate::process::{POLL_INTERVAL, Process, Signal};

/// Below the ports that systems give to outgoing connections, so none takes a server's while it is down.
const PORTS: Range<u16> = 20_000..32_000;
const PORT_ATTEMPTS: usize = 20;
/// Postgres may have a crash to recover from.
const START_LIMIT: Duration = Duration::from_secs(300);

/// What sets one kind of server apart.
pub trait Kind {
    const NAME: &str;
    /// What it logs once it takes connections.
    const READY: &str;

    /// The tethered command that serves on `port`. No server runs in the folder when this is called.
    fn command(&self, folder: &Folder, port: u16) -> Result<Command, Error>;

    fn url(&self, port: u16) -> String;
}

/// A [`Postgres`](crate::Postgres) or [`Nats`](crate::Nats) server. Dropping it stops it, and waits for that.
pub struct Server<K> {
    // The process comes before the folder, so that it has stopped by the time the folder is released.
    process: Process,
    pub(crate) folder: Folder,
    pub(crate) kind: K,
    pub(crate) port: u16,
    url: String,
}

impl<K: Kind> Server<K> {
    /// Starts on the folder's last port if that is free, so that a saved URL goes on working.
    pub(crate) async fn launch(folder: Folder, kind: K) -> Result<Self, Error> {
        let last_port = folder.read("port")?.and_then(|port| port.parse().ok());
        let ports = last_port.into_iter().chain(std::iter::repeat_with(|| rand::random_range(PORTS)));

        for port in ports.take(PORT_ATTEMPTS) {
            match run(&folder, &kind, port).await {
                Ok(process) => {
                    folder.write("port", &port.to_string())?;
                    return Ok(Server { url: kind.url(port), process, folder, kind, port });
                }
                Err(Error::Failed { quote, .. })
                    if quote.to_lowercase().contains("address already in use") => {}
                Err(error) => return Err(error),
            }
        }
        Err(folder.failure(format!("{} found no free port on loopback", K::NAME)))
    }

    /// The address to connect to, secret included.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The id of the server's main process.
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Waits until the server exits, and says why it did.
    pub async fn exited(&self) -> Error {
        let status = self.process.exited().await;
        self.folder.failure(format!("{} stopped ({status})", K::NAME))
    }

    /// Stops the server cleanly, without waiting for its clients to leave.
    pub async fn stop(&self) {
        self.process.stop(Signal::INT).await;
    }

    /// Ends the server as a crash would.
    pub async fn kill(&self) {
        self.process.stop(Signal::KILL).await;
    }

    /// Starts the server again at the same URL, stopping it first if it runs.
    pub async fn restart(&mut self) -> Result<(), Error> {
        self.stop().await;
        self.process = run(&self.folder, &self.kind, self.port).await?;
        Ok(())
    }
}

async fn run<K: Kind>(folder: &Folder, kind: &K, port: u16) -> Result<Process, Error> {
    let log = folder.new_log().await?;
    let process = log.spawn(kind.command(folder, port)?)?;
    let deadline = Instant::now() + START_LIMIT;

    while !folder.log_text().contains(K::READY) {
        if let Some(status) = process.status() {
            return Err(folder.failure(format!("{} did not start ({status})", K::NAME)));
        }
        if Instant::now() > deadline {
            return Err(folder.failure(format!("{} was not ready after {START_LIMIT:?}", K::NAME)));
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }

    tracing::debug!(port, pid = process.pid(), "{} is ready", K::NAME);
    Ok(process)
}
