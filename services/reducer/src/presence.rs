//! Keeping this reducer on the senders' rosters, for just as long as it can commit.

use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use tokio::time::{sleep, timeout};
use turnlog_bus::{Presence, ReducerId, Roster};
use turnlog_host::Host;

const PROBE_INTERVAL: Duration = Duration::from_millis(500);
const PROBE_TIMEOUT: Duration = Duration::from_secs(4);
/// Writes may be waiting for this reducer to come back.
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) async fn announce(host: Host, id: ReducerId, roll_calls: impl Stream<Item = ()>) {
    let heartbeats = async {
        let mut roll_calls = pin!(roll_calls.chain(stream::pending()));
        let mut can_commit = host.can_commit.subscribe();

        loop {
            let is_here = *can_commit.borrow_and_update();
            host.bus.announce(if is_here { Presence::Here(id) } else { Presence::Leaving(id) }).await;

            tokio::select! {
                _ = timeout(Roster::HEARTBEAT, roll_calls.next()) => {}
                _ = can_commit.changed() => {}
            }
        }
    };

    host.stopped.run_until_cancelled(heartbeats).await;
    host.bus.announce(Presence::Leaving(id)).await;
}

pub(crate) async fn probe_commits(host: Host) {
    // One connection that was cut is no reason to move every session to another reducer.
    let probe = async || match host.store.probe_commits().await {
        Ok(()) => Ok(()),
        Err(_) => host.store.probe_commits().await,
    };

    loop {
        let failure = match timeout(PROBE_TIMEOUT, probe()).await {
            Ok(probed) => probed.err().map(|error| error.to_string()),
            Err(_) => Some(format!("Postgres gave no answer within {PROBE_TIMEOUT:?}")),
        };

        let can_commit = failure.is_none();
        if host.can_commit.send_if_modified(|could| std::mem::replace(could, can_commit) != can_commit) {
            match failure {
                Some(cause) => tracing::warn!(cause, "this reducer cannot commit, and takes no commands"),
                None => tracing::info!("this reducer can commit again"),
            }
        }
        sleep(if can_commit { PROBE_INTERVAL } else { RETRY_INTERVAL }).await;
    }
}
