//! Refusing, at the start, a database on which Turnlog could not keep its promises.

use std::collections::BTreeSet;
use std::time::Duration;

use sqlx::{Connection as _, PgConnection, Row};

use super::Server;
use super::server::within;
use crate::{Error, Result};

const CHECK_TIMEOUT: Duration = Duration::from_secs(10);
/// Which of two connections asks each time. A pooler that hands its server connections out by transaction gives both
/// the same one, or one of them several, whether it takes them in turn or takes the last used.
const ASKING_ORDER: [usize; 9] = [0, 0, 1, 0, 1, 1, 0, 0, 1];

struct Facts {
    encoding: String,
    syncs: bool,
    keeps_sessions: bool,
}

impl Server {
    /// It changes no setting, which behind a transaction pooler would reach other programs.
    pub async fn check_suitability(&self) -> Result<()> {
        let facts = within(CHECK_TIMEOUT, self.facts()).await?;

        if !facts.keeps_sessions {
            return Err(Error::Unsuitable(
                "DATABASE_URL leads to a pooler in transaction or statement mode, which would drop the settings that \
                 make writes durable; use session mode (PgBouncer's pool_mode = session), or Postgres itself"
                    .to_owned(),
            ));
        }
        if facts.encoding != "UTF8" {
            return Err(Error::Unsuitable(format!(
                "the database's encoding is {}, which cannot hold every name; use one made with ENCODING 'UTF8'",
                facts.encoding
            )));
        }
        if !facts.syncs {
            tracing::warn!(
                "Postgres runs with fsync = off, so a crash of its machine can lose or damage any data"
            );
        }
        Ok(())
    }

    async fn facts(&self) -> sqlx::Result<Facts> {
        let mut connections = [self.connect_bare().await?, self.connect_bare().await?];
        let mut backends = [BTreeSet::new(), BTreeSet::new()];
        for index in ASKING_ORDER {
            backends[index].insert(ask(&mut connections[index], "SELECT pg_backend_pid()::text").await?);
        }

        let facts = Facts {
            encoding: ask(&mut connections[0], "SHOW server_encoding").await?,
            syncs: ask(&mut connections[0], "SHOW fsync").await? == "on",
            keeps_sessions: backends.iter().all(|seen| seen.len() == 1) && backends[0] != backends[1],
        };
        for connection in connections {
            connection.close().await?;
        }
        Ok(facts)
    }
}

/// It prepares no statement, which a transaction pooler would lose.
async fn ask(connection: &mut PgConnection, query: &'static str) -> sqlx::Result<String> {
    sqlx::raw_sql(query).fetch_one(connection).await?.try_get(0)
}
