//! Private Postgres and NATS servers on loopback.
//!
//! Each lives in a folder of its own, which holds its data, its secret, its port and its log. None outlives
//! the process that started it, however that ends, and none hears the Ctrl-C meant for that process.

mod error;
mod folder;
mod nats;
mod postgres;
mod process;
mod programs;
mod server;

pub use error::Error;
pub use folder::Folder;
pub use nats::{Nats, NatsOptions};
pub use postgres::{Postgres, SmallDisk};
pub use process::{Process, Signal, tethered};
pub use programs::require_servers;
pub use server::Server;
