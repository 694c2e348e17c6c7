//! One bare durable commit: the least that can lie between an append and its viewer.

use std::time::Instant;

use anyhow::Result;
use sqlx::{Connection, PgConnection};

use crate::figure::median;

const COMMITS: usize = 500;

/// The median time, in milliseconds, of a small insert that commits by itself.
pub async fn measure(database_url: &str) -> Result<f64> {
    let mut connection = PgConnection::connect(database_url).await?;
    sqlx::raw_sql("CREATE SCHEMA IF NOT EXISTS bare; CREATE TABLE IF NOT EXISTS bare.rows (body bytea)")
        .execute(&mut connection)
        .await?;

    let mut times_ms = Vec::with_capacity(COMMITS);
    for _ in 0..COMMITS {
        let start = Instant::now();
        sqlx::query("INSERT INTO bare.rows VALUES ($1)").bind([0_u8; 100]).execute(&mut connection).await?;
        times_ms.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times_ms))
}
