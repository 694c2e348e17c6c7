//! The stretch of a run that counts. Before it, sessions are created and caches fill.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::process::busy_us;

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

    /// Waits until it has closed, and tells how long the processors worked within it.
    pub async fn busy_us(self) -> Result<f64> {
        tokio::time::sleep_until(self.opens.into()).await;
        let before_us = busy_us()?;
        tokio::time::sleep_until(self.closes.into()).await;
        Ok(busy_us()? - before_us)
    }
}
