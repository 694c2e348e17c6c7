//! One round: decide the commands of many sessions, commit them together, and then tell everyone.

use std::collections::BTreeSet;
use std::slice;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::Span;
use turnlog_bus::{Bus, Notice, Topic};
use turnlog_core::{Fault, Moment, Reason, SessionKey, SessionState, WorkerPool, decide};
use turnlog_host::telemetry;
use turnlog_proto::internal::{LogRow, Reply};
use turnlog_proto::v1::Event;
use turnlog_store::{RunRow, SessionCommit, Store};

use crate::cache::Session;
use crate::job::{Job, Outbox, Ticket, Work, is_explicit_create, reply_to_fault};
use crate::metrics::Metrics;
use crate::report::{Before, Report};

/// A connection that died in silence must not hold its sessions for ever.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(15);

/// Decisions that nobody has been told of.
#[derive(Default)]
pub(crate) struct Round {
    commits: Vec<SessionCommit>,
    decided: Vec<Decided>,
    pub size_bytes: usize,
}

struct Decided {
    session: Box<Session>,
    replies: Vec<(Ticket, Reply)>,
    report: Report,
}

/// A session is free for its next commands. It comes with its state, if that is known to be the stored one.
pub(crate) type Released = (SessionKey, Option<Box<Session>>);

impl Round {
    pub fn session_count(&self) -> usize {
        self.commits.len()
    }

    pub fn decide(&mut self, work: Work, session: Box<Session>, moment: Moment) {
        self.size_bytes += work.size_bytes();
        let (replies, key_bytes) = (Vec::with_capacity(work.jobs.len()), work.key.id().len());
        let mut decided = Decided { session, replies, report: Report::default() };
        let state = &mut decided.session.state;
        let (mut events, mut changed_runs) = (Vec::new(), BTreeSet::new());

        for Job { command, ticket } in work.jobs {
            let is_deleted = decided.session.version > 0 && state.head_seq() == 0;
            if is_deleted && !is_explicit_create(&command) {
                decided.replies.push((ticket, reply_to_fault(&work.key.deleted()).unwrap_or_default()));
                continue;
            }

            let before = Before::new(&work.key, state, &command);
            let mut decision = decide(state, command, moment);
            decided.report.add(before, state, &mut decision);

            if events.is_empty() {
                events = decision.events;
            } else {
                events.append(&mut decision.events);
            }
            changed_runs.append(&mut decision.changed_runs);
            decided.replies.push((ticket, decision.reply));
        }

        let of_session = events.iter().filter(|event| event.run_id.is_empty());
        self.commits.push(SessionCommit {
            key: work.key,
            uuid: decided.session.uuid,
            version: decided.session.version,
            head_seq: state.head_seq(),
            header: state.header().clone(),
            runs: changed_runs.into_iter().filter_map(|run_id| run_row(state, run_id)).collect(),
            session_events: of_session.map(|event| (event.event_id.clone(), event.seq)).collect(),
            blob_ids: events.iter().flat_map(Event::blob_ids).map(str::to_owned).collect(),
            notable: events.iter().any(|event| !event.is_delta()),
            rows: LogRow::pack(events),
        });

        // The runs just named stay, as the next batch of a long retry will name them again.
        state.shrink(&work.needs.run_ids);
        decided.session.size_bytes = state.size_bytes() + key_bytes;
        self.decided.push(decided);
    }

    pub async fn commit(self, store: Store, bus: Bus, metrics: Arc<Metrics>) -> Vec<Released> {
        let began = Instant::now();
        let results = commit(&store, &self.commits).await;
        metrics.count_round(began.elapsed(), results.iter().filter(|result| result.is_err()).count());

        let mut outbox = Outbox::default();
        let mut released = Vec::with_capacity(results.len());

        for ((mut commit, mut decided), result) in self.commits.into_iter().zip(self.decided).zip(results) {
            for (ticket, reply) in decided.replies {
                outbox.add(
                    ticket.address,
                    ticket.id,
                    result.as_ref().map_or_else(reply_to_fault, |()| Some(reply)),
                );
            }

            if let Err(fault) = &result {
                decided.report.retract(fault);
            } else {
                decided.session.version += i64::from(commit.writes());
                let span = decided.report.confirm(&commit.key, &metrics);
                publish(&bus, &mut commit, span.as_ref()).await;
            }

            let is_stored = result.is_ok() && commit.head_seq > 0;
            released.push((commit.key, is_stored.then_some(decided.session)));
        }

        outbox.send(&bus).await;
        released
    }
}

/// For each session, whether its decisions now stand.
async fn commit(store: &Store, commits: &[SessionCommit]) -> Vec<Result<(), Fault>> {
    let stale = || Reason::Unavailable.because("another reducer changed the session");

    let fault = match tokio::time::timeout(COMMIT_TIMEOUT, store.commit(commits)).await {
        Ok(Ok(held)) => {
            return held.into_iter().map(|held| if held { Ok(()) } else { Err(stale()) }).collect();
        }
        // Postgres refused the statement. Alone, the session that is to blame fails no other.
        Ok(Err(error)) if !error.is_transient() && commits.len() > 1 => {
            let mut results = Vec::new();
            for alone in commits {
                results.extend(Box::pin(commit(store, slice::from_ref(alone))).await);
            }
            return results;
        }
        Ok(Err(error)) => error.into(),
        Err(_) => {
            tracing::warn!("a commit got no answer within {COMMIT_TIMEOUT:?}");
            Reason::Unavailable.because("the commit timed out")
        }
    };
    vec![Err(fault); commits.len()]
}

pub(crate) async fn publish(bus: &Bus, commit: &mut SessionCommit, span: Option<&Span>) {
    for (pool, _) in
        commit.runs.iter().filter_map(|run| WorkerPool::awaited_by(commit.key.tenant(), &run.record))
    {
        bus.wake_workers(&pool).await;
    }
    let Some(last_row) = commit.rows.pop() else { return };

    let notice = Notice {
        key: commit.key.clone(),
        uuid: commit.uuid,
        head_seq: commit.head_seq,
        row: Some(last_row),
        trace_parent: span.map(telemetry::trace_parent).unwrap_or_default(),
    };
    bus.publish_commit(Topic::All, &notice).await;
    if commit.notable {
        bus.publish_commit(Topic::Notable, &notice).await;
    }
}

pub(crate) fn run_row(state: &SessionState, run_id: String) -> Option<RunRow> {
    let run = state.run(&run_id)?;
    let record = run.record();
    Some(RunRow { run_id, first_seq: record.run.as_ref()?.first_seq, deadline_us: run.deadline_us(), record })
}
