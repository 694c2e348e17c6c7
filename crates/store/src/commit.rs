//! The group commit: any number of sessions in one statement, each under its own compare-and-set.

use std::collections::BTreeSet;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use sqlx::PgExecutor;
use tokio::time::timeout;
use turnlog_core::{SessionKey, WorkerPool};
use turnlog_proto::internal::{LogRow, RunRecord, SessionHeader};
use turnlog_proto::v1::Change;
use uuid::Uuid;

use crate::column;
use crate::ledger::{UsageRow, bind_rows};
use crate::survey::Watched;
use crate::waiting::pool_name;
use crate::{FORMAT, Pool, Result, Store, to_sql};

/// How long a decision may wait for its commit. A reducer that was paused in between commits nothing that its senders
/// have long given up on.
const COMMIT_WINDOW_US: i64 = 10_000_000;
const STALLED_AFTER: Duration = Duration::from_secs(4);

/// All that one commit does to one session. With no rows and no runs, it only confirms the version.
#[derive(Debug)]
pub struct SessionCommit {
    /// The session's name.
    pub key: SessionKey,
    /// Its UUID, which for a new session is a new one.
    pub uuid: Uuid,
    /// The version on which all this was decided. Zero means that the session did not exist.
    pub version: i64,
    /// The seq of its newest event, these included.
    pub head_seq: u64,
    /// Its header as it now stands.
    pub header: SessionHeader,
    /// The new events.
    pub rows: Vec<LogRow>,
    /// The runs whose record has changed.
    pub runs: Vec<RunRow>,
    /// The new entries by which events are found, each with its event's seq.
    pub session_events: Vec<(String, u64)>,
    /// The blobs that the new events refer to.
    pub blob_ids: BTreeSet<String>,
    /// The usage that the new events report.
    pub usage: Vec<UsageRow>,
    /// What they add to the change feed. Their session, end user, agent and time are filled in.
    pub changes: Vec<Change>,
    /// Some new event is more than a delta, so the read models must follow.
    pub notable: bool,
}

/// A run's record, and what it is found by.
#[derive(Debug)]
pub struct RunRow {
    /// The run.
    pub run_id: String,
    /// The seq of its start.
    pub first_seq: u64,
    /// When to look at it again, if it is running.
    pub deadline_us: Option<i64>,
    /// The record.
    pub record: RunRecord,
}

impl SessionCommit {
    /// Whether it changes the session, and so raises its version.
    pub fn writes(&self) -> bool {
        !self.rows.is_empty() || !self.runs.is_empty()
    }

    /// Its version once it is committed. Versions follow the clock, so that none comes twice even if a failover loses
    /// commits, and a cache from before it can never pass the compare-and-set.
    pub fn next_version(&self, decision_time_us: i64) -> i64 {
        if self.writes() { decision_time_us.max(self.version + 1) } else { self.version }
    }

    /// Its one row of log, if it adds that to a session that exists, and touches no other table.
    fn lone_row(&self) -> Option<&LogRow> {
        let [row] = &self.rows[..] else { return None };
        let writes_more = self.notable
            || !self.runs.is_empty()
            || !self.session_events.is_empty()
            || !self.blob_ids.is_empty();
        (self.version > 0 && !writes_more).then_some(row)
    }
}

impl Store {
    /// Commits these sessions, which must be distinct, and tells for each whether its version held. None holds if
    /// it has been too long since `decision_time_us`.
    ///
    /// After an error, the commit may or may not have happened.
    pub async fn commit(&self, sessions: &[SessionCommit], decision_time_us: i64) -> Result<Vec<bool>> {
        let (pool, times_us) = (&self.commit_pool, decision_time_us..decision_time_us + COMMIT_WINDOW_US);
        let mut committing = pin!(async {
            match sessions.iter().map(SessionCommit::lone_row).collect::<Option<Vec<_>>>() {
                Some(rows) => commit_deltas(pool, sessions, &rows, times_us).await,
                None => commit(pool, sessions, times_us).await,
            }
        });

        match timeout(STALLED_AFTER, &mut committing).await {
            Ok(result) => result,
            Err(_) => {
                let _stalled = Arc::clone(&self.stalled_commits.0);
                committing.await
            }
        }
    }
}

/// Takes the locks and needs the rights of a commit, and fails as one does on a read-only server.
pub(crate) async fn commit_nothing(pool: &Pool) -> Result<()> {
    commit_deltas(pool, &[], &[], 0..0).await.map(drop)
}

async fn commit_deltas(
    pool: &Pool,
    sessions: &[SessionCommit],
    rows: &[&LogRow],
    times_us: Range<i64>,
) -> Result<Vec<bool>> {
    let held_places: Vec<i64> = sqlx::query_scalar(include_str!("commit_deltas.sql"))
        .bind(column(sessions, |session| session.key.tenant().0))
        .bind(column(sessions, |session| session.uuid))
        .bind(column(sessions, |session| session.key.id()))
        .bind(column(sessions, |session| session.version))
        .bind(column(sessions, |session| session.header.encode_to_vec()))
        .bind(column(rows, |row| to_sql(row.first_seq)))
        .bind(column(rows, |row| to_sql(row.last_seq)))
        .bind(column(rows, |row| row.commit_time_us))
        .bind(column(rows, |row| &row.events[..]))
        .bind(FORMAT)
        .bind(times_us.start)
        .bind(times_us.end)
        .fetch_one(pool)
        .await?;

    Ok(is_among(&held_places, sessions.len()))
}

/// `times_us` runs from the decision to the last moment at which it may be committed.
pub(crate) async fn commit(
    executor: impl PgExecutor<'_>,
    sessions: &[SessionCommit],
    times_us: Range<i64>,
) -> Result<Vec<bool>> {
    let placed = || (1_i32..).zip(sessions);
    let rows: Vec<_> =
        placed().flat_map(|(place, session)| session.rows.iter().map(move |row| (place, row))).collect();
    let runs: Vec<_> = placed()
        .flat_map(|(place, session)| session.runs.iter().map(move |run| (place, session.key.id(), run)))
        .collect();
    let events: Vec<_> = placed()
        .flat_map(|(place, session)| {
            session.session_events.iter().map(move |(id, seq)| (place, id.as_str(), *seq))
        })
        .collect();
    let blobs: Vec<_> =
        placed().flat_map(|(place, session)| session.blob_ids.iter().map(move |id| (place, id))).collect();

    let (report_places, reports): (Vec<_>, Vec<_>) =
        placed().flat_map(|(place, session)| session.usage.iter().map(move |row| (place, row))).unzip();

    let changes: Vec<_> = placed()
        .flat_map(|(place, session)| {
            session.changes.iter().map(move |change| (place, &session.header, change))
        })
        .collect();

    let waits: Vec<_> = sessions
        .iter()
        .flat_map(|session| {
            session.runs.iter().map(|run| WorkerPool::awaited_by(session.key.tenant(), &run.record))
        })
        .collect();
    let watched = column(&runs, |(.., run)| Watched::of(run));

    let query = sqlx::query_scalar(include_str!("commit.sql"))
        .bind(column(sessions, |session| session.key.tenant().0))
        .bind(column(sessions, |session| session.uuid))
        .bind(column(sessions, |session| session.key.id()))
        .bind(column(sessions, |session| session.version))
        .bind(column(sessions, |session| to_sql(session.head_seq)))
        .bind(column(sessions, |session| session.header.encode_to_vec()))
        .bind(column(sessions, SessionCommit::writes))
        .bind(column(sessions, |session| session.notable))
        .bind(FORMAT)
        .bind(column(&rows, |(place, _)| *place))
        .bind(column(&rows, |(_, row)| to_sql(row.first_seq)))
        .bind(column(&rows, |(_, row)| to_sql(row.last_seq)))
        .bind(column(&rows, |(_, row)| row.commit_time_us))
        .bind(column(&rows, |(_, row)| &row.events[..]))
        .bind(column(&runs, |(place, ..)| *place))
        .bind(column(&runs, |(_, session_id, _)| *session_id))
        .bind(column(&runs, |(.., run)| run.run_id.as_str()))
        .bind(column(&runs, |(.., run)| to_sql(run.first_seq)))
        .bind(column(&runs, |(.., run)| run.deadline_us))
        .bind(column(&runs, |(.., run)| run.record.encode_to_vec()))
        .bind(column(&events, |(place, ..)| *place))
        .bind(column(&events, |(_, event_id, _)| *event_id))
        .bind(column(&events, |(.., seq)| to_sql(*seq)))
        .bind(column(&waits, |wait| wait.as_ref().map(|(pool, _)| pool_name(pool))))
        .bind(column(&waits, |wait| wait.as_ref().map(|(_, since_us)| *since_us)))
        .bind(column(&watched, |run| run.start_time_us))
        .bind(column(&watched, |run| run.awaited))
        .bind(column(&watched, |run| run.awaited_since_us))
        .bind(column(&watched, |run| run.trace_id))
        .bind(column(&blobs, |(place, _)| *place))
        .bind(column(&blobs, |(_, blob_id)| blob_id.as_str()))
        .bind(times_us.start)
        .bind(times_us.end)
        .bind(report_places);
    let lost_places: Vec<i64> = bind_rows(query, &reports)
        .bind(column(&changes, |(place, ..)| *place))
        .bind(column(&changes, |(.., change)| change.r#type.as_str()))
        .bind(column(&changes, |(.., change)| change.run_id.as_str()))
        .bind(column(&changes, |(.., change)| to_sql(change.seq)))
        .bind(column(&changes, |(_, header, _)| header.end_user.as_str()))
        .bind(column(&changes, |(_, header, _)| header.agent.as_str()))
        .fetch_one(executor)
        .await?;

    Ok(is_among(&lost_places, sessions.len()).into_iter().map(|is_lost| !is_lost).collect())
}

/// For each place from 1 to `count`, whether it is one of `places`.
fn is_among(places: &[i64], count: usize) -> Vec<bool> {
    let mut is_among = vec![false; count];
    places.iter().for_each(|place| is_among[*place as usize - 1] = true);
    is_among
}
