//! A fresh database on the one Postgres server that a process's clusters share.

use std::sync::{Arc, Weak};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use tokio::sync::Mutex;
use turnlog_local::Postgres;
use uuid::Uuid;

use crate::deadline::in_time;

/// A static is never dropped, so it holds the server weakly and the last database takes it down.
static SERVER: Mutex<Weak<SharedServer>> = Mutex::const_new(Weak::new());

struct SharedServer {
    postgres: Postgres,
    _folder: TempDir,
}

/// An empty database in a real Postgres. The server and its files go when its last database is dropped.
pub struct Database {
    url: String,
    _server: Arc<SharedServer>,
}

impl Database {
    /// Creates a database, and starts the server if this process has none.
    pub async fn create() -> anyhow::Result<Database> {
        let server = in_time("the shared Postgres", shared_server()).await?;
        let name = format!("test_{}", Uuid::new_v4().simple());

        in_time("a new database", create_database(server.postgres.url(), &name)).await?;
        Ok(Database { url: server.postgres.url_of(&name), _server: server })
    }

    /// The address to connect to, password included.
    pub fn url(&self) -> &str {
        &self.url
    }
}

async fn create_database(server_url: &str, name: &str) -> anyhow::Result<()> {
    let mut connection = PgConnection::connect(server_url).await?;
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut connection).await?;
    Ok(connection.close().await?)
}

async fn shared_server() -> anyhow::Result<Arc<SharedServer>> {
    let mut shared = SERVER.lock().await;
    if let Some(server) = shared.upgrade() {
        return Ok(server);
    }

    let folder = TempDir::with_prefix("turnlog-postgres-")?;
    let server = Arc::new(SharedServer { postgres: Postgres::start(&folder).await?, _folder: folder });
    *shared = Arc::downgrade(&server);
    Ok(server)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn databases_share_a_server_that_goes_with_the_last_of_them() {
        let (first, second) = tokio::try_join!(Database::create(), Database::create()).unwrap();
        let folder = first._server._folder.path().to_owned();
        assert!(Arc::ptr_eq(&first._server, &second._server));

        let create_table = async |database: &Database| {
            let mut connection = PgConnection::connect(database.url()).await.unwrap();
            sqlx::query("CREATE TABLE same_name ()").execute(&mut connection).await.unwrap();
        };
        create_table(&first).await;
        drop(first);
        create_table(&second).await;
        drop(second);

        assert!(!folder.exists());
    }
}
