//! A real PgBouncer before a database.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::Url;
use tempfile::TempDir;
use turnlog_local::{Process, tethered};

use crate::ports::free_ports;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Dropping it stops it.
pub struct PgBouncer {
    url: String,
    _process: Process,
    _folder: TempDir,
}

impl PgBouncer {
    /// Starts it in this `pool_mode`. Every setting that has a default keeps it.
    pub async fn start(database_url: &str, pool_mode: &str) -> Result<PgBouncer> {
        let mut url = Url::parse(database_url)?;
        let server_port = url.port().context("the database's address has no port")?;
        let port = free_ports(1)?[0];

        // It refuses to run as root, and must then read its files as another user.
        let folder = TempDir::with_prefix("turnlog-pgbouncer-")?;
        let is_root = fs::metadata(&folder)?.uid() == 0;
        fs::set_permissions(&folder, Permissions::from_mode(0o711))?;

        let [config, users, log] = ["pgbouncer.ini", "users.txt", "log"].map(|name| folder.path().join(name));
        fs::write(&users, format!("{:?} {:?}\n", url.username(), url.password().unwrap_or_default()))?;
        let lines = [
            format!("[databases]\n* = host=127.0.0.1 port={server_port}"),
            format!("[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir ="),
            format!("auth_file = {}\npool_mode = {pool_mode}\n", users.display()),
        ];
        fs::write(&config, lines.join("\n"))?;

        // Debian keeps it off a plain user's PATH.
        let mut command = tethered("pgbouncer");
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default()));
        command.args(is_root.then_some("--user=nobody")).arg(&config).stderr(File::create(&log)?);
        let process = Process::spawn(command)?;

        while !fs::read_to_string(&log)?.contains("process up") {
            if let Some(status) = process.status() {
                bail!("PgBouncer did not start ({status}): {}", fs::read_to_string(&log)?);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }

        url.set_port(Some(port)).ok().context("the database's address can have no port")?;
        Ok(PgBouncer { url: url.into(), _process: process, _folder: folder })
    }

    /// The address of the database through it.
    pub fn url(&self) -> &str {
        &self.url
    }
}
