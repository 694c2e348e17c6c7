//! The baseline: a transaction per event, which is how a session store is commonly written.
//!
//! Each of 16 connections locks its session's row, raises its seq, and inserts under a unique event id.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::try_join_all;
use prost::Message;
use sqlx::{Connection, PgConnection};

use crate::workload::{Agent, DELTAS_PER_RUN};

const CONNECTIONS: i32 = 16;
const SCHEMA: &str = "
    DROP SCHEMA IF EXISTS naive CASCADE;
    CREATE SCHEMA naive;
    CREATE TABLE naive.sessions (id integer PRIMARY KEY, seq bigint NOT NULL DEFAULT 0);
    CREATE TABLE naive.events (
        session_id integer NOT NULL,
        seq        bigint NOT NULL,
        event_id   text NOT NULL,
        body       bytea NOT NULL,
        PRIMARY KEY (session_id, seq),
        UNIQUE (session_id, event_id)
    )";

/// Events per second.
pub async fn measure(database_url: &str, duration: Duration) -> Result<f64> {
    sqlx::raw_sql(SCHEMA).execute(&mut PgConnection::connect(database_url).await?).await?;
    let connections = try_join_all((0..CONNECTIONS).map(|_| PgConnection::connect(database_url))).await?;

    let start = Instant::now();
    let writers = (0..)
        .zip(connections)
        .map(|(session, connection)| tokio::spawn(write(connection, session, start + duration)));
    let stored: usize = try_join_all(writers).await?.into_iter().sum::<Result<_>>()?;
    Ok(stored as f64 / start.elapsed().as_secs_f64())
}

async fn write(mut connection: PgConnection, session: i32, end: Instant) -> Result<usize> {
    sqlx::query("INSERT INTO naive.sessions (id) VALUES ($1)").bind(session).execute(&mut connection).await?;
    let mut stored = 0;

    for event in Agent::new(session as u64, DELTAS_PER_RUN).take_while(|_| Instant::now() < end) {
        let mut transaction = connection.begin().await?;
        let seq: i64 =
            sqlx::query_scalar("UPDATE naive.sessions SET seq = seq + 1 WHERE id = $1 RETURNING seq")
                .bind(session)
                .fetch_one(&mut *transaction)
                .await?;

        sqlx::query("INSERT INTO naive.events VALUES ($1, $2, $3, $4)")
            .bind(session)
            .bind(seq)
            .bind(&event.event_id)
            .bind(event.encode_to_vec())
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        stored += 1;
    }
    Ok(stored)
}
