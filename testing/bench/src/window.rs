//! The stretch of a run that counts. Before it, sessions are created and caches fill.

use std::time::{Duration, Instant};

const WARM_UP: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Window {
    opens: Instant,
    closes: Instant,
}

impl Window {
    pub fn after_warm_up(duration: Duration) -> Window {
        let opens = Instant::now() + WARM_UP;
        Window { opens, closes: opens + duration }
    }

    pub fn contains(&self, instant: Instant) -> bool {
        (self.opens..self.closes).contains(&instant)
    }

    pub fn is_open(&self) -> bool {
        self.contains(Instant::now())
    }

    pub fn has_closed(&self) -> bool {
        Instant::now() >= self.closes
    }

    pub fn time_left(&self) -> Duration {
        self.closes.saturating_duration_since(Instant::now())
    }

    /// So many within the window, per second.
    pub fn rate(&self, count: usize) -> f64 {
        count as f64 / (self.closes - self.opens).as_secs_f64()
    }
}
