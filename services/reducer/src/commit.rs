//! One round: decide the commands of many sessions, commit them together, and then tell everyone.

use std::collections::BTreeSet;
use std::slice;
use std::sync::Arc;
use std::time::Instant;

use tracing::Span;
use turnlog_bus::{Bus, Interest, Notice, Topic};
use turnlog_core::{Fault, Moment, Reason, RunState, SessionKey, SessionState, WorkerPool, decide, index};
use turnlog_host::telemetry;
use turnlog_proto::internal::{LogRow, Reply};
use turnlog_proto::v1::Event;
use turnlog_store::{RunRow, SessionCommit, Store, UsageRow};

use crate::cache::{ENTRY_BYTES, Session};
use crate::job::{Batch, Job, Outbox, Ticket, check_not_for_deleted, reply_to_fault};
use crate::metrics::Metrics;
use crate::report::{Before, Report};

/// Decisions that nobody has been told of.
pub(crate) struct Round {
    moment: Moment,
    /// The database's clock as it was last read. Unlike `moment`, this may go back, as at a failover.
    time_us: i64,
    commits: Vec<SessionCommit>,
    decided: Vec<Decided>,
}

struct Decided {
    session: Box<Session>,
    replies: Vec<(Ticket, Reply)>,
    report: Report,
}

/// A session is free for its next commands. It comes with its state, if that is known to be the stored one.
pub(crate) type Released = (SessionKey, Option<Box<Session>>);

impl Round {
    pub fn new(moment: Moment, time_us: i64, session_count: usize) -> Round {
        Round {
            moment,
            time_us,
            commits: Vec::with_capacity(session_count),
            decided: Vec::with_capacity(session_count),
        }
    }

    pub fn decide(&mut self, mut batch: Batch, session: Box<Session>) {
        batch.drop_expired(self.time_us);
        let (replies, key_bytes) = (Vec::with_capacity(batch.jobs.len()), batch.key.id().len());
        let mut decided = Decided { session, replies, report: Report::default() };
        let (mut events, mut changed_runs) = (Vec::new(), BTreeSet::new());

        for Job { command, ticket, .. } in batch.jobs {
            if let Err(fault) = check_not_for_deleted(&batch.key, &decided.session, &command) {
                decided.replies.push((ticket, reply_to_fault(&fault).unwrap_or_default()));
                continue;
            }

            let state = &mut decided.session.state;
            let before = Before::new(&batch.key, state, &command);
            let mut decision = decide(state, command, self.moment);
            decided.report.add(before, state, &mut decision);

            if events.is_empty() {
                events = decision.events;
            } else {
                events.append(&mut decision.events);
            }
            changed_runs.append(&mut decision.changed_runs);
            decided.replies.push((ticket, decision.reply));
        }

        let state = &mut decided.session.state;
        self.commits.push(SessionCommit {
            key: batch.key,
            uuid: decided.session.uuid,
            version: decided.session.version,
            head_seq: state.head_seq(),
            header: state.header().clone(),
            runs: changed_runs.into_iter().filter_map(|run_id| run_row(state, run_id)).collect(),
            session_events: events.iter().flat_map(index_entries).collect(),
            usage: events.iter().filter_map(|event| usage_row(state, event)).collect(),
            blob_ids: events.iter().flat_map(Event::blob_ids).map(str::to_owned).collect(),
            changes: turnlog_core::changes::of(&events, events.first().is_some_and(|first| first.seq == 1)),
            notable: events.iter().any(|event| !event.is_delta()),
            rows: LogRow::pack(events),
        });

        // The runs just named stay, as the next batch of a long retry will name them again.
        state.shrink(&batch.needs.run_ids);
        decided.session.size_bytes = state.size_bytes() + key_bytes + ENTRY_BYTES;
        self.decided.push(decided);
    }

    pub async fn commit(
        self,
        store: Store,
        bus: Bus,
        interest: Interest,
        metrics: Arc<Metrics>,
    ) -> Vec<Released> {
        let began = Instant::now();
        let results = commit(&store, &self.commits, self.time_us).await;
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
                let session = &mut decided.session;
                let previous_time_us = session.commit_time_us;
                session.version = commit.next_version(self.time_us);
                session.commit_time_us =
                    commit.rows.last().map_or(previous_time_us, |row| row.commit_time_us);

                let span = decided.report.confirm(&commit.key, &metrics);
                if commit.notable || !commit.runs.is_empty() || interest.covers(&commit.key) {
                    publish(&bus, &mut commit, previous_time_us, span.as_ref()).await;
                }
            }

            let is_stored = result.is_ok() && commit.head_seq > 0;
            released.push((commit.key, is_stored.then_some(decided.session)));
        }

        outbox.send(&bus).await;
        released
    }
}

/// For each session, whether its decisions now stand.
async fn commit(store: &Store, commits: &[SessionCommit], time_us: i64) -> Vec<Result<(), Fault>> {
    let stale = || Reason::Unavailable.because("another reducer changed the session");

    let fault = match store.commit(commits, time_us).await {
        Ok(held) => {
            return held.into_iter().map(|held| if held { Ok(()) } else { Err(stale()) }).collect();
        }
        // Postgres refused the statement. Alone, the session that is to blame fails no other.
        Err(error) if !error.is_transient() && commits.len() > 1 => {
            let mut results = Vec::new();
            for alone in commits {
                results.extend(Box::pin(commit(store, slice::from_ref(alone), time_us)).await);
            }
            return results;
        }
        Err(error) => error.into(),
    };
    vec![Err(fault); commits.len()]
}

pub(crate) async fn publish(
    bus: &Bus,
    commit: &mut SessionCommit,
    previous_time_us: i64,
    span: Option<&Span>,
) {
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
        previous_time_us,
        trace_parent: span.map(telemetry::trace_parent).unwrap_or_default(),
    };
    bus.publish_commit(Topic::All, &notice).await;
    if commit.notable {
        bus.publish_commit(Topic::Notable, &notice).await;
    }
    if !commit.changes.is_empty() {
        bus.announce_changes(commit.key.tenant()).await;
    }
}

pub(crate) fn index_entries(event: &Event) -> impl Iterator<Item = (String, u64)> {
    index::entries(event).map(|id| (id, event.seq))
}

fn usage_row(state: &SessionState, event: &Event) -> Option<UsageRow> {
    let row = UsageRow::of(event, &state.header().end_user, &state.header().agent)?;
    Some(UsageRow { is_metered: state.run(&event.run_id).is_some_and(RunState::is_hosted), ..row })
}

pub(crate) fn run_row(state: &SessionState, run_id: String) -> Option<RunRow> {
    let run = state.run(&run_id)?;
    let record = run.record();
    Some(RunRow { run_id, first_seq: record.run.as_ref()?.first_seq, deadline_us: run.deadline_us(), record })
}
