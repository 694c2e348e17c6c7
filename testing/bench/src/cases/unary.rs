//! Appends as plain HTTP calls with JSON, as a multiple of the peer. `wrk` posts the same deltas to both.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;
use turnlog_client::v1::Event;
use turnlog_testbed::Service;
use uuid::Uuid;

use crate::Bench;
use crate::baseline::peer::Peer;
use crate::figure::Figure;
use crate::process::busy_us;
use crate::producers::session_id;
use crate::rate::Rate;
use crate::workload::Agent;

const CONNECTIONS: usize = 256;
const WARM_UP: Duration = Duration::from_secs(1);

pub struct Shape {
    cases: [&'static str; 2],
    events_per_append: usize,
    times_peer: f64,
}

pub const SINGLES: Shape =
    Shape { cases: ["unary-1-event-peer", "unary-1-event-processor"], events_per_append: 1, times_peer: 0.7 };
pub const BATCHES: Shape = Shape {
    cases: ["unary-16-events-peer", "unary-16-events-processor"],
    events_per_append: 16,
    times_peer: 0.5,
};

pub async fn measure(bench: &Bench, shape: &Shape) -> Result<Vec<Figure>> {
    let (mut ours, mut peers) = (Vec::new(), Vec::new());

    for _ in 0..bench.runs() {
        let (peer, _) = Peer::start(&bench.peer, CONNECTIONS, "application/json").await?;
        peers.push(Load { address: peer.address, path: "/s%d", key: "none", shape }.measure(bench).await?.0);
        peer.stop().await?;

        ours.push(measure_ours(bench, shape).await?);
    }
    Ok(Rate::median(ours).against(&Rate::median(peers), shape.cases, shape.times_peer).into())
}

async fn measure_ours(bench: &Bench, shape: &Shape) -> Result<Rate> {
    let cluster = bench.cluster().start().await?;
    let tenant = cluster.tenant("bench").await?;
    let opening =
        Agent::new(0, 1).take(Agent::OPENING_EVENTS).map(|event| Event { run_id: "run".into(), ..event });
    let opening: Vec<Event> = opening.collect();
    for number in 0..CONNECTIONS {
        tenant.client.append(&session_id(number), opening.clone()).await?;
    }

    let address = cluster.replica(Service::Ingest, 0).address().parse()?;
    let load = Load { address, path: "/turnlog.v1.IngestService/Append", key: &tenant.api_key, shape };
    let (rate, acknowledged) = load.measure(bench).await?;

    let mut stored = 0;
    for number in 0..CONNECTIONS {
        stored += tenant.client.append(&session_id(number), []).await?.head_seq as usize - opening.len();
    }
    ensure!(stored >= acknowledged, "{acknowledged} events were acknowledged, and {stored} are stored");
    Ok(rate)
}

struct Load<'a> {
    address: SocketAddr,
    path: &'a str,
    key: &'a str,
    shape: &'a Shape,
}

impl Load<'_> {
    /// Also tells how many events were acknowledged, those of the warm-up included.
    async fn measure(&self, bench: &Bench) -> Result<(Rate, usize)> {
        let (warm_count, _) = self.post(WARM_UP).await?;
        let busy_before_us = busy_us()?;
        let (count, took) = self.post(bench.duration()).await?;
        Ok((Rate::of(count, took, busy_us()? - busy_before_us), warm_count + count))
    }

    async fn post(&self, duration: Duration) -> Result<(usize, Duration)> {
        let script = tempfile::NamedTempFile::new()?;
        std::fs::write(&script, include_str!("unary.lua"))?;

        let mut wrk = Command::new("wrk");
        wrk.args(["--threads=1", "--timeout=30s", &format!("--connections={CONNECTIONS}"), "--script"]);
        wrk.arg(script.path()).arg(format!("--duration={}s", duration.as_secs()));
        wrk.args([&format!("http://{}", self.address), "--", self.path, self.key, &CONNECTIONS.to_string()]);
        wrk.args([&self.shape.events_per_append.to_string(), &Uuid::new_v4().to_string()[..12]]);

        let output = String::from_utf8(wrk.output().await.context("starting wrk")?.stdout)?;
        let numbers = output.lines().last().unwrap_or_default().split(' ').map(str::parse);
        let numbers: Vec<usize> = numbers.collect::<Result<_, _>>().with_context(|| output.clone())?;
        let [requests, 0, took_us] = numbers[..] else { anyhow::bail!("some calls failed: {output}") };
        Ok((requests * self.shape.events_per_append, Duration::from_micros(took_us as u64)))
    }
}
