//! Validated appends, end to end, as a multiple of the peer and of the naive baseline.
//!
//! Each session has one append in flight, and sends its next when that is acknowledged. So ingest can
//! gather no two appends of one session, and the batch size is truly the one named.

use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use turnlog_testbed::Cluster;

use crate::Bench;
use crate::baseline::{naive, peer};
use crate::database::Database;
use crate::figure::{Figure, Target, median};
use crate::producers::Producers;
use crate::rate::Rate;
use crate::window::Window;
use crate::workload::{Agent, DELTAS_PER_RUN};

const STREAMS: usize = 4;

pub struct Shape {
    case: &'static str,
    peer_cases: [&'static str; 2],
    sessions: usize,
    events_per_append: usize,
    times_peer: f64,
}

pub const BATCHES: Shape = Shape {
    case: "append-256-sessions-16-events",
    peer_cases: ["append-256-sessions-16-events-peer", "append-256-sessions-16-events-processor"],
    sessions: 256,
    events_per_append: 16,
    times_peer: 0.4,
};

pub const SINGLES: Shape = Shape {
    case: "append-1000-sessions-1-event",
    peer_cases: ["append-1000-sessions-1-event-peer", "append-1000-sessions-1-event-processor"],
    sessions: 1_000,
    events_per_append: 1,
    times_peer: 1.1,
};

pub async fn measure(bench: &Bench, shape: &Shape) -> Result<Vec<Figure>> {
    let duration = bench.duration();
    let (mut ours, mut naives, mut peers, mut lags) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());

    for _ in 0..bench.runs() {
        peers.push(peer::measure(&bench.peer, shape.sessions, shape.events_per_append, duration).await?);

        // Runs are sealed within the window, so that the figure bears that cost too.
        let cluster = bench.cluster().env("TURNLOG_SEAL_AFTER_MS", "1000").start().await?;
        naives.push(naive::measure(cluster.database_url(), duration).await?);

        let (rate, projector_lag) = events_per_second(&cluster, shape, duration).await?;
        ours.push(rate);
        lags.push(projector_lag.as_secs_f64());
    }

    let (ours, naive, lag) = (Rate::median(ours), median(naives), median(lags));
    let mut figures = vec![Figure {
        case: shape.case,
        value: ours.events_per_second / naive,
        unit: "x naive",
        target: Target::None,
        detail: format!(
            "against {naive:.0} events/s for a transaction each; the projector was done {lag:.2} s after the last"
        ),
    }];
    figures.extend(ours.against(&Rate::median(peers), shape.peer_cases, shape.times_peer));
    Ok(figures)
}

/// Also tells how long the projector took to finish.
async fn events_per_second(cluster: &Cluster, shape: &Shape, duration: Duration) -> Result<(Rate, Duration)> {
    let client = cluster.tenant("bench").await?.client;
    let mut database = Database::of(cluster).await?;
    let (window, per_stream) = (Window::after_warm_up(duration), shape.sessions / STREAMS);

    let (busy_us, mut tasks) = (tokio::spawn(window.busy_us()), Vec::new());
    for stream in 0..STREAMS {
        let numbers = stream * per_stream..(stream + 1) * per_stream;
        let producers =
            Producers::open(&client, numbers, |seed| Agent::staggered(seed, DELTAS_PER_RUN)).await?;
        tasks.push(tokio::spawn(produce(producers, shape.events_per_append, window)));
    }
    let streams = try_join_all(tasks).await?.into_iter().collect::<Result<Vec<_>>>()?;
    let projector_lag = database.projected().await?;

    try_join_all(streams.iter().map(|(producers, _)| producers.verify())).await?;
    let stored = streams.iter().map(|(_, stored)| stored).sum();
    Ok((Rate::of(stored, duration, busy_us.await??), projector_lag))
}

/// Also tells how many events were acknowledged within the window.
async fn produce(
    mut producers: Producers,
    events_per_append: usize,
    window: Window,
) -> Result<(Producers, usize)> {
    let (mut in_flight, mut stored) = (producers.count(), 0);
    (0..in_flight).try_for_each(|place| producers.send(place, events_per_append))?;

    while in_flight > 0 {
        let place = producers.stored().await?;
        stored += if window.is_open() { events_per_append } else { 0 };

        if window.has_closed() {
            in_flight -= 1;
        } else {
            producers.send(place, events_per_append)?;
        }
    }
    Ok((producers, stored))
}
