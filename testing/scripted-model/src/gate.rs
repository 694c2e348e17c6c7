//! Holds streams in mid-answer until a test lets them go.

use tokio::sync::watch;

/// A point in a reply at which streams wait. It starts shut, and once opened stays open. Clones are one gate.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<State>);

#[derive(Debug, Default)]
struct State {
    is_open: bool,
    arrivals: usize,
}

impl Gate {
    /// A shut gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets all streams through, now and later.
    pub fn open(&self) {
        self.0.send_modify(|state| state.is_open = true);
    }

    /// Waits until `streams` streams have come to the gate. Their clients may not have read that far yet.
    pub async fn reached(&self, streams: usize) {
        let _ = self.0.subscribe().wait_for(|state| state.arrivals >= streams).await;
    }

    /// Comes to the gate, and waits until it is open.
    pub async fn pass(&self) {
        self.0.send_modify(|state| state.arrivals += 1);
        let _ = self.0.subscribe().wait_for(|state| state.is_open).await;
    }
}
