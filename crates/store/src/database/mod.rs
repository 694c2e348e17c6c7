//! Reaching Postgres, so that no failure of it or of the network outlasts its cause.
//!
//! Every statement runs on a [`Connection`], which gives up on a server that has gone silent. The server has limits
//! of its own, for a process that has frozen.

mod connection;
mod pool;
mod server;
mod suitability;

pub(crate) use self::connection::Connection;
pub(crate) use self::pool::{Pool, Transaction};
pub(crate) use self::server::{Server, Workload};
