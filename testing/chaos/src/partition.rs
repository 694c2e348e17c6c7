//! Which machines lose touch with which.

use std::fmt;

use rand::RngExt;
use rand::rngs::SmallRng;
use turnlog_testbed::Service;

use crate::network::{Link, Machine};
use crate::stage::{NATS_NODES, REPLICAS};

#[derive(Clone, Copy, Debug)]
pub struct Partition {
    sides: Sides,
    is_one_way: bool,
}

#[derive(Clone, Copy, Debug)]
enum Sides {
    ServiceAndDatabase,
    ServiceAndNats,
    ServiceAndBucket,
    ServiceAndClients,
    ServiceAndAll,
    NatsAndNats,
    ProxyAndPostgres,
    PrimaryAndStandby,
}

impl Partition {
    pub fn all() -> impl Iterator<Item = Partition> {
        use Sides::*;
        let of_services =
            [ServiceAndDatabase, ServiceAndNats, ServiceAndBucket, ServiceAndClients, ServiceAndAll];
        let sides = of_services.into_iter().chain([NatsAndNats, ProxyAndPostgres, PrimaryAndStandby]);
        sides.flat_map(|sides| [false, true].map(|is_one_way| Partition { sides, is_one_way }))
    }

    /// Draws the machines, and for one way the direction.
    pub fn links(self, random: &mut SmallRng) -> Vec<Link> {
        let mut replica = |services: &[Service]| {
            Machine::Replica(
                services[random.random_range(0..services.len())],
                random.random_range(0..REPLICAS),
            )
        };
        let nats = (0..NATS_NODES).map(Machine::Nats).collect();

        let (one, others): (Machine, Vec<Machine>) = match self.sides {
            Sides::ServiceAndDatabase => (replica(Service::ALL), vec![Machine::Proxy]),
            Sides::ServiceAndNats => (replica(Service::ALL), nats),
            Sides::ServiceAndBucket => {
                (replica(&[Service::Ingest, Service::Reducer, Service::Projector]), vec![Machine::Bucket])
            }
            Sides::ServiceAndClients => (
                replica(&[Service::Ingest, Service::Projector, Service::AgentRunner]),
                vec![Machine::Clients],
            ),
            Sides::ServiceAndAll => (replica(Service::ALL), Machine::all()),
            Sides::NatsAndNats => (Machine::Nats(random.random_range(0..NATS_NODES)), nats),
            Sides::ProxyAndPostgres => (Machine::Proxy, vec![Machine::Postgres(0), Machine::Postgres(1)]),
            Sides::PrimaryAndStandby => (Machine::Postgres(0), vec![Machine::Postgres(1)]),
        };

        let is_outward = random.random_bool(0.5);
        let both =
            others.into_iter().filter(|other| *other != one).flat_map(|other| [(one, other), (other, one)]);
        both.filter(|(from, _)| !self.is_one_way || (*from == one) == is_outward).collect()
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (one, other) = match self.sides {
            Sides::ServiceAndDatabase => ("service", "database"),
            Sides::ServiceAndNats => ("service", "NATS"),
            Sides::ServiceAndBucket => ("service", "bucket"),
            Sides::ServiceAndClients => ("service", "clients"),
            Sides::ServiceAndAll => ("service", "all"),
            Sides::NatsAndNats => ("NATS", "NATS"),
            Sides::ProxyAndPostgres => ("proxy", "Postgres"),
            Sides::PrimaryAndStandby => ("primary", "standby"),
        };
        write!(formatter, "part {one} and {other}{}", if self.is_one_way { ", one way" } else { "" })
    }
}
