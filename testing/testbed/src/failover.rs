//! A Postgres behind one address, which can come to lead to a standby.

use std::time::Duration;

use anyhow::Result;
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use turnlog_local::Postgres;

use crate::Relay;

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A server of its own, with its files.
pub struct Node {
    /// The server.
    pub postgres: Postgres,
    _folder: TempDir,
}

impl Node {
    /// Starts a primary, and a relay before it.
    pub async fn start() -> Result<(Node, Relay)> {
        let node = Node::start_alone().await?;
        let relay = Relay::start(node.postgres.url()).await?;
        Ok((node, relay))
    }

    /// Starts a primary.
    pub async fn start_alone() -> Result<Node> {
        let folder = TempDir::with_prefix("turnlog-primary-")?;
        Ok(Node { postgres: Postgres::start(&folder).await?, _folder: folder })
    }

    /// Starts a standby of this server, which no commit waits for.
    pub async fn start_standby(&self) -> Result<Node> {
        let folder = TempDir::with_prefix("turnlog-standby-")?;
        Ok(Node { postgres: self.postgres.start_standby(&folder).await?, _folder: folder })
    }

    /// Starts a standby, and waits until it has every commit and every further one waits for it.
    pub async fn start_synchronous_standby(&self) -> Result<Node> {
        let standby = self.start_standby().await?;
        self.set("synchronous_standby_names", "*").await?;

        let mut primary = self.connect().await?;
        let is_synchronous = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'";
        while sqlx::query(is_synchronous).fetch_optional(&mut primary).await?.is_none() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }

        // This commit waits until the standby has all that came before it.
        sqlx::query("SELECT pg_logical_emit_message(true, 'standby', '')").execute(&mut primary).await?;
        Ok(standby)
    }

    /// Makes this standby a primary.
    pub async fn promote(&self) -> Result<()> {
        sqlx::query("SELECT pg_promote()").execute(&mut self.connect().await?).await?;
        Ok(())
    }

    /// Changes one of the server's defaults, for open connections too.
    pub async fn set(&self, name: &str, value: &str) -> Result<()> {
        let mut connection = self.connect().await?;
        let alter =
            sqlx::query_scalar("SELECT format('ALTER SYSTEM SET %I = %L', $1, $2)").bind(name).bind(value);
        let alter: String = alter.fetch_one(&mut connection).await?;

        sqlx::raw_sql(sqlx::AssertSqlSafe(alter)).execute(&mut connection).await?;
        sqlx::raw_sql("SELECT pg_reload_conf()").execute(&mut connection).await?;
        Ok(())
    }

    /// A connection that passes no relay.
    pub async fn connect(&self) -> Result<PgConnection> {
        Ok(PgConnection::connect(self.postgres.url()).await?)
    }
}
