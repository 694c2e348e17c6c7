//! Keeping the read models of all sessions up to date. NATS wakes this, and a sweep finds the rest.

use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval};
use tracing::{Instrument, field};
use turnlog_bus::Notice;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::telemetry;
use turnlog_host::telemetry::instruments::{Counter, counter};
use turnlog_store::{Claimed, SessionRef};

use crate::backlog::{GATHER, Shared};
use crate::projection::Progress;
use crate::{Projector, sweep};

/// After this long, a session with a long way to go lets the others have a turn.
const TIME_SLICE: Duration = Duration::from_millis(500);

pub(crate) async fn run(projector: Projector, notices: impl Stream<Item = Notice>) {
    let shared = Shared::default();
    let (mut notices, mut sweeping) =
        (pin!(notices), pin!(sweep::run(projector.host.store.clone(), &shared)));
    let mut projections = JoinSet::new();
    let mut ticks = interval(GATHER);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    let count = counter("turnlog_projections", "Times that the background worker took a session up.");
    count.add(0, &[]);

    loop {
        tokio::select! {
            Some(Notice { key, uuid, trace_parent, .. }) = notices.next() => {
                let session = SessionRef { tenant: key.tenant(), uuid };
                shared.backlog().add_notice(Claimed { key, session, run_id: String::new() }, trace_parent);
            }
            Some(ended) = projections.join_next() => {
                // A projection that panicked would keep its slot for ever, so the panic goes on.
                let (key, has_paused) = ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                shared.backlog().finish(key, has_paused);
            }
            () = &mut sweeping => return,
            () = shared.change.notified() => {}
            _ = ticks.tick() => {}
        }

        while let Some((key, trace_parent)) = shared.backlog().begin_next() {
            projections.spawn(project(projector.clone(), key, trace_parent, count.clone()));
        }
    }
}

/// Also tells whether it has only paused.
async fn project(
    projector: Projector,
    key: SessionKey,
    trace_parent: String,
    count: Counter<u64>,
) -> (SessionKey, bool) {
    let tenant = field::display(key.tenant());
    let span =
        tracing::info_span!(parent: None, "project", otel.kind = "consumer", tenant, session = key.id());
    telemetry::set_parent(&span, &trace_parent);
    count.add(1, &[]);

    let projecting = async {
        let work = projector.host.memory.work(key.tenant());
        let progress = projector.project(&work, &key, Some(Instant::now() + TIME_SLICE)).await?;
        if let Progress::Done(projected) = &progress
            && !projected.has_saved
        {
            projector.host.store.mark_projected(projected.session, projected.saved.head_seq).await?;
        }
        Ok::<bool, Fault>(matches!(progress, Progress::Paused | Progress::Overtaken))
    };

    // A session that cannot be found has been deleted, and is behind no longer. A full disk, and a session
    // that is set aside, are each reported once elsewhere.
    let outcome = projecting.instrument(span.clone()).await;
    if let Err(fault) = &outcome
        && fault.reason.code() != tonic::Code::NotFound
        && !matches!(fault.reason, Reason::StorageFull | Reason::UnreadableSession)
    {
        tracing::warn!(parent: &span, %fault, "a session was not projected, and will be tried again");
    }
    (key, outcome.unwrap_or(false))
}
