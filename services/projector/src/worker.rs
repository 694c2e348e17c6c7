//! Keeping the read models of all sessions up to date. NATS wakes this, and a sweep finds what NATS lost.

use std::collections::HashSet;
use std::pin::pin;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{Stream, StreamExt};
use hashlink::LinkedHashMap;
use tokio::time::{Instant, MissedTickBehavior, interval};
use tracing::{Instrument, field};
use turnlog_bus::Notice;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::telemetry;
use turnlog_store::SessionRef;

use crate::Projector;

/// A session waits this long for its turn, so that a burst of commits is projected as one.
const GATHER: Duration = Duration::from_millis(100);
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
const SESSIONS_PER_SWEEP: usize = 1_000;
const SESSIONS_AT_ONCE: usize = 4;
/// Beyond this, notices are dropped. The sweep finds their sessions later.
const MAX_WAITING: usize = 10_000;

/// The sessions that are behind, oldest first, each with when it was noticed and the trace of its commit.
#[derive(Default)]
struct Backlog {
    waiting: LinkedHashMap<SessionKey, (Instant, String)>,
    under_way: HashSet<SessionKey>,
}

impl Backlog {
    fn add(&mut self, key: SessionKey, trace_parent: String) {
        let has_room = self.waiting.len() < MAX_WAITING;

        match self.waiting.get_mut(&key) {
            Some((_, known)) if known.is_empty() => *known = trace_parent,
            Some(_) => {}
            None if has_room => drop(self.waiting.insert(key, (Instant::now(), trace_parent))),
            None => {}
        }
    }

    fn begin_next(&mut self) -> Option<(SessionKey, String)> {
        let mut due = self.waiting.iter().take_while(|(_, (noticed, _))| noticed.elapsed() >= GATHER);
        let key = due.find(|(key, _)| !self.under_way.contains(key))?.0.clone();

        let (_, trace_parent) = self.waiting.remove(&key)?;
        self.under_way.insert(key.clone());
        Some((key, trace_parent))
    }
}

pub(crate) async fn run(projector: Projector, notices: impl Stream<Item = Notice>) {
    let (mut notices, mut swept) = (pin!(notices), pin!(sweep(&projector)));
    let mut backlog = Backlog::default();
    let mut projections = FuturesUnordered::new();
    let mut ticks = interval(GATHER);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    loop {
        tokio::select! {
            Some(notice) = notices.next() => backlog.add(notice.key, notice.trace_parent),
            Some(key) = swept.next() => backlog.add(key, String::new()),
            Some(key) = projections.next() => drop(backlog.under_way.remove(&key)),
            _ = ticks.tick() => {}
        }

        while projections.len() < SESSIONS_AT_ONCE
            && let Some((key, trace_parent)) = backlog.begin_next()
        {
            projections.push(project(&projector, key, trace_parent));
        }
    }
}

/// Goes round all the sessions that are behind, so that some which cannot be projected hide no others.
fn sweep(projector: &Projector) -> impl Stream<Item = SessionKey> {
    async_stream::stream! {
        let mut beyond = None;
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;

            // The host reports an outage, and the next sweep tries again.
            let behind = projector.host.store.unprojected_sessions(beyond, SESSIONS_PER_SWEEP as i64).await;
            let behind = behind.unwrap_or_default();
            let last = behind.last().filter(|_| behind.len() == SESSIONS_PER_SWEEP);
            beyond = last.map(|(key, uuid)| SessionRef { tenant: key.tenant(), uuid: *uuid });

            for (key, _) in behind {
                yield key;
            }
        }
    }
}

async fn project(projector: &Projector, key: SessionKey, trace_parent: String) -> SessionKey {
    let tenant = field::display(key.tenant());
    let span =
        tracing::info_span!(parent: None, "project", otel.kind = "consumer", tenant, session = key.id());
    telemetry::set_parent(&span, &trace_parent);

    let work = async {
        let projected = projector.project(&key).await?;
        if !projected.has_saved {
            projector.host.store.mark_projected(projected.session, projected.saved.head_seq).await?;
        }
        Ok::<(), Fault>(())
    };
    // A session that cannot be found has been deleted, and is behind no longer. A full disk, and a session
    // that is set aside, are each reported once elsewhere.
    if let Err(fault) = work.instrument(span.clone()).await
        && fault.reason.code() != tonic::Code::NotFound
        && !matches!(fault.reason, Reason::StorageFull | Reason::UnreadableSession)
    {
        tracing::warn!(parent: &span, %fault, "a session was not projected, and will be tried again");
    }
    key
}
