//! All NATS subjects and routing.
//!
//! NATS only carries. Any message may be lost, and the server may be killed or emptied at any moment: a
//! sender retries, and a follower reads what it missed from Postgres. So core NATS is all that is used.

mod alarm;
mod changes;
mod commands;
mod commits;
mod interest;
mod pieces;
mod roster;
mod security;
mod subject;
mod work;

use std::path::PathBuf;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::{ConnectOptions, Event};

pub use commands::{Answer, ReplyAddress, SenderId};
pub use commits::{Notice, Topic};
pub use interest::{INTEREST_INTERVAL, Interest};
pub use roster::{Presence, ReducerId, Roster};
pub use security::NatsFiles;

/// How many messages wait for a subscriber before the client drops further ones.
const SUBSCRIPTION_CAPACITY: usize = 4_096;
/// Short, so that a connection which died in silence is soon noticed.
const PING_INTERVAL: Duration = Duration::from_secs(5);
const MAX_RECONNECT_DELAY: Duration = Duration::from_millis(500);

/// Why the bus could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address is malformed.
    #[error("the NATS address is not valid: {0}")]
    Address(#[from] std::io::Error),
    /// A file of credentials or certificates is missing or malformed.
    #[error("cannot use {} for NATS: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: std::io::Error,
    },
    /// The client could not be set up.
    #[error("connecting to NATS: {0}")]
    Connect(#[from] async_nats::ConnectError),
    /// The client has been closed.
    #[error("subscribing on NATS: {0}")]
    Subscribe(#[from] async_nats::SubscribeError),
}

/// A connection to NATS, which mends itself. Clones share it.
#[derive(Clone, Debug)]
pub struct Bus {
    client: async_nats::Client,
}

impl Bus {
    /// Starts to connect to one of `urls`, which are separated by commas. The first may hold
    /// `user:password@` or `token@`.
    pub async fn connect(urls: &str, files: &NatsFiles) -> Result<Bus, Error> {
        let prepare = async || {
            let (servers, options) = security::split_credentials(urls)?;
            Ok::<_, Error>((servers, tuned(files.apply(options).await?)))
        };

        // Only an attempt that is not retried tells why it failed, as for a certificate that is not trusted.
        let (servers, options) = prepare().await?;
        match options.connect(servers).await {
            Ok(client) => return Ok(Bus { client }),
            Err(error) => tracing::warn!(%error, "waiting for NATS at NATS_URL"),
        }

        let (servers, options) = prepare().await?;
        Ok(Bus { client: options.retry_on_initial_connect().connect(servers).await? })
    }

    /// Whether a server is connected at this moment.
    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// Waits until what has been published has left this process, or failed to.
    pub async fn flush(&self) {
        if self.is_connected() {
            log_dropped(self.client.flush().await);
        }
    }
}

fn tuned(options: ConnectOptions) -> ConnectOptions {
    options
        .name("turnlog")
        .subscription_capacity(SUBSCRIPTION_CAPACITY)
        .ping_interval(PING_INTERVAL)
        .reconnect_delay_callback(|attempt| {
            MAX_RECONNECT_DELAY.min(Duration::from_millis(50 * attempt as u64))
        })
        .event_callback(async |event| match event {
            Event::Disconnected | Event::ServerError(_) | Event::SlowConsumer(_) => {
                tracing::warn!("NATS: {event}")
            }
            _ => tracing::debug!("NATS: {event}"),
        })
}

/// A message that could not be sent is one more lost message, which every user of the bus survives.
fn log_dropped(result: Result<(), impl std::fmt::Display>) {
    if let Err(error) = result {
        tracing::debug!(%error, "a message was not sent");
    }
}
