//! Machines, as network namespaces, and the packets that are dropped between them.
//!
//! This process's own namespace is the router, and the clients' machine. Every server still listens on loopback, and is
//! called there: each machine forwards a port to whichever other one owns it. So the servers start as in any test, and
//! yet all that passes between two of them crosses a link that can be cut.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsFd;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use tokio::runtime::{Builder, Runtime};
use turnlog_testbed::Service;

use crate::stage::{NATS_NODES, REPLICAS};

/// From here on, each machine has a range of its own for the ports that the system picks.
const FIRST_PICKED_PORT: usize = 32_768;
const PICKED_PORTS: usize = 2_000;
/// How `/proc` writes the state of a listening socket.
const LISTENING: &str = "0A";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Machine {
    /// With the model, the tools and the webhook's receiver.
    Clients,
    Replica(Service, usize),
    Nats(usize),
    /// The database's one address, which leads to the primary.
    Proxy,
    Postgres(usize),
    Bucket,
}

/// The packets from one machine to another.
pub type Link = (Machine, Machine);

/// With no machines, everything runs here.
#[derive(Default)]
pub struct Network {
    namespaces: BTreeMap<Machine, Namespace>,
    /// The ports that servers have chosen for themselves.
    owners: BTreeMap<usize, Machine>,
}

struct Namespace {
    file: Arc<File>,
    /// For the tasks that outlast the call which began them. It is `None` only while this is dropped.
    runtime: Option<Runtime>,
}

impl Machine {
    pub fn all() -> Vec<Machine> {
        let replicas = Service::ALL
            .iter()
            .flat_map(|service| (0..REPLICAS).map(|index| Machine::Replica(*service, index)));
        let others = [Machine::Proxy, Machine::Postgres(0), Machine::Postgres(1), Machine::Bucket];
        [Machine::Clients]
            .into_iter()
            .chain(replicas)
            .chain((0..NATS_NODES).map(Machine::Nats))
            .chain(others)
            .collect()
    }

    fn number(self) -> usize {
        Machine::all().iter().position(|machine| *machine == self).unwrap_or_default()
    }

    fn address(self) -> String {
        format!("10.0.0.{}", self.number() + 1)
    }

    fn picked_ports(self) -> [usize; 2] {
        [0, PICKED_PORTS - 1].map(|offset| FIRST_PICKED_PORT + self.number() * PICKED_PORTS + offset)
    }
}

impl Network {
    /// Makes the machines. It refuses unless this process has a network that nothing else uses.
    pub fn create() -> Result<Network> {
        let interfaces = fs::read_to_string("/proc/self/net/route")?.lines().skip(1).count();
        ensure!(
            interfaces == 0,
            "--hosts needs a network namespace of its own; run it through scripts/chaos"
        );
        let (mut network, router) = (Network::default(), Machine::Clients.address());
        network.namespaces.insert(Machine::Clients, Namespace::open("/proc/self/ns/net")?);

        for machine in Machine::all().into_iter().skip(1) {
            let (name, address) = (format!("host{}", machine.number()), machine.address());
            let setup = format!(
                "netns add {name}\nlink add {name} type veth peer name eth0 netns {name}\n\
                 address add {router} peer {address} dev {name}\nlink set {name} up"
            );
            feed("ip", &["-batch", "-"], &setup)?;

            let setup = format!(
                "address add {address} peer {router} dev eth0\nlink set eth0 up\nroute add default via {router}"
            );
            feed("ip", &["-netns", &name, "-batch", "-"], &setup)?;
            network.namespaces.insert(machine, Namespace::open(&format!("/run/netns/{name}"))?);
        }

        for (machine, namespace) in &network.namespaces {
            namespace.enter(|| {
                let [first, last] = machine.picked_ports();
                fs::write("/proc/sys/net/ipv4/ip_local_port_range", format!("{first} {last}"))?;
                fs::write("/proc/sys/net/ipv4/conf/all/route_localnet", "1")?;
                fs::write("/proc/sys/net/ipv4/ip_forward", "1")?;
                feed("ip", &["-batch", "-"], "link set lo up")?;
                nft(&include_str!("network.nft").replace("$SELF", &machine.address()))
            })?;
        }
        network.publish().map(|()| network)
    }

    pub fn has_machines(&self) -> bool {
        !self.namespaces.is_empty()
    }

    /// Does `work` on a machine, where the processes that it starts then run.
    pub async fn on<T: Send>(
        &mut self,
        machine: Machine,
        work: impl Future<Output = Result<T>> + Send,
    ) -> Result<T> {
        let Some(namespace) = self.namespaces.get(&machine) else { return work.await };
        let runtime = namespace.runtime.as_ref().context("the machine is gone")?;
        let (done, ports) = tokio::task::block_in_place(|| {
            namespace.enter(|| Ok((runtime.block_on(work)?, listening_ports()?)))
        })?;

        let known = self.owners.clone();
        self.owners
            .extend(ports.into_iter().filter(|port| *port < FIRST_PICKED_PORT).map(|port| (port, machine)));
        if self.owners != known {
            self.publish()?;
        }
        Ok(done)
    }

    /// Drops the packets of these links, and of no other.
    pub fn cut(&self, links: &[Link]) -> Result<()> {
        if !self.has_machines() {
            return Ok(());
        }
        let add = |(from, to): &Link| {
            format!("add element turnlog cut {{ {} . {} }}\n", from.address(), to.address())
        };
        nft(&format!("flush set turnlog cut\n{}", links.iter().map(add).collect::<String>()))
    }

    /// How many packets have been dropped.
    pub fn dropped_count(&self) -> Result<usize> {
        let listed = feed("nft", &["--json", "list", "counter", "turnlog", "dropped"], "")?;
        let listed: serde_json::Value = serde_json::from_slice(&listed)?;
        Ok(listed["nftables"][1]["counter"]["packets"].as_u64().context("there is no counter")? as usize)
    }

    /// Tells each machine who owns the ports that are not its own.
    fn publish(&self) -> Result<()> {
        let picked = Machine::all()
            .into_iter()
            .map(|owner| (owner.picked_ports().map(|port| port.to_string()).join("-"), owner));
        let owners: Vec<_> =
            picked.chain(self.owners.iter().map(|(port, owner)| (port.to_string(), *owner))).collect();

        self.namespaces.iter().try_for_each(|(machine, namespace)| {
            let others = owners.iter().filter(|(_, owner)| owner != machine);
            let elements: Vec<String> =
                others.map(|(ports, owner)| format!("{ports} : {}", owner.address())).collect();
            namespace.enter(|| {
                nft(&format!(
                    "flush map turnlog owners\nadd element turnlog owners {{ {} }}",
                    elements.join(", ")
                ))
            })
        })
    }
}

impl Namespace {
    fn open(path: &str) -> Result<Namespace> {
        let file = Arc::new(File::open(path)?);
        let entered = Arc::clone(&file);
        let enter = move || join(&entered).expect("a namespace of this process's making should let it in");
        let runtime =
            Builder::new_multi_thread().worker_threads(1).on_thread_start(enter).enable_all().build()?;
        Ok(Namespace { file, runtime: Some(runtime) })
    }

    /// A namespace belongs to a thread, so `work` gets one of its own.
    fn enter<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let done = std::thread::scope(|scope| scope.spawn(|| join(&self.file).and_then(|()| work())).join());
        done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn join(namespace: &File) -> Result<()> {
    Ok(move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?)
}

fn listening_ports() -> Result<Vec<usize>> {
    let port = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTENING, ..] => usize::from_str_radix(local.split_once(':')?.1, 16).ok(),
        _ => None,
    };
    Ok(fs::read_to_string("/proc/thread-self/net/tcp")?.lines().filter_map(port).collect())
}

fn nft(commands: &str) -> Result<()> {
    feed("nft", &["--file", "-"], commands).map(drop)
}

/// Runs a program on `input`, and gives its output.
fn feed(program: &str, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
    let mut command = Command::new(program);
    let mut child = command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context(program.to_owned())?;
    child.stdin.take().context("it has no input")?.write_all(input.as_bytes())?;

    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{program} refused: {input}");
    Ok(output.stdout)
}
