//! The server at `DATABASE_URL`: opening a connection to it, and asking whether it still works on a statement.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection as _, PgConnection, Row};
use tokio::time::timeout;

use super::Connection;
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// These are set by statements and not in the startup packet, where PgBouncer refuses them. `synchronous_commit` is
/// set even where it is right, so that no later change of the server's default turns it off.
const SHARED_SETTINGS: &str = "
    SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);
    SET lock_timeout = '5s';
    SET tcp_keepalives_idle = '30s'";

/// What a connection is for, which decides how long the server lets it take.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Workload {
    /// Statements and short transactions.
    Queries,
    /// The group commit.
    Commits,
    /// Sealing.
    Seals,
    /// A tenant's archive, which goes at its caller's pace and locks nothing that others write.
    Archive,
    /// Migrations, whose lock is the session's and not a transaction's.
    Migration,
}

impl Workload {
    /// The longest that one statement may take, however hard the server works on it.
    pub(super) fn statement_timeout(self) -> Duration {
        match self {
            Workload::Queries | Workload::Commits | Workload::Seals => Duration::from_mins(5),
            Workload::Archive | Workload::Migration => Duration::from_hours(24),
        }
    }

    fn settings(self) -> String {
        let statement_ms = self.statement_timeout().as_millis();
        let (idle, own) = match self {
            Workload::Queries => ("10s", ""),
            // The statements are the same each time and must use indexes, however small the tables were when they were
            // planned.
            Workload::Commits | Workload::Seals => {
                ("10s", "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off")
            }
            Workload::Archive => ("10min", ""),
            Workload::Migration => ("10s", "SET idle_session_timeout = '10s'"),
        };

        // A client that freezes either sends no next statement, or stops reading an answer.
        format!(
            "{SHARED_SETTINGS};
             SET statement_timeout = {statement_ms};
             SET idle_in_transaction_session_timeout = '{idle}';
             SET tcp_user_timeout = '{idle}';
             {own}"
        )
    }
}

/// The server's process for one connection. After a failover, its id alone could be another's.
#[derive(Clone, Debug)]
pub(super) struct Backend {
    pid: i32,
    server_start_time: String,
}

#[derive(Debug)]
pub(crate) struct Server {
    options: PgConnectOptions,
    /// When a connection last went silent or turned out to be read-only.
    failure_time: Mutex<Option<Instant>>,
    /// Asks about slow statements. It is in no pool, since those statements may have filled theirs.
    monitor: Mutex<Option<PgConnection>>,
}

impl Server {
    pub fn new(database_url: &str) -> Result<Arc<Server>> {
        let options: PgConnectOptions = database_url.parse()?;
        // PgBouncer refuses the second, and all values travel in binary.
        let options = options.application_name("turnlog").extra_float_digits(None);
        Ok(Arc::new(Server { options, failure_time: Mutex::default(), monitor: Mutex::default() }))
    }

    /// Opens a connection, unless the server is read-only: a standby takes no writes, and its reads may be stale.
    pub async fn connect(self: &Arc<Self>, workload: Workload) -> Result<Connection> {
        let statements = format!(
            "{};
             SELECT pg_backend_pid(), pg_postmaster_start_time()::text, current_setting('transaction_read_only')",
            workload.settings()
        );
        let (raw, rows) = within(CONNECT_TIMEOUT, async {
            let mut raw = PgConnection::connect_with(&self.options).await?;
            let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut raw).await?;
            Ok((raw, rows))
        })
        .await?;

        let row = rows.last().ok_or(sqlx::Error::RowNotFound)?;
        if row.try_get::<&str, _>(2)? == "on" {
            return Err(Error::ReadOnly);
        }
        let backend = Backend { pid: row.try_get(0)?, server_start_time: row.try_get(1)? };
        Ok(Connection::new(raw, Arc::clone(self), backend, workload))
    }

    /// A connection with no settings and no deadline, for a caller that bounds its whole use.
    pub(super) async fn connect_bare(&self) -> sqlx::Result<PgConnection> {
        PgConnection::connect_with(&self.options).await
    }

    /// Whether the server that the address now leads to has this backend, and it waits for something other than us.
    pub(super) async fn is_working(&self, backend: &Backend, patience: Duration) -> bool {
        let kept = self.monitor.lock().unwrap_or_else(PoisonError::into_inner).take();

        let asking = async {
            let mut monitor = match kept {
                Some(monitor) => monitor,
                None => self.connect_bare().await?,
            };
            let query = sqlx::query_scalar(
                "SELECT pg_postmaster_start_time()::text = $2 AND EXISTS (
                     SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type IS DISTINCT FROM 'Client'
                 )",
            );
            let is_working =
                query.bind(backend.pid).bind(&backend.server_start_time).fetch_one(&mut monitor).await?;

            *self.monitor.lock().unwrap_or_else(PoisonError::into_inner) = Some(monitor);
            Ok(is_working)
        };
        within(patience, asking).await.unwrap_or(false)
    }

    /// Gives the monitor's place on the server back.
    pub(super) fn close_monitor(&self) {
        self.monitor.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// Notes a failure that the other connections probably share, so that none has to time out by itself.
    pub(super) fn note_failure(&self) {
        *self.failure_time.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    pub(super) fn has_failed_since(&self, time: Instant) -> bool {
        self.failure_time.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|failure| failure > time)
    }
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    timeout(limit, work).await.unwrap_or_else(|_| Err(timed_out()))
}

pub(super) fn timed_out() -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, "it gave no answer in time").into()
}
