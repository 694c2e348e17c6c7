//! Whether a delta costs more the longer its run has gone on.

use std::time::Instant;

use anyhow::Result;

use crate::Bench;
use crate::figure::{Figure, Target, median};
use crate::producers::Producers;
use crate::workload::Agent;

const DELTAS: usize = 100_000;
const EVENTS_PER_APPEND: usize = 16;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let cluster = bench.cluster().start().await?;
    let client = cluster.tenant("bench").await?.client;
    let (mut firsts, mut lasts) = (Vec::new(), Vec::new());

    for number in 0..bench.runs() {
        let mut producers =
            Producers::open(&client, number..number + 1, |seed| Agent::new(seed, DELTAS)).await?;
        producers.write(1, Agent::OPENING_EVENTS).await?;

        let mut tenths_ms = Vec::new();
        for _ in 0..10 {
            let start = Instant::now();
            producers.write(DELTAS / 10 / EVENTS_PER_APPEND, EVENTS_PER_APPEND).await?;
            tenths_ms.push(start.elapsed().as_secs_f64() * 1e3);
        }
        producers.verify().await?;

        firsts.push(tenths_ms[0]);
        lasts.push(tenths_ms[9]);
    }

    let (first_ms, last_ms) = (median(firsts), median(lasts));
    Ok(vec![Figure {
        case: "long-run-100000-deltas",
        value: last_ms / first_ms,
        unit: "x the first tenth",
        target: Target::AtMost(1.2),
        detail: format!("{last_ms:.0} ms for the last tenth, against {first_ms:.0} ms for the first"),
    }])
}
