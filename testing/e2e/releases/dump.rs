//! The file `database.sql`: taking it, and restoring it as if no time had passed.

use regex::Regex;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::process::Command;
use turnlog_scripted_model::ScriptedModel;
use turnlog_testbed::{Cluster, Database};

use crate::data::texts;

/// A payload that is large enough to move into a blob is this, many times over.
pub const FILLER: &str = "0123456789abcde\n";
/// Stands for the scripted model. It is as long as a real address, so that it can be swapped inside encoded bytes.
const NO_MODEL: &str = "http://127.0.0.1:00000/v1";

/// Takes the model's address out of a text, where it may also be in hexadecimal.
pub fn without_model(text: &str, model: &ScriptedModel) -> String {
    swap(text, &model.base_url(), NO_MODEL)
}

pub fn with_model(text: &str, model: &ScriptedModel) -> String {
    swap(text, NO_MODEL, &model.base_url())
}

fn swap(text: &str, from: &str, to: &str) -> String {
    assert_eq!(from.len(), to.len(), "the model's port should have five digits");
    text.replace(from, to).replace(&hex::encode(from), &hex::encode(to))
}

/// Plain SQL that any client can send to Postgres 15 or later.
pub async fn take(cluster: &Cluster) -> String {
    let programs = texts(cluster, "SELECT setting FROM pg_config WHERE name = 'BINDIR'").await.remove(0);
    let mut pg_dump = Command::new(format!("{programs}/pg_dump"));
    pg_dump.args(["--no-owner", "--no-privileges", "--inserts", cluster.database_url()]);
    let output = pg_dump.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    // Comments, psql's own commands, and a setting that came with Postgres 17.
    let unwanted = Regex::new(r"(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout .*|)\n").unwrap();
    let sql = String::from_utf8(output.stdout).unwrap();
    unwanted.replace_all(&sql, "").lines().map(|line| fold_filler(line) + "\n").collect()
}

/// Writes a value that holds the large payload as an expression that makes it.
fn fold_filler(line: &str) -> String {
    let filler = hex::encode(FILLER);
    let count = line.matches(&filler).count();
    let Some((head, tail)) = line.split_once(&filler.repeat(count)).filter(|_| count > 1) else {
        return line.to_owned();
    };

    let ((before, start), (end, after)) = (head.rsplit_once('\'').unwrap(), tail.split_once('\'').unwrap());
    format!("{before}('{start}' || repeat('{filler}', {count}) || '{end}')::bytea{after}")
}

/// Every deadline goes by the database's `now_us()`. It is set back to `time_us`, or open runs would be long overdue.
pub async fn restore(sql: &str, time_us: i64) -> Database {
    let database = Database::create().await.unwrap();
    let age_us = jiff::Timestamp::now().as_microsecond() - time_us;
    let sql = format!(
        "{sql}
         CREATE OR REPLACE FUNCTION public.now_us() RETURNS bigint LANGUAGE sql VOLATILE
             RETURN (extract(epoch FROM clock_timestamp()) * 1000000)::bigint - ({age_us})"
    );

    let mut connection = PgConnection::connect(database.url()).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    database
}
