//! What a delta takes on disk once it is sealed. Each event has a commit of its own, which is the dearest way.

use anyhow::Result;

use crate::Bench;
use crate::database::Database;
use crate::figure::{Figure, Target};
use crate::producers::Producers;
use crate::workload::{Agent, DELTAS_PER_RUN};

const SESSIONS: usize = 50;
/// A minute of the defaults passes in a second, for sealing and autovacuum alike.
const SEAL_AFTER_MS: &str = "1000";
const NAP_FOR_A_SECOND: &str = "ALTER SYSTEM SET autovacuum_naptime = 1";

const LOG_BYTES: &str = "
    SELECT sum(pg_total_relation_size(name))::float8
    FROM unnest(ARRAY['log', 'runs', 'sessions', 'session_events']) AS name";
const ALL_BYTES: &str = "SELECT sum(pg_total_relation_size(relid))::float8 FROM pg_stat_user_tables";
/// Statistics reach the server some seconds after the deletes, so both counts are awaited.
const IS_VACUUMED: &str = "
    SELECT n_live_tup < 10000 AND n_dead_tup < 11000 AND autovacuum_count > 0
    FROM pg_stat_user_tables
    WHERE relname = 'log'";

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let cluster = bench.cluster().env("TURNLOG_SEAL_AFTER_MS", SEAL_AFTER_MS).start().await?;
    let client = cluster.tenant("bench").await?.client;
    let mut database = Database::of(&cluster).await?;
    database.execute(NAP_FOR_A_SECOND).await?;
    database.execute("SELECT pg_reload_conf()").await?;

    let runs_each = if bench.quick { 8 } else { 40 };
    let mut producers =
        Producers::open(&client, 0..SESSIONS, |seed| Agent::new(seed, DELTAS_PER_RUN)).await?;
    producers.write(runs_each * (DELTAS_PER_RUN + Agent::FRAMING_EVENTS), 1).await?;
    database.projected().await?;
    database.seal().await?;
    producers.verify().await?;

    database.wait_until(IS_VACUUMED).await?;
    let (loose_log, loose_all) = (database.number(LOG_BYTES).await?, database.number(ALL_BYTES).await?);
    database.execute("VACUUM FULL").await?;

    let deltas = SESSIONS * runs_each * DELTAS_PER_RUN;
    let figure = |case, bytes: f64, target, what| Figure {
        case,
        value: bytes / deltas as f64,
        unit: "bytes a delta",
        target,
        detail: format!("{:.1} MB for {deltas} deltas: {what}", bytes / 1e6),
    };
    let (log, all) = (database.number(LOG_BYTES).await?, database.number(ALL_BYTES).await?);

    Ok(vec![
        figure("disk-sealed", log, Target::AtMost(60.0), "the log, runs and sessions with their indexes"),
        figure("disk-with-read-models", all, Target::None, "every table and index"),
        figure("disk-under-autovacuum", loose_log, Target::None, "the first, before VACUUM FULL"),
        figure(
            "disk-under-autovacuum-with-read-models",
            loose_all,
            Target::AtMost(100.0),
            "the second, likewise",
        ),
    ])
}
