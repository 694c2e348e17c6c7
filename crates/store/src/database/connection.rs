//! One connection, with a deadline on every answer.
//!
//! A fixed deadline would either fail a large tenant's slow statements or be slow to notice a failover. So while an
//! answer is late, the server is asked over another connection whether it is still working on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_stream::try_stream;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, TryStreamExt};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgQueryResult, PgRow, PgStatement, PgTypeInfo};
use sqlx::{Connection as _, Describe, Either, Execute, Executor, PgConnection, Postgres, SqlStr};
use tokio::time::sleep;

use super::server::{Backend, Server, Workload, timed_out, within};

/// How often the server is asked about a late answer, and how long it has to reply.
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// A connection is given up after this many checks in a row that find no work on it. Checks are counted instead of
/// seconds, so that a pause of this process is not taken for silence.
const SILENT_CHECKS: u32 = 3;

/// An idle connection is tested before its next use only after this long. The commit's never is: every event would
/// wait for that, and a commit that fails is sent again.
const TRUSTED_FOR: Duration = Duration::from_millis(20);
const PING_TIMEOUT: Duration = Duration::from_secs(2);

/// Postgres's SQLSTATE for a write on a server that has become read-only.
const READ_ONLY: &str = "25006";
/// The SQLSTATEs with which it ends a connection: failures of one, shutdowns, and the two idle timeouts.
const FATAL: [&str; 3] = ["08", "57P", "25P03"];

#[derive(Debug)]
pub(crate) struct Connection {
    raw: PgConnection,
    health: Health,
    pub(super) is_in_transaction: bool,
}

#[derive(Debug)]
struct Health {
    server: Arc<Server>,
    backend: Backend,
    statement_timeout: Duration,
    trusted_for: Duration,
    state: State,
    open_time: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    IdleSince(Instant),
    /// An answer is due. It stays so if the caller stops waiting.
    Busy,
    Broken,
}

impl Connection {
    pub(super) fn new(
        raw: PgConnection,
        server: Arc<Server>,
        backend: Backend,
        workload: Workload,
    ) -> Connection {
        let (open_time, statement_timeout) = (Instant::now(), workload.statement_timeout());
        let trusted_for = if matches!(workload, Workload::Commits) { Duration::MAX } else { TRUSTED_FOR };
        let health = Health {
            server,
            backend,
            statement_timeout,
            trusted_for,
            state: State::IdleSince(open_time),
            open_time,
        };
        Connection { raw, health, is_in_transaction: false }
    }

    pub async fn migrate(&mut self, migrator: &Migrator) -> Result<(), MigrateError> {
        self.health.call(migrator.run(&mut self.raw).map(Ok)).await?
    }

    /// Whether it can go to another caller as it is.
    pub(super) fn is_reusable(&self) -> bool {
        matches!(self.health.state, State::IdleSince(_)) && !self.is_in_transaction
    }

    pub(super) fn is_broken(&self) -> bool {
        self.health.state == State::Broken
    }

    /// Tests an idle connection before its next use.
    pub(super) async fn test(&mut self) -> sqlx::Result<()> {
        if self.health.server.has_failed_since(self.health.open_time) {
            return Err(timed_out());
        }
        match self.health.state {
            State::IdleSince(time) if time.elapsed() <= self.health.trusted_for => Ok(()),
            _ => self.health.call(within(PING_TIMEOUT, self.raw.ping())).await,
        }
    }

    /// Waits for the answer that a caller left behind, and rolls back its transaction.
    pub(super) async fn reset(&mut self) -> sqlx::Result<()> {
        self.health.call(self.raw.ping()).await.ok();
        if self.is_in_transaction {
            self.execute("ROLLBACK").await?;
            self.is_in_transaction = false;
        }
        Ok(())
    }

    /// Frees what its largest statement or row made it allocate.
    pub(super) fn shrink(&mut self) {
        self.raw.shrink_buffers();
    }
}

impl Health {
    /// Waits for a whole answer.
    async fn call<T>(&mut self, answer: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
        let answer = self.wait_for(answer).await?;
        self.state = State::IdleSince(Instant::now());
        Ok(answer)
    }

    /// Waits for the next part of an answer, for as long as the server works on it.
    async fn wait_for<T>(&mut self, answer: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
        if std::mem::replace(&mut self.state, State::Busy) == State::Broken {
            self.state = State::Broken;
            return Err(timed_out());
        }

        let answer = tokio::select! {
            biased;
            answer = answer => answer,
            () = self.silence() => Err(timed_out()),
        };
        answer.inspect_err(|error| self.note(error))
    }

    /// Ends when the answer is taken for lost.
    async fn silence(&self) {
        sleep(CHECK_INTERVAL).await;
        let _monitor = MonitorInUse(&self.server);
        let mut silent_count = 0;

        // The server's own timeout comes first, but it does not cover a commit's wait for a standby.
        for _ in 0..self.statement_timeout.as_secs() / CHECK_INTERVAL.as_secs() + u64::from(SILENT_CHECKS) {
            let next_check = sleep(CHECK_INTERVAL);
            let is_working = Box::pin(self.server.is_working(&self.backend, CHECK_INTERVAL)).await;

            silent_count = if is_working { 0 } else { silent_count + 1 };
            if silent_count == SILENT_CHECKS {
                return;
            }
            next_check.await;
        }
    }

    fn note(&mut self, error: &sqlx::Error) {
        let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        let has_timed_out =
            matches!(error, sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::TimedOut);
        if has_timed_out || code == READ_ONLY {
            self.server.note_failure();
        }

        let is_refusal =
            !code.is_empty() && code != READ_ONLY && !FATAL.iter().any(|fatal| code.starts_with(fatal));
        self.state = if is_refusal { State::IdleSince(Instant::now()) } else { State::Broken };
    }
}

/// Closes the monitor's connection once the late answer has come. The next check opens another.
struct MonitorInUse<'a>(&'a Server);

impl Drop for MonitorInUse<'_> {
    fn drop(&mut self) {
        self.0.close_monitor();
    }
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        let (mut answers, health) = (self.raw.fetch_many(query), &mut self.health);

        Box::pin(try_stream! {
            while let Some(answer) = health.wait_for(answers.try_next()).await? {
                yield answer;
            }
            health.state = State::IdleSince(Instant::now());
        })
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        Box::pin(self.health.call(self.raw.fetch_optional(query)))
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        types: &'e [PgTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'c: 'e,
    {
        Box::pin(self.health.call(self.raw.prepare_with(sql, types)))
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<Describe<Postgres>>>
    where
        'c: 'e,
    {
        Box::pin(self.health.call(self.raw.describe(sql)))
    }
}
