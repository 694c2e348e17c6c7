//! A second server that streams from the first, for tests of a failover.

use std::fs;
use std::path::Path;

use super::{DATA, Postgres, PostgresServer};
use crate::error::{Error, at};
use crate::folder::Folder;
use crate::server::Server;

impl Postgres {
    /// Copies this server into the new `folder`, and starts a read-only standby there. It has the same password, and
    /// `SELECT pg_promote()` makes it a primary.
    pub async fn start_standby(&self, folder: impl AsRef<Path>) -> Result<Postgres, Error> {
        let folder = Folder::claim(folder.as_ref()).await?;
        let (bin, account, password) =
            (self.kind.bin.clone(), self.kind.account.clone(), self.kind.password.clone());

        let data = folder.join(DATA);
        fs::create_dir(&data).map_err(at(&data))?;
        fs::set_permissions(&data, fs::metadata(self.folder.join(DATA)).map_err(at(&data))?.permissions())
            .map_err(at(&data))?;
        account.give(&data)?;

        // A folder on the PATH may hold links to just some of the programs.
        let server = fs::canonicalize(bin.join("postgres")).map_err(at(&bin))?;
        let (mut copy, reachable) = account.command(&server.with_file_name("pg_basebackup"), &data);
        copy.arg("--pgdata").arg(reachable).args(["--dbname", self.url()]);
        copy.args(["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"]);

        let status = folder.new_log().await?.spawn(copy)?.exited().await;
        if !status.success() {
            return Err(folder.failure(format!("pg_basebackup failed ({status})")));
        }
        Server::launch(folder, PostgresServer { bin, account, password }).await
    }
}
