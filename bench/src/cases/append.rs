//! Validated appends, end to end, as a multiple of the naive baseline.
//!
//! Each session has one append in flight, and sends its next when that is acknowledged. So ingest can
//! gather no two appends of one session, and the batch size is truly the one named.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures::TryStreamExt;
use futures::channel::mpsc;
use futures::future::try_join_all;
use turnlog_client::Client;
use turnlog_client::v1::append_stream_response::News;
use turnlog_client::v1::{AppendRequest, AppendStreamRequest, ListEventsRequest, ReceiptStatus};

use crate::figure::{Figure, Target, median};
use crate::workload::Agent;
use crate::{Bench, naive};

const STREAMS: usize = 4;
const DELTAS_PER_RUN: usize = 500;

struct Shape {
    case: &'static str,
    sessions: usize,
    events_per_append: usize,
    times_naive: f64,
}

const SHAPES: [Shape; 2] = [
    Shape { case: "append-256-sessions-16-events", sessions: 256, events_per_append: 16, times_naive: 30.0 },
    Shape { case: "append-1000-sessions-1-event", sessions: 1_000, events_per_append: 1, times_naive: 6.0 },
];

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let duration = Duration::from_secs(if bench.quick { 2 } else { 5 });
    let mut figures = Vec::new();

    for shape in &SHAPES {
        let (mut ours, mut baseline) = (Vec::new(), Vec::new());
        for _ in 0..bench.runs() {
            let cluster = bench.cluster().start().await?;
            baseline.push(naive::measure(cluster.database_url(), duration).await?);
            ours.push(events_per_second(&cluster.tenant("bench").await?.client, shape, duration).await?);
        }

        let (ours, baseline) = (median(ours), median(baseline));
        figures.push(Figure {
            case: shape.case,
            value: ours / baseline,
            unit: "x naive",
            target: Target::AtLeast(shape.times_naive),
            detail: format!("{ours:.0} events/s, against {baseline:.0} for a transaction per event"),
        });
    }
    Ok(figures)
}

/// One session's producer, and all that it has sent.
struct Session {
    id: String,
    agent: Agent,
    event_count: usize,
    event_ids: DefaultHasher,
}

async fn events_per_second(client: &Client, shape: &Shape, duration: Duration) -> Result<f64> {
    let (start, per_stream) = (Instant::now(), shape.sessions / STREAMS);
    let streams = (0..STREAMS).map(|stream| {
        let numbers = stream * per_stream..(stream + 1) * per_stream;
        tokio::spawn(produce(client.clone(), numbers, shape.events_per_append, start + duration))
    });
    let sessions = try_join_all(streams).await?.into_iter().collect::<Result<Vec<_>>>()?;
    let elapsed = start.elapsed();

    try_join_all(sessions.iter().map(|sessions| verify(client, sessions))).await?;
    Ok(sessions.iter().flatten().map(|session| session.event_count).sum::<usize>() as f64
        / elapsed.as_secs_f64())
}

async fn produce(
    client: Client,
    numbers: Range<usize>,
    events_per_append: usize,
    end: Instant,
) -> Result<Vec<Session>> {
    let session = |number: usize| Session {
        id: format!("session-{number}"),
        agent: Agent::new(number as u64, DELTAS_PER_RUN),
        event_count: 0,
        event_ids: DefaultHasher::new(),
    };
    let mut sessions: Vec<Session> = numbers.map(session).collect();

    let (requests, outgoing) = mpsc::unbounded();
    let mut responses = client.ingest().append_stream(outgoing).await?.into_inner();
    let mut in_flight = sessions.len();

    let mut send = |index: usize| {
        let session = &mut sessions[index];
        let events: Vec<_> = session.agent.by_ref().take(events_per_append).collect();
        session.event_count += events.len();
        events.iter().for_each(|event| event.event_id.hash(&mut session.event_ids));

        let append = Some(AppendRequest { session_id: session.id.clone(), events, ..Default::default() });
        requests.unbounded_send(AppendStreamRequest {
            append,
            request_id: index as u64,
            ..Default::default()
        })
    };
    (0..in_flight).try_for_each(&mut send)?;

    while in_flight > 0 {
        let news = responses.message().await?.context("the stream ended early")?.news;
        let Some(News::Acknowledgement(ack)) = news else { bail!("the stream said {news:?}") };
        ensure!(
            ack.receipts.iter().all(|receipt| receipt.status() == ReceiptStatus::Stored),
            "not stored: {ack:?}"
        );

        if Instant::now() < end {
            send(ack.request_id as usize)?;
        } else {
            in_flight -= 1;
        }
    }
    Ok(sessions)
}

/// Checks that each log holds exactly the events that were acknowledged, in order.
async fn verify(client: &Client, sessions: &[Session]) -> Result<()> {
    for session in sessions {
        let request =
            ListEventsRequest { session_id: session.id.clone(), page_size: 1_000, ..Default::default() };
        let mut log = client.list_events(request);

        let mut event_ids = DefaultHasher::new();
        while let Some(event) = log.try_next().await? {
            event.event_id.hash(&mut event_ids);
        }
        ensure!(
            event_ids.finish() == session.event_ids.finish(),
            "the log of {} is not what was sent",
            session.id
        );
    }
    Ok(())
}
