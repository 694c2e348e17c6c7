//! Whether the producers' appends are getting through, and the longest that one has waited.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

#[derive(Clone)]
pub struct Pulse(Arc<watch::Sender<State>>);

struct State {
    /// For each producer, when it sent the newest append that has been acknowledged.
    newest_sent: Vec<Instant>,
    longest_wait: Duration,
}

impl Pulse {
    pub fn new(producer_count: usize) -> Pulse {
        let state = State { newest_sent: vec![Instant::now(); producer_count], longest_wait: Duration::ZERO };
        Pulse(Arc::new(watch::Sender::new(state)))
    }

    /// Notes that an append has just been acknowledged.
    pub fn beat(&self, producer: usize, sent: Instant) {
        self.0.send_modify(|state| {
            state.newest_sent[producer] = sent;
            state.longest_wait = state.longest_wait.max(sent.elapsed());
        });
    }

    /// Waits until every producer has had a new append acknowledged. Gives the longest wait since the last call.
    pub async fn flowing(&self) -> Duration {
        let now = Instant::now();
        self.0.subscribe().wait_for(|state| state.newest_sent.iter().all(|sent| *sent > now)).await.ok();

        let mut longest_wait = Duration::ZERO;
        self.0.send_modify(|state| longest_wait = std::mem::take(&mut state.longest_wait));
        longest_wait
    }
}
