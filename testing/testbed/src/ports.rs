//! Ports on loopback for servers that must be told theirs.

use std::net::TcpListener;
use std::ops::Range;

use anyhow::ensure;
use uuid::Uuid;

/// Below those of Postgres, NATS and outgoing connections, so that none takes a server's port while it is down.
const PORTS: Range<u16> = 10_000..20_000;

/// The search begins at random, since other tests may be searching too.
pub(crate) fn free_ports(count: usize) -> anyhow::Result<Vec<u16>> {
    let start = Uuid::new_v4().as_fields().0 as usize % PORTS.len();
    let candidates = PORTS.cycle().skip(start).take(PORTS.len());

    let ports: Vec<u16> =
        candidates.filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).take(count).collect();
    ensure!(ports.len() == count, "too few ports are free on loopback");
    Ok(ports)
}
