//! One bare durable commit: the least that can lie between an append and its viewer.

use std::time::{Duration, Instant};

use anyhow::Result;
use sqlx::{Connection, PgConnection};

use crate::figure::median;

const COMMITS: usize = 500;
const PACED_COMMITS: usize = 100;

/// The median time, in milliseconds, of a small insert that commits by itself, one straight after another.
pub async fn measure(database_url: &str) -> Result<f64> {
    median_ms(database_url, COMMITS, None).await
}

/// The same with a pause before each, in which the processor sleeps and its caches go cold.
pub async fn measure_paced(database_url: &str, pause: Duration) -> Result<f64> {
    median_ms(database_url, PACED_COMMITS, Some(pause)).await
}

async fn median_ms(database_url: &str, commits: usize, pause: Option<Duration>) -> Result<f64> {
    let mut connection = PgConnection::connect(database_url).await?;
    sqlx::raw_sql("CREATE SCHEMA IF NOT EXISTS bare; CREATE TABLE IF NOT EXISTS bare.rows (body bytea)")
        .execute(&mut connection)
        .await?;

    let mut times_ms = Vec::with_capacity(commits);
    for _ in 0..commits {
        if let Some(pause) = pause {
            tokio::time::sleep(pause).await;
        }
        let start = Instant::now();
        sqlx::query("INSERT INTO bare.rows VALUES ($1)").bind([0_u8; 100]).execute(&mut connection).await?;
        times_ms.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times_ms))
}
