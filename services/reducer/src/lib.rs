//! The reducer: the only writer of the log. It decides commands, commits their events, and only then tells
//! anyone.
//!
//! Any number may run at once. Each keeps recent sessions in memory, and a compare-and-set in the commit
//! catches any that another has changed meanwhile.

mod cache;
mod clock;
mod commit;
mod deadlines;
mod erase;
mod fork;
mod job;
mod load;
mod metrics;
mod presence;
mod report;
mod scheduler;
mod seal;
mod survey;

use std::time::Duration;

use turnlog_bus::ReducerId;
use turnlog_host::Host;
use turnlog_host::server::Api;
use turnlog_journal::Journal;
use uuid::Uuid;

use crate::clock::Clock;
use crate::scheduler::Scheduler;

/// Starts a reducer. It has no API of its own: its commands come over NATS.
pub async fn start(host: &Host, journal: &Journal) -> anyhow::Result<Api> {
    let id = ReducerId(Uuid::new_v4());
    let clock = Clock::start(host).await?;
    let commands = host.bus.commands(id).await?;
    let roll_calls = host.bus.roll_calls().await?;
    let (interest, listening) = host.bus.interest().await?;

    host.spawn(listening);
    host.spawn_vital(Scheduler::new(host, journal, clock, interest).run(commands, host.stopped.clone()));
    host.spawn(presence::probe_commits(host.clone()));
    host.spawn_vital(presence::announce(host.clone(), id, roll_calls));
    host.spawn(deadlines::sweep(host.store.clone(), journal.clone()));
    host.spawn(seal::sweep(
        host.store.clone(),
        Duration::from_millis(host.settings.sizes.seal_after_ms.into()),
    ));
    host.spawn(survey::run(host.store.clone()));
    erase::start(host, journal);
    Ok(Api::default())
}
