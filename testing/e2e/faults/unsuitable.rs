//! Which databases a service starts on: through PgBouncer, and in other encodings.

use futures::future::join_all;
use serde_json::json;
use turnlog_testbed::{Database, Node, PgBouncer};

use crate::data::assert_sound;
use crate::harness::events::Producer;
use crate::harness::{cluster, history};
use crate::runner::stage::{self, Stage, say};

async fn refusal(database_url: &str) -> String {
    cluster().env("DATABASE_URL", database_url).start().await.err().unwrap().to_string()
}

/// Its default pool has 20 connections, and the four services would open about 50.
#[tokio::test]
async fn pgbouncer_in_session_mode_works_with_its_defaults() {
    let database = Database::create().await.unwrap();
    let pgbouncer = PgBouncer::start(database.url(), "session").await.unwrap();
    let stage = Stage::on(stage::cluster().env("DATABASE_URL", pgbouncer.url())).await;

    let client = &stage.client;
    join_all((0..60).map(async |number: usize| {
        let session_id = number.to_string();
        client.append(&session_id, Producer::new("r").turn("a", "b")).await.unwrap();
        assert_eq!(history(client, &session_id).await.len(), 2);
    }))
    .await;

    stage.chat(json!({}), [say("Hello.")]).await.good_turn("Hi").await;
    assert_sound(&stage.cluster).await;
}

#[tokio::test]
async fn pgbouncer_in_any_other_mode_is_refused_with_the_cause() {
    let database = Database::create().await.unwrap();
    for mode in ["transaction", "statement"] {
        let pgbouncer = PgBouncer::start(database.url(), mode).await.unwrap();
        let refusal = refusal(pgbouncer.url()).await;
        assert!(refusal.contains("pool_mode = session"), "{refusal}");
    }
}

#[tokio::test]
async fn a_database_that_is_not_utf_8_is_refused_with_the_cause() {
    let (node, _) = Node::start().await.unwrap();
    for encoding in ["LATIN1", "SQL_ASCII"] {
        let create =
            format!("CREATE DATABASE \"{encoding}\" ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0");
        sqlx::raw_sql(sqlx::AssertSqlSafe(create)).execute(&mut node.connect().await.unwrap()).await.unwrap();

        let refusal = refusal(&node.postgres.url_of(encoding)).await;
        assert!(refusal.contains(&format!("encoding is {encoding}")), "{refusal}");
    }
}
