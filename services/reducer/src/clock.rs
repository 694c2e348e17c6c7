//! The database's clock, which all reducers go by, read without asking it for each decision.

use std::pin::pin;
use std::time::{Duration, Instant};

use futures::{FutureExt, StreamExt};
use tokio::sync::watch;
use turnlog_core::Moment;
use turnlog_host::Host;
use turnlog_store::Store;

const SYNC_INTERVAL: Duration = Duration::from_millis(500);
/// Not having reached both servers for this long is an outage, be it theirs or a pause of this process.
const OUTAGE: Duration = Duration::from_secs(2);

pub(crate) struct Clock {
    reading: watch::Receiver<Reading>,
    latest_us: i64,
}

/// The last time that both Postgres and NATS were in reach.
#[derive(Clone, Copy)]
struct Reading {
    at: Instant,
    moment: Moment,
}

impl Clock {
    pub async fn start(host: &Host) -> anyhow::Result<Clock> {
        let (at, now_us) = read(&host.store).await?;
        let (readings, reading) =
            watch::channel(Reading { at, moment: Moment { now_us, serving_since_us: now_us } });

        let (store, bus) = (host.store.clone(), host.bus.clone());
        let alarms = bus.storage_alarms().await?;
        host.spawn(async move {
            let mut alarms = pin!(alarms);
            loop {
                tokio::time::sleep(SYNC_INTERVAL).await;
                if let (Ok((at, now_us)), true) = (read(&store).await, bus.is_connected()) {
                    let mut moment = readings.borrow().moment_at(at, now_us);
                    // A full disk is an outage too, though what ends a silent run may still fit on it.
                    while let Some(Some(())) = alarms.next().now_or_never() {
                        moment.serving_since_us = now_us;
                    }
                    readings.send_replace(Reading { at, moment });
                }
            }
        });
        Ok(Clock { reading, latest_us: now_us })
    }

    /// Now. It never goes back, though a new reading may.
    pub fn now(&mut self) -> Moment {
        let (reading, at) = (*self.reading.borrow(), Instant::now());
        self.latest_us = self.latest_us.max(reading.moment.now_us + (at - reading.at).as_micros() as i64);
        reading.moment_at(at, self.latest_us)
    }
}

impl Reading {
    fn moment_at(&self, at: Instant, now_us: i64) -> Moment {
        let serving_since_us = if at - self.at > OUTAGE { now_us } else { self.moment.serving_since_us };
        Moment { now_us, serving_since_us }
    }
}

/// The reading is dated when it arrives, so this clock may lag the database's but never runs ahead of it.
async fn read(store: &Store) -> turnlog_store::Result<(Instant, i64)> {
    let now_us = store.now_us().await?;
    Ok((Instant::now(), now_us))
}
