//! The faults: which there are, how each is done and undone, and how long appends waited for it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::Result;
use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use tokio::time::{sleep, timeout};
use turnlog_testbed::{Cut, Service};

use crate::partition::Partition;
use crate::pulse::Pulse;
use crate::stage::{NATS_NODES, REPLICAS, Stage};

/// Appends that have not come back by now never will, and the checker says so.
const RECOVERY_LIMIT: Duration = Duration::from_secs(60);
/// How often a second fault strikes while the first lasts.
const SHARE_OF_PAIRS: f64 = 0.3;
/// How often a fault outlasts every lease and every wait for a heartbeat.
const SHARE_OF_LONG_ONES: f64 = 0.25;
/// Longer than any deadline, lease or retry of Turnlog's.
const LONG_PAUSE: Duration = Duration::from_secs(40);
/// Not ingest, whose clients would only wait for it.
const LONG_PAUSED: [Service; 3] = [Service::Reducer, Service::Projector, Service::AgentRunner];
/// The slow faults are in one deal of this many, or a run would have time for little else.
const DEALS_PER_SLOW_ONE: usize = 4;
/// How many partitions come with each other fault, across machines.
const PARTITIONS_AT_ONCE: RangeInclusive<usize> = 0..=10;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Kill(Service),
    Pause(Service),
    KillNats,
    CrashPostgres,
    CutCommit(Cut),
    SilenceConnections,
    LongPause,
    PromoteStandby,
}

#[derive(Clone, Copy)]
struct Fault {
    kind: Kind,
    replica: usize,
    nats_node: usize,
}

#[derive(Default)]
struct Tally {
    count: usize,
    /// The longest wait of any append, for each time that it struck alone.
    stalls: Vec<Duration>,
}

pub struct Faults {
    random: SmallRng,
    /// Dealt like cards, so that even a short run has every kind.
    deck: Vec<Kind>,
    partition_deck: Vec<Partition>,
    deal_count: usize,
    tallies: BTreeMap<String, Tally>,
    longest_stall: Duration,
}

impl Faults {
    pub fn new(random: SmallRng) -> Faults {
        Faults {
            random,
            deck: Vec::new(),
            partition_deck: Vec::new(),
            deal_count: 0,
            tallies: BTreeMap::new(),
            longest_stall: Duration::ZERO,
        }
    }

    pub fn has_dealt_every_kind(&self) -> bool {
        Kind::all().iter().all(|kind| self.tallies.contains_key(&kind.to_string()))
    }

    pub fn count(&self) -> usize {
        self.tallies.values().map(|tally| tally.count).sum()
    }

    /// Does a fault or two, and across machines some partitions, lets them last, undoes them, and waits until appends flow again.
    pub async fn strike(&mut self, stage: &mut Stage, pulse: &Pulse) -> Result<()> {
        let mut faults = vec![self.deal()];
        // A slow fault comes alone, so that each has a stall to report.
        let can_pair = !faults[0].kind.is_slow() && !self.deck.last().is_some_and(|next| next.is_slow());
        if self.random.random_bool(SHARE_OF_PAIRS) && can_pair && !self.deck.is_empty() {
            faults.push(self.deal());
        }
        // A cut waits for a commit, which another fault could keep from coming.
        faults.sort_by_key(|fault| !matches!(fault.kind, Kind::CutCommit(_)));

        let is_long = self.random.random_bool(SHARE_OF_LONG_ONES);
        let length_ms = self.random.random_range(if is_long { 3_000..6_000 } else { 0..500 });
        sleep(Duration::from_millis(self.random.random_range(50..300))).await;

        for fault in &faults {
            fault.begin(stage).await?;
        }
        let is_parted = stage.network.has_machines() && !faults[0].kind.is_slow();
        let partitions = if is_parted { self.deal_partitions() } else { Vec::new() };
        let links: Vec<_> =
            partitions.iter().flat_map(|partition| partition.links(&mut self.random)).collect();
        stage.network.cut(&links)?;

        let drawn = Duration::from_millis(length_ms);
        let lengths =
            faults.iter().map(|fault| fault.kind.length(drawn)).chain(partitions.first().map(|_| drawn));
        sleep(lengths.max().unwrap_or_default()).await;
        stage.network.cut(&[])?;

        // A service starts only once it reaches Postgres and NATS.
        faults.sort_by_key(|fault| matches!(fault.kind, Kind::Kill(_)));
        for fault in &faults {
            fault.end(stage).await?;
        }

        let stall = timeout(RECOVERY_LIMIT, pulse.flowing()).await.unwrap_or(RECOVERY_LIMIT);
        let names = faults.iter().map(|fault| fault.kind.to_string());
        for name in names.chain(partitions.iter().map(Partition::to_string)) {
            let tally = self.tallies.entry(name).or_default();
            tally.count += 1;
            tally.stalls.extend((faults.len() + partitions.len() == 1).then_some(stall));
        }
        self.longest_stall = self.longest_stall.max(stall);
        Ok(())
    }

    fn deal_partitions(&mut self) -> Vec<Partition> {
        if self.partition_deck.len() < *PARTITIONS_AT_ONCE.end() {
            let mut more: Vec<Partition> = Partition::all().collect();
            more.shuffle(&mut self.random);
            self.partition_deck.extend(more);
        }
        self.partition_deck.drain(..self.random.random_range(PARTITIONS_AT_ONCE)).collect()
    }

    fn deal(&mut self) -> Fault {
        loop {
            if let Some(kind) = self.deck.pop() {
                let [replica, nats_node] =
                    [REPLICAS, NATS_NODES].map(|count| self.random.random_range(0..count));
                return Fault { kind, replica, nats_node };
            }
            self.deck = Kind::all();
            self.deck.retain(|kind| !kind.is_slow() || self.deal_count.is_multiple_of(DEALS_PER_SLOW_ONE));
            self.deal_count += 1;
            self.deck.shuffle(&mut self.random);
        }
    }
}

impl Kind {
    fn all() -> Vec<Kind> {
        let of_services =
            Service::ALL.iter().flat_map(|service| [Kind::Kill(*service), Kind::Pause(*service)]);
        let cuts = [Cut::AfterRequest, Cut::BeforeAnswer].map(Kind::CutCommit);
        let slow = [Kind::SilenceConnections, Kind::LongPause, Kind::PromoteStandby];
        of_services.chain([Kind::KillNats, Kind::CrashPostgres]).chain(cuts).chain(slow).collect()
    }

    fn is_slow(self) -> bool {
        matches!(self, Kind::SilenceConnections | Kind::LongPause | Kind::PromoteStandby)
    }

    /// How long it lasts, if it has no length of its own and `drawn` was drawn for it.
    fn length(self, drawn: Duration) -> Duration {
        match self {
            Kind::CutCommit(_) | Kind::SilenceConnections | Kind::PromoteStandby => Duration::ZERO,
            Kind::LongPause => LONG_PAUSE,
            _ => drawn,
        }
    }
}

impl Fault {
    async fn begin(self, stage: &mut Stage) -> Result<()> {
        match self.kind {
            Kind::Kill(service) => stage.cluster.replica(service, self.replica).kill().await,
            Kind::Pause(service) => stage.cluster.replica(service, self.replica).pause(),
            Kind::KillNats => stage.kill_nats(self.nats_node).await,
            Kind::CrashPostgres => stage.primary.postgres.kill().await,
            Kind::CutCommit(cut) => drop(timeout(RECOVERY_LIMIT, stage.relay.cut(cut)).await),
            Kind::SilenceConnections => stage.relay.silence(),
            Kind::LongPause => {
                LONG_PAUSED.iter().for_each(|service| stage.cluster.replica(*service, self.replica).pause());
            }
            // The primary goes as its machine would, without closing a connection.
            Kind::PromoteStandby => {
                stage.ensure_standby().await?;
                stage.relay.silence();
                stage.primary.postgres.kill().await;
            }
        }
        Ok(())
    }

    async fn end(self, stage: &mut Stage) -> Result<()> {
        match self.kind {
            Kind::Kill(service) => stage.restart(service, self.replica).await?,
            Kind::Pause(service) => stage.cluster.replica(service, self.replica).resume(),
            Kind::KillNats => stage.restart_nats(self.nats_node).await?,
            Kind::CrashPostgres => stage.restart_primary().await?,
            Kind::CutCommit(_) | Kind::SilenceConnections => {}
            Kind::LongPause => {
                LONG_PAUSED.iter().for_each(|service| stage.cluster.replica(*service, self.replica).resume());
            }
            Kind::PromoteStandby => stage.promote_standby().await?,
        }
        Ok(())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Kind::Kill(service) => write!(formatter, "kill {}", service.name()),
            Kind::Pause(service) => write!(formatter, "pause {}", service.name()),
            Kind::KillNats => formatter.write_str("kill NATS"),
            Kind::CrashPostgres => formatter.write_str("crash Postgres"),
            Kind::CutCommit(Cut::AfterRequest) => formatter.write_str("cut a commit's request"),
            Kind::CutCommit(Cut::BeforeAnswer) => formatter.write_str("cut a commit's answer"),
            Kind::SilenceConnections => formatter.write_str("silence connections"),
            Kind::LongPause => write!(formatter, "pause replicas for {LONG_PAUSE:?}"),
            Kind::PromoteStandby => formatter.write_str("promote a standby"),
        }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (total, longest) = (self.count(), self.longest_stall);
        writeln!(formatter, "{total} faults. No append waited longer than {longest:.1?}.")?;
        writeln!(formatter, "A stall is the longest that an append waited for a fault that came alone.")?;
        writeln!(formatter, "{:36} count alone  median stall  longest stall", "fault")?;

        for (name, tally) in &self.tallies {
            let mut stalls = tally.stalls.clone();
            stalls.sort();
            let [median, longest] = [stalls.get(stalls.len() / 2), stalls.last()]
                .map(|stall| stall.map_or("-".to_owned(), |stall| format!("{:.2} s", stall.as_secs_f64())));
            writeln!(
                formatter,
                "{name:36} {:>5} {:>5} {median:>13} {longest:>14}",
                tally.count,
                stalls.len()
            )?;
        }
        Ok(())
    }
}
