//! How fast events were stored, and what each cost the machine.

use std::time::Duration;

use crate::figure::{Figure, Target, median};

pub struct Rate {
    pub events_per_second: f64,
    /// Summed over all processes and the kernel, the client included.
    processor_us: f64,
}

impl Rate {
    pub fn of(event_count: usize, took: Duration, busy_us: f64) -> Rate {
        Rate {
            events_per_second: event_count as f64 / took.as_secs_f64(),
            processor_us: busy_us / event_count as f64,
        }
    }

    pub fn median(rates: Vec<Rate>) -> Rate {
        let (speeds, costs) =
            rates.into_iter().map(|rate| (rate.events_per_second, rate.processor_us)).unzip();
        Rate { events_per_second: median(speeds), processor_us: median(costs) }
    }

    /// Its speed as a multiple of the peer's, and its cost, under these two names.
    pub fn against(&self, peer: &Rate, [speed, cost]: [&'static str; 2], times_peer: f64) -> [Figure; 2] {
        let (ours, theirs) = (self.events_per_second, peer.events_per_second);
        [
            Figure {
                case: speed,
                value: ours / theirs,
                unit: "x peer",
                target: Target::AtLeast(times_peer),
                detail: format!("{ours:.0} events/s, against {theirs:.0} for durable-streams"),
            },
            Figure {
                case: cost,
                value: self.processor_us,
                unit: "µs an event",
                target: Target::None,
                detail: format!("all processes, against {:.1} µs for durable-streams", peer.processor_us),
            },
        ]
    }
}
