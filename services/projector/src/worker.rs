//! Keeping the read models of all sessions up to date. NATS wakes this, and a sweep finds the rest.

use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval};
use tracing::{Instrument, Span, field};
use turnlog_bus::Notice;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::telemetry;
use turnlog_host::telemetry::instruments::{Counter, counter};
use turnlog_quotas::Work;
use turnlog_store::{Claimed, SessionRef};

use crate::backlog::{Due, GATHER, Job, Outcome, Shared};
use crate::projection::Progress;
use crate::{Projector, sweep};

/// After this long, a session with a long way to go lets the others have a turn.
const TIME_SLICE: Duration = Duration::from_millis(500);

/// A job, and what came of each of its sessions.
type Ended = (Job, Vec<Outcome>);

pub(crate) async fn run(projector: Projector, notices: impl Stream<Item = Notice>) {
    let shared = Shared::default();
    let (mut notices, mut sweeping) =
        (pin!(notices), pin!(sweep::run(projector.host.store.clone(), &shared)));
    let mut projections: JoinSet<Ended> = JoinSet::new();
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
                let (job, outcomes) = ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                shared.backlog().finish(job, outcomes);
            }
            () = &mut sweeping => return,
            () = shared.change.notified() => {}
            _ = ticks.tick() => {}
        }

        while let Some(job) = shared.backlog().begin_next() {
            projections.spawn(work_on(projector.clone(), job, count.clone()));
        }
    }
}

async fn work_on(projector: Projector, job: Job, count: Counter<u64>) -> Ended {
    let work = projector.host.memory.work(job.tenant);
    let spans: Vec<Span> = job.sessions.iter().map(span).collect();

    let outcomes = if job.is_batch {
        // Whatever failed a batch is reported when its sessions are tried alone.
        let keys: Vec<&SessionKey> = job.sessions.iter().map(|session| &session.key).collect();
        let done = projector.project_batch(&work, &keys).await.unwrap_or_default();
        (0..keys.len())
            .map(|place| if done.contains(&place) { Outcome::Over } else { Outcome::LeftOut })
            .collect()
    } else {
        vec![project_alone(&projector, &work, &job.sessions[0].key).instrument(spans[0].clone()).await]
    };

    for (span, outcome) in spans.iter().zip(&outcomes) {
        if *outcome == Outcome::LeftOut { telemetry::discard(span) } else { count.add(1, &[]) }
    }
    (job, outcomes)
}

fn span(Due { key, trace_parent }: &Due) -> Span {
    let tenant = field::display(key.tenant());
    let span =
        tracing::info_span!(parent: None, "project", otel.kind = "consumer", tenant, session = key.id());
    telemetry::set_parent(&span, trace_parent);
    span
}

async fn project_alone(projector: &Projector, work: &Work, key: &SessionKey) -> Outcome {
    let projecting = async {
        let progress = projector.project(work, key, Some(Instant::now() + TIME_SLICE)).await?;
        if let Progress::Done(projected) = &progress
            && !projected.has_saved
        {
            let seqs = [(projected.session.uuid, projected.saved.head_seq)];
            projector.host.store.mark_projected(key.tenant(), &seqs).await?;
        }
        Ok::<Progress, Fault>(progress)
    };

    match projecting.await {
        Ok(Progress::Paused | Progress::Overtaken) => return Outcome::Paused,
        Ok(_) => {}
        // A session that cannot be found has been deleted, and is behind no longer.
        Err(fault) if fault.reason.code() == tonic::Code::NotFound => {}
        // These are each reported once elsewhere.
        Err(fault) if matches!(fault.reason, Reason::StorageFull | Reason::UnreadableSession) => {}
        Err(fault) => tracing::warn!(%fault, "a session was not projected, and will be tried again"),
    }
    Outcome::Over
}
