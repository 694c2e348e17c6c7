//! One tenant's append latency while another floods past its quota, as a multiple of its latency when alone.
//!
//! The flood ignores every word on when to retry: each of its producers sends again the moment it is refused.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures::channel::mpsc;
use futures::future::try_join_all;
use turnlog_client::v1::append_stream_response::News;
use turnlog_client::v1::{AppendRequest, AppendStreamRequest, Quotas, SetQuotasRequest};
use turnlog_client::{Client, Error};

use crate::Bench;
use crate::figure::{Figure, Target, median, percentile};
use crate::workload::{Agent, DELTAS_PER_RUN};

const QUOTA_EVENTS_PER_SECOND: u64 = 1_000;
/// Half of them make unary calls, and half share an append stream.
const FLOOD_PRODUCERS: usize = 256;
const EVENTS_PER_FLOOD_APPEND: usize = 16;
/// A flood that offers less than this many times its quota proves nothing.
const MIN_FLOOD_FACTOR: f64 = 3.0;

/// The events that a flood had stored and refused.
#[derive(Clone, Copy, Default)]
struct Tally {
    stored: usize,
    refused: usize,
}

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let duration = Duration::from_secs(if bench.quick { 3 } else { 5 });
    let cluster = bench.cluster().start().await?;
    let (victim, flooder) = (cluster.tenant("victim").await?.client, cluster.tenant("flooder").await?.client);

    let limits = Some(Quotas { events_per_second: Some(QUOTA_EVENTS_PER_SECOND), ..Quotas::default() });
    let request = SetQuotasRequest { tenant: "flooder".into(), limits };
    cluster.client(cluster.admin_key())?.admin().set_quotas(request).await?;

    let (mut quiet, mut flooded, mut offered) = (Vec::new(), Vec::new(), Vec::new());
    for run in 0..bench.runs() {
        quiet.push(p99_ms(&victim, &format!("quiet-{run}"), duration).await?);

        let flooding = tokio::spawn(flood(flooder.clone(), run, duration));
        flooded.push(p99_ms(&victim, &format!("flooded-{run}"), duration).await?);
        offered.push(flooding.await??);
    }

    let (quiet, flooded, offered) = (median(quiet), median(flooded), median(offered));
    let latency = Figure {
        case: "flood-p99-append",
        value: flooded / quiet,
        unit: "x quiet",
        target: Target::AtMost(3.0),
        detail: format!("{flooded:.1} ms beside the flood, against {quiet:.1} ms alone"),
    };
    let strength = Figure {
        case: "flood-offered",
        value: offered / QUOTA_EVENTS_PER_SECOND as f64,
        unit: "x quota",
        target: Target::AtLeast(MIN_FLOOD_FACTOR),
        detail: format!("{offered:.0} events/s, on a quota of {QUOTA_EVENTS_PER_SECOND}"),
    };
    Ok(vec![latency, strength])
}

/// Appends one event after another, each in a call of its own.
async fn p99_ms(client: &Client, session_id: &str, duration: Duration) -> Result<f64> {
    let (end, mut latencies) = (Instant::now() + duration, Vec::new());

    for event in Agent::new(0, DELTAS_PER_RUN).take_while(|_| Instant::now() < end) {
        let start = Instant::now();
        let head_seq = client.append(session_id, [event]).await?.head_seq;
        latencies.push(start.elapsed().as_secs_f64() * 1e3);
        ensure!(head_seq == latencies.len() as u64, "the log of {session_id} is not what was sent");
    }

    Ok(percentile(latencies, 99))
}

/// Floods, checks that the quota held, and gives the events a second that were offered.
async fn flood(client: Client, run: usize, duration: Duration) -> Result<f64> {
    let start = Instant::now();
    let mut callers: Vec<_> = (0..FLOOD_PRODUCERS).map(|number| Producer::new(run, number)).collect();
    let mut streamers = callers.split_off(FLOOD_PRODUCERS / 2);

    let calling = try_join_all(callers.iter_mut().map(|producer| call(&client, producer, start + duration)));
    tokio::try_join!(calling, stream(&client, &mut streamers, start + duration))?;

    let tallies = || callers.iter().chain(&streamers).map(|producer| producer.tally);
    let stored = tallies().map(|tally| tally.stored).sum::<usize>() as f64;
    let offered = stored + tallies().map(|tally| tally.refused).sum::<usize>() as f64;

    // A full bucket and a grant or two come on top of the rate.
    let (quota, seconds) = (QUOTA_EVENTS_PER_SECOND as f64, start.elapsed().as_secs_f64());
    ensure!(stored <= quota * (seconds + 1.3), "the flood stored {stored} events in {seconds:.1} s");
    Ok(offered / seconds)
}

/// One session of the flood, with the batch that it is trying to have stored.
struct Producer {
    agent: Agent,
    batch: AppendRequest,
    tally: Tally,
}

impl Producer {
    fn new(run: usize, number: usize) -> Producer {
        let mut agent = Agent::new(number as u64, DELTAS_PER_RUN);
        let events = agent.by_ref().take(EVENTS_PER_FLOOD_APPEND).collect();
        let batch =
            AppendRequest { session_id: format!("flood-{run}-{number}"), events, ..Default::default() };
        Producer { agent, batch, tally: Tally::default() }
    }

    /// Takes the reason for which its batch was refused, which is empty if it was stored.
    fn hear(&mut self, reason: &str) -> Result<()> {
        match reason {
            "" => {
                self.tally.stored += EVENTS_PER_FLOOD_APPEND;
                self.batch.events = self.agent.by_ref().take(EVENTS_PER_FLOOD_APPEND).collect();
            }
            "rate_limited" => self.tally.refused += EVENTS_PER_FLOOD_APPEND,
            other => bail!("the flood was refused as {other}"),
        }
        Ok(())
    }
}

async fn call(client: &Client, producer: &mut Producer, end: Instant) -> Result<()> {
    while Instant::now() < end {
        match client.ingest().append(producer.batch.clone()).await.map_err(Error::from) {
            Ok(_) => producer.hear("")?,
            Err(error) => producer.hear(error.reason().unwrap_or(error.message()))?,
        }
    }
    Ok(())
}

async fn stream(client: &Client, producers: &mut [Producer], end: Instant) -> Result<()> {
    let (requests, outgoing) = mpsc::unbounded();
    let mut responses = client.ingest().append_stream(outgoing).await?.into_inner();
    let send = |index: usize, producer: &Producer| {
        let (append, request_id) = (Some(producer.batch.clone()), index as u64);
        requests.unbounded_send(AppendStreamRequest {
            append,
            request_id,
            resume: true,
            ..Default::default()
        })
    };
    producers.iter().enumerate().try_for_each(|(index, producer)| send(index, producer))?;

    let mut in_flight = producers.len();
    while in_flight > 0 {
        let news = responses.message().await?.context("the stream ended early")?.news;
        let Some(News::Acknowledgement(ack)) = news else { bail!("the stream said {news:?}") };
        let index = ack.request_id as usize;
        let failure = ack.receipts.iter().find(|receipt| receipt.is_failure());
        producers[index].hear(failure.map_or("", |failure| &failure.reason))?;

        if Instant::now() < end {
            send(index, &producers[index])?;
        } else {
            in_flight -= 1;
        }
    }
    Ok(())
}
