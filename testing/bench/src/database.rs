//! What the public API does not tell: whether the work behind it is done, and what it takes on disk.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sqlx::{Connection, PgConnection};
use turnlog_testbed::Cluster;

const PATIENCE: Duration = Duration::from_mins(10);

pub struct Database(PgConnection);

impl Database {
    pub async fn of(cluster: &Cluster) -> Result<Database> {
        Ok(Database(PgConnection::connect(cluster.database_url()).await?))
    }

    pub async fn execute(&mut self, statement: &'static str) -> Result<()> {
        sqlx::raw_sql(statement).execute(&mut self.0).await?;
        Ok(())
    }

    pub async fn number(&mut self, query: &'static str) -> Result<f64> {
        Ok(sqlx::query_scalar(query).fetch_one(&mut self.0).await?)
    }

    /// Waits until the query gives true, and tells how long that took.
    pub async fn wait_until(&mut self, query: &'static str) -> Result<Duration> {
        let start = Instant::now();
        while !sqlx::query_scalar::<_, bool>(query).fetch_one(&mut self.0).await? {
            ensure!(start.elapsed() < PATIENCE, "gave up waiting for {query}");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(start.elapsed())
    }

    pub async fn projected(&mut self) -> Result<Duration> {
        self.wait_until("SELECT NOT EXISTS (SELECT FROM unprojected)").await
    }

    /// Has the runs that have ended sealed now, however young they are, and waits for that.
    pub async fn seal(&mut self) -> Result<()> {
        self.execute("UPDATE runs SET unsealed_since_us = 0 WHERE unsealed_since_us IS NOT NULL").await?;
        self.wait_until("SELECT count(unsealed_since_us) = 0 FROM runs WHERE deadline_us IS NULL")
            .await
            .map(drop)
    }
}
