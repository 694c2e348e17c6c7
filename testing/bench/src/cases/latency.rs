//! The time from an append to a viewer's receipt, as a multiple of one bare commit.
//!
//! Producers send by the clock and wait for nothing, so a stall counts against every event that it delays.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use futures::future::try_join_all;
use turnlog_client::Client;
use turnlog_client::v1::Event;

use crate::Bench;
use crate::baseline::commit;
use crate::figure::{Figure, Target, median, percentile};
use crate::producers::{Producers, session_id};
use crate::window::Window;
use crate::workload::{Agent, DELTAS_PER_RUN};

const DELTA_INTERVAL: Duration = Duration::from_millis(20);

pub struct Load {
    case: &'static str,
    /// An idle system is also compared with commits that come at its own pace.
    paced_case: Option<&'static str>,
    sessions: usize,
    percent: usize,
    times_commit: f64,
}

pub const IDLE: Load = Load {
    case: "latency-idle-p50",
    paced_case: Some("latency-idle-p50-paced"),
    sessions: 1,
    percent: 50,
    times_commit: 5.0,
};
pub const BUSY: Load = Load {
    case: "latency-100-sessions-p99",
    paced_case: None,
    sessions: 100,
    percent: 99,
    times_commit: 50.0,
};

pub async fn measure(bench: &Bench, load: &Load) -> Result<Vec<Figure>> {
    let (mut ours, mut commits, mut paced_commits) = (Vec::new(), Vec::new(), Vec::new());

    for _ in 0..bench.runs() {
        let cluster = bench.cluster().start().await?;
        let client = cluster.tenant("bench").await?.client;
        commits.push(commit::measure(cluster.database_url()).await?);
        if load.paced_case.is_some() {
            paced_commits.push(commit::measure_paced(cluster.database_url(), DELTA_INTERVAL).await?);
        }
        ours.push(percentile(latencies_ms(&client, load.sessions, bench.duration()).await?, load.percent));
    }

    let (ours, commit) = (median(ours), median(commits));
    let mut figures = vec![Figure {
        case: load.case,
        value: ours / commit,
        unit: "x commit",
        target: Target::AtMost(load.times_commit),
        detail: format!("{ours:.2} ms, against {commit:.2} ms for a bare commit"),
    }];

    if let Some(case) = load.paced_case {
        let commit = median(paced_commits);
        let detail =
            format!("{ours:.2} ms, against {commit:.2} ms for a bare commit every {DELTA_INTERVAL:?}");
        figures.push(Figure {
            case,
            value: ours / commit,
            unit: "x commit",
            target: Target::AtMost(2.0),
            detail,
        });
    }
    Ok(figures)
}

async fn latencies_ms(client: &Client, sessions: usize, duration: Duration) -> Result<Vec<f64>> {
    let mut producers =
        Producers::open(client, 0..sessions, |seed| Agent::staggered(seed, DELTAS_PER_RUN)).await?;
    let window = Window::after_warm_up(duration);
    let events_each = window.time_left().div_duration_f64(DELTA_INTERVAL) as usize;

    let watch = |number| tokio::spawn(receipts(client.subscribe(&session_id(number), 0), events_each));
    let viewers: Vec<_> = (0..sessions).map(watch).collect();

    let mut sent = vec![Vec::new(); sessions];
    let mut ticks = tokio::time::interval(DELTA_INTERVAL / sessions as u32);
    let (total, mut sent_count, mut stored_count) = (events_each * sessions, 0, 0);

    while stored_count < total {
        tokio::select! {
            _ = ticks.tick(), if sent_count < total => {
                let place = sent_count % sessions;
                sent[place].push(Instant::now());
                producers.send(place, 1)?;
                sent_count += 1;
            }
            stored = producers.stored() => stored_count += stored.map(|_| 1)?,
        }
    }

    let received = try_join_all(viewers).await?.into_iter().collect::<Result<Vec<_>>>()?;
    producers.verify().await?;

    let pairs = sent.into_iter().flatten().zip(received.into_iter().flatten());
    let counted = pairs.filter(|(sent, _)| window.contains(*sent));
    Ok(counted.map(|(sent, received)| (received - sent).as_secs_f64() * 1e3).collect())
}

/// When each of the first `count` events arrived.
async fn receipts(mut events: turnlog_client::Stream<Event>, count: usize) -> Result<Vec<Instant>> {
    let mut times = Vec::with_capacity(count);

    for seq in 1..=count as u64 {
        let event = events.try_next().await?.context("the session ended")?;
        times.push(Instant::now());
        ensure!(event.seq == seq, "a viewer got seq {} in place of {seq}", event.seq);
    }
    Ok(times)
}
