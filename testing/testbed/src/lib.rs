//! Turnlog's services as separate processes, for tests and benchmarks.
//!
//! ```no_run
//! # async fn example() -> anyhow::Result<()> {
//! use turnlog_testbed::{Cluster, Service};
//!
//! let mut cluster = Cluster::builder("target/debug/turnlog").reducers(2).start().await?;
//! let tenant = cluster.tenant("acme").await?;
//!
//! cluster.replica(Service::Reducer, 0).kill().await;
//! cluster.restart(Service::Reducer, 0).await?;
//! # Ok(())
//! # }
//! ```
//!
//! Files go under `TMPDIR`, which a benchmark should point at a real disk.

mod balancer;
mod builder;
mod certificates;
mod cluster;
mod database;
mod deadline;
mod failover;
mod nats_cluster;
mod pgbouncer;
mod ports;
mod relay;
mod replica;
mod seaweed;
mod service;

pub use balancer::Balancer;
pub use builder::Builder;
pub use certificates::Certificates;
pub use cluster::{Cluster, Tenant};
pub use database::Database;
pub use failover::Node;
pub use nats_cluster::NatsCluster;
pub use pgbouncer::PgBouncer;
pub use relay::{Cut, Relay};
pub use replica::Replica;
pub use seaweed::Seaweed;
pub use service::Service;
