//! The memory of all the services with 10,000 sessions, each with a past, an open run and a viewer.

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use turnlog_client::Client;
use turnlog_client::v1::Event;
use turnlog_testbed::Service;

use crate::Bench;
use crate::database::Database;
use crate::figure::{Figure, Target};
use crate::process::peak_memory_mb;
use crate::producers::{Producers, session_id};
use crate::workload::Agent;

const SESSIONS: usize = 10_000;
const SESSIONS_PER_CONNECTION: usize = 100;
const TURNS: usize = 20;
const EVENTS_PER_TURN: usize = 20;

struct Group {
    producers: Producers,
    viewers: Vec<turnlog_client::Stream<Event>>,
}

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let cluster = bench.cluster().replicas(Service::AgentRunner, 1).start().await?;
    let api_key = cluster.tenant("bench").await?.api_key;

    let firsts = stream::iter((0..SESSIONS).step_by(SESSIONS_PER_CONNECTION));
    let opened = firsts.map(async |first| Group::open(cluster.client(&api_key)?, first).await);
    let mut groups: Vec<Group> = opened.buffer_unordered(4).try_collect().await?;

    // With everything open at once, each viewer must still get a live delta.
    try_join_all(groups.iter_mut().map(|group| group.write_and_watch(1))).await?;
    Database::of(&cluster).await?.projected().await?;
    stream::iter(&groups).map(Ok).try_for_each_concurrent(4, |group| group.producers.verify()).await?;

    let (mut total_mb, mut peaks) = (0.0, Vec::new());
    for service in Service::ALL {
        let peak_mb = peak_memory_mb(cluster.replica(*service, 0).pid())?;
        total_mb += peak_mb;
        peaks.push(format!("{} {peak_mb:.0}", service.name()));
    }
    Ok(vec![Figure {
        case: "many-sessions-memory",
        value: total_mb,
        unit: "MB",
        target: Target::AtMost(1_000.0),
        detail: format!("the peaks, summed: {}", peaks.join(", ")),
    }])
}

impl Group {
    async fn open(client: Client, first: usize) -> Result<Group> {
        let numbers = first..first + SESSIONS_PER_CONNECTION;
        let agent = |seed| Agent::new(seed, EVENTS_PER_TURN - Agent::FRAMING_EVENTS);
        let mut producers = Producers::open(&client, numbers.clone(), agent).await?;
        producers.write(TURNS, EVENTS_PER_TURN).await?;

        let head_seq = (TURNS * EVENTS_PER_TURN) as u64;
        let viewers = numbers.map(|number| client.subscribe(&session_id(number), head_seq)).collect();
        let mut group = Group { producers, viewers };
        group.write_and_watch(EVENTS_PER_TURN / 2).await?;
        Ok(group)
    }

    async fn write_and_watch(&mut self, event_count: usize) -> Result<()> {
        self.producers.write(1, event_count).await?;

        for viewer in &mut self.viewers {
            let seen: Vec<Event> = viewer.take(event_count).try_collect().await?;
            ensure!(seen.last().context("a session ended")?.is_delta(), "a viewer missed an event");
        }
        Ok(())
    }
}
