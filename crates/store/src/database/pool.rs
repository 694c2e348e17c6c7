//! A connection pool, and transactions on its connections.
//!
//! A caller takes whichever comes first, a new connection or one that another has finished with, and idle ones are
//! soon closed. So a server or a PgBouncer that has few places to give slows the services down, and stops none.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use async_stream::try_stream;
use bb8::{ManageConnection, PooledConnection, QueueStrategy};
use futures::TryStreamExt;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use sqlx::postgres::{PgQueryResult, PgRow, PgStatement, PgTypeInfo};
use sqlx::{Describe, Either, Execute, Executor, Postgres, SqlStr};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::{Connection, Server, Workload};

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
const RECONNECT_DELAY: Duration = Duration::from_millis(100);
const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Clones share their connections.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    connections: bb8::Pool<Connector>,
    /// Serves callers in the order of their coming, which the pool alone does not.
    queue: Arc<Semaphore>,
}

#[derive(Debug)]
struct Connector {
    server: Arc<Server>,
    workload: Workload,
}

impl ManageConnection for Connector {
    type Connection = Connection;
    type Error = sqlx::Error;

    /// It tries until it succeeds, since the pool tells its waiting callers nothing of a failure.
    async fn connect(&self) -> sqlx::Result<Connection> {
        let mut has_warned = false;
        loop {
            match self.server.connect(self.workload).await {
                Ok(connection) => return Ok(connection),
                Err(error) if !std::mem::replace(&mut has_warned, true) => {
                    tracing::warn!(%error, "no new connection to the database");
                }
                Err(_) => {}
            }
            sleep(RECONNECT_DELAY).await;
        }
    }

    async fn is_valid(&self, connection: &mut Connection) -> sqlx::Result<()> {
        connection.test().await
    }

    fn has_broken(&self, connection: &mut Connection) -> bool {
        !connection.is_reusable()
    }
}

impl Pool {
    /// A pool that connects when it is first used.
    pub fn new(server: &Arc<Server>, workload: Workload, max_connections: u32) -> Pool {
        let builder = bb8::Pool::builder()
            .max_size(max_connections)
            .connection_timeout(ACQUIRE_TIMEOUT)
            .queue_strategy(QueueStrategy::Lifo)
            .idle_timeout(IDLE_TIMEOUT)
            .reaper_rate(IDLE_CHECK_INTERVAL);

        Pool {
            connections: builder.build_unchecked(Connector { server: Arc::clone(server), workload }),
            queue: Arc::new(Semaphore::new(max_connections as usize)),
        }
    }

    pub async fn acquire(&self) -> sqlx::Result<Borrowed> {
        let acquiring = async {
            let permit = Arc::clone(&self.queue).acquire_owned().await.ok()?;
            Some(Borrowed(Some((Box::pin(self.connections.get_owned()).await.ok()?, permit))))
        };
        timeout(ACQUIRE_TIMEOUT, acquiring).await.ok().flatten().ok_or(sqlx::Error::PoolTimedOut)
    }

    pub async fn begin(&self) -> sqlx::Result<Transaction> {
        self.begin_with("BEGIN").await
    }

    pub async fn begin_with(&self, statement: &'static str) -> sqlx::Result<Transaction> {
        let mut connection = self.acquire().await?;
        connection.is_in_transaction = true;
        connection.execute(statement).await?;
        Ok(Transaction(connection))
    }
}

/// A connection that goes back to its pool when it is dropped. It is `None` only then.
#[derive(Debug)]
pub(crate) struct Borrowed(Option<(PooledConnection<'static, Connector>, OwnedSemaphorePermit)>);

impl Deref for Borrowed {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0.as_ref().expect("a connection is held until it is dropped").0
    }
}

impl DerefMut for Borrowed {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.0.as_mut().expect("a connection is held until it is dropped").0
    }
}

impl Drop for Borrowed {
    /// A statement that its caller abandoned keeps its place in the pool, since the server still works on it.
    fn drop(&mut self) {
        let Some((mut connection, permit)) = self.0.take() else { return };
        connection.shrink();

        if !connection.is_reusable()
            && !connection.is_broken()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(async move {
                // After a failure, the pool closes it.
                connection.reset().await.ok();
                drop((connection, permit));
            });
        } else {
            drop((connection, permit));
        }
    }
}

/// Dropping it rolls it back.
#[derive(Debug)]
pub(crate) struct Transaction(Borrowed);

impl Transaction {
    pub async fn commit(self) -> sqlx::Result<()> {
        self.end("COMMIT").await
    }

    pub async fn rollback(self) -> sqlx::Result<()> {
        self.end("ROLLBACK").await
    }

    async fn end(mut self, statement: &'static str) -> sqlx::Result<()> {
        self.0.execute(statement).await?;
        self.0.is_in_transaction = false;
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.0
    }
}

impl<'c> Executor<'c> for &'c Pool {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        Box::pin(try_stream! {
            let mut connection = self.acquire().await?;
            let mut answers = connection.fetch_many(query);

            while let Some(answer) = answers.try_next().await? {
                yield answer;
            }
        })
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        Box::pin(async move { self.acquire().await?.fetch_optional(query).await })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        types: &'e [PgTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'c: 'e,
    {
        Box::pin(async move { self.acquire().await?.prepare_with(sql, types).await })
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<Describe<Postgres>>>
    where
        'c: 'e,
    {
        Box::pin(async move { self.acquire().await?.describe(sql).await })
    }
}
