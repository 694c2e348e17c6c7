//! The cost of the last page of a long session, against that of a short one.

use std::time::Instant;

use anyhow::{Result, ensure};
use turnlog_client::Client;
use turnlog_client::v1::{ListEventsRequest, ListMessagesRequest};

use crate::Bench;
use crate::figure::{Figure, Target, median};
use crate::workload::Agent;

const LENGTHS: [usize; 2] = [1_000, 100_000];
/// Short runs, so that even the short session fills a page of messages.
const EVENTS_PER_RUN: usize = 10;
const EVENTS_PER_APPEND: usize = 50;
const PAGE_SIZE: u32 = 100;
const READS_PER_RUN: usize = 100;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let cluster = bench.cluster().start().await?;
    let client = cluster.tenant("bench").await?.client;

    for length in LENGTHS {
        let mut agent = Agent::new(0, EVENTS_PER_RUN - Agent::FRAMING_EVENTS);
        for _ in 0..length / EVENTS_PER_APPEND {
            client.append(&length.to_string(), agent.by_ref().take(EVENTS_PER_APPEND)).await?;
        }
    }

    let reads = bench.runs() * READS_PER_RUN;
    Ok(vec![
        compare("last-page-of-messages", reads, async |length| last_messages(&client, length).await).await?,
        compare("last-page-of-events", reads, async |length| last_events(&client, length).await).await?,
    ])
}

/// Reads the two sessions in turn, so that whatever else the machine does weighs on both.
async fn compare(
    case: &'static str,
    reads: usize,
    read: impl AsyncFn(usize) -> Result<usize>,
) -> Result<Figure> {
    let mut times_ms = [Vec::new(), Vec::new()];

    for _ in 0..reads {
        for (length, times_ms) in LENGTHS.into_iter().zip(&mut times_ms) {
            let start = Instant::now();
            ensure!(read(length).await? == PAGE_SIZE as usize, "the page is not full");
            times_ms.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }

    let [short_ms, long_ms] = times_ms.map(median);
    let detail = format!("{long_ms:.2} ms at 100,000 events, against {short_ms:.2} ms at 1,000");
    Ok(Figure {
        case,
        value: long_ms / short_ms,
        unit: "x the short session",
        target: Target::AtMost(2.0),
        detail,
    })
}

async fn last_messages(client: &Client, length: usize) -> Result<usize> {
    let request = ListMessagesRequest {
        session_id: length.to_string(),
        page_size: PAGE_SIZE,
        newest_first: true,
        ..Default::default()
    };
    Ok(client.sessions().list_messages(request).await?.into_inner().messages.len())
}

async fn last_events(client: &Client, length: usize) -> Result<usize> {
    let after_seq = length as u64 - u64::from(PAGE_SIZE);
    let request = ListEventsRequest {
        session_id: length.to_string(),
        page_size: PAGE_SIZE,
        after_seq,
        ..Default::default()
    };
    Ok(client.sessions().list_events(request).await?.into_inner().events.len())
}
