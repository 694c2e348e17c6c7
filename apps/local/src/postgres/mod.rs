//! A private Postgres server, as durable as a production one.

mod account;
mod small_disk;
mod standby;
mod verifier;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::account::Account;
pub use self::small_disk::SmallDisk;
use self::verifier::verifier;
use crate::error::{Error, at};
use crate::folder::Folder;
use crate::programs;
use crate::server::{Kind, Server};

const DATA: &str = "data";
const SETUP: &str = "setup";
const USER: &str = "turnlog";
/// This also marks a server as one that was started here, and not by hand.
const CLUSTER_NAME: &str = "cluster_name=turnlog";
/// Search needs to know the case of letters beyond ASCII.
const CHARACTER_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
const SETTINGS: [&str; 8] = [
    CLUSTER_NAME,
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "fsync=on",
    "shared_buffers=256MB",
    "max_wal_size=2GB",
    // Tests run many services at once, each with a pool of its own.
    "max_connections=500",
    "log_checkpoints=off",
];

/// A private Postgres server.
pub type Postgres = Server<PostgresServer>;

pub struct PostgresServer {
    bin: PathBuf,
    account: Account,
    password: String,
}

impl Postgres {
    /// Starts a server on the data in `folder`, which is made if need be, and waits until it takes
    /// connections. Its [`url`](Server::url) names the database `postgres`, as a superuser.
    pub async fn start(folder: impl AsRef<Path>) -> Result<Postgres, Error> {
        Postgres::start_with(folder.as_ref(), None).await
    }

    /// Like [`Postgres::start`] on a new folder, with the write-ahead log on a disk of its own.
    pub async fn start_with_wal_on(folder: impl AsRef<Path>, disk: &SmallDisk) -> Result<Postgres, Error> {
        Postgres::start_with(folder.as_ref(), Some(&disk.folder())).await
    }

    async fn start_with(folder: &Path, wal: Option<&Path>) -> Result<Postgres, Error> {
        let folder = Folder::claim(folder).await?;
        let version = folder.read(&format!("{DATA}/PG_VERSION"))?;

        let server = PostgresServer {
            bin: programs::postgres(version.as_ref().and_then(|major| major.parse().ok()))?,
            account: Account::for_data(&folder.join(DATA))?,
            password: folder.secret("password")?,
        };
        if version.is_none() {
            server.create_data(&folder, wal).await?;
        }
        Server::launch(folder, server).await
    }

    /// Restarts the server so that it speaks only TLS, with this PEM certificate and key.
    pub async fn require_tls(&mut self, cert_pem: &str, key_pem: &str) -> Result<(), Error> {
        let files = [
            ("server.crt", cert_pem),
            ("server.key", key_pem),
            ("pg_hba.conf", "hostssl all all 127.0.0.1/32 password"),
            ("postgresql.auto.conf", "ssl = on"),
        ];
        for (name, text) in files {
            let name = format!("{DATA}/{name}");
            self.folder.write(&name, text)?;
            self.kind.account.give(&self.folder.join(&name))?;
        }
        self.restart().await
    }

    /// The address of another database on this server.
    pub fn url_of(&self, database: &str) -> String {
        self.kind.url_of(self.port, database)
    }
}

impl PostgresServer {
    /// Works in a folder beside the data's, so that a start that is cut short leaves no half-made data.
    async fn create_data(&self, folder: &Folder, wal: Option<&Path>) -> Result<(), Error> {
        let log = folder.new_log().await?;
        let setup = folder.join(SETUP);
        if setup.exists() {
            fs::remove_dir_all(&setup).map_err(at(&setup))?;
        }
        fs::create_dir(&setup).map_err(at(&setup))?;
        folder.write(&format!("{SETUP}/password"), &verifier(&self.password))?;
        self.account.give(&setup.join("password"))?;
        self.account.give(&setup)?;

        let (mut initdb, reachable) = self.account.command(&self.bin.join("initdb"), &setup);
        initdb.arg("--pgdata").arg(reachable.join(DATA)).arg("--pwfile").arg(reachable.join("password"));
        // On loopback SCRAM's exchange would hide nothing, and some clients refuse one of so few rounds.
        initdb.args(["--username", USER, "--auth=password", "--no-instructions"]);
        initdb.args(["--encoding=UTF8", "--locale=C", "--lc-ctype", CHARACTER_LOCALE]);
        if let Some(wal) = wal {
            initdb.arg("--waldir").arg(wal);
        }

        let status = log.spawn(initdb)?.exited().await;
        if !status.success() {
            return Err(folder.failure(format!("initdb failed ({status})")));
        }
        fs::rename(setup.join(DATA), folder.join(DATA)).map_err(at(folder.join(DATA)))?;
        fs::remove_dir_all(&setup).map_err(at(&setup))
    }

    fn url_of(&self, port: u16, database: &str) -> String {
        format!("postgres://{USER}:{}@127.0.0.1:{port}/{database}", self.password)
    }
}

impl Kind for PostgresServer {
    const NAME: &str = "Postgres";
    /// A standby goes on with "read-only connections".
    const READY: &str = "database system is ready to accept";

    fn command(&self, folder: &Folder, port: u16) -> Result<Command, Error> {
        remove_stale_pid(folder)?;

        let (mut command, data) = self.account.command(&self.bin.join("postgres"), &folder.join(DATA));
        // Without a locale in its environment, Postgres does not start on macOS.
        command.env("LC_ALL", "C").arg("-D").arg(data).args(["-p", &port.to_string()]);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        Ok(command)
    }

    fn url(&self, port: u16) -> String {
        self.url_of(port, "postgres")
    }
}

/// Postgres refuses to start when the id of its crashed predecessor has passed to another process. The lock
/// on the log proves that a server started here has gone, but says nothing of one started by hand.
fn remove_stale_pid(folder: &Folder) -> Result<(), Error> {
    let pid_file = folder.join(DATA).join("postmaster.pid");
    let last_options = folder.read(&format!("{DATA}/postmaster.opts"))?.unwrap_or_default();

    if pid_file.exists() && last_options.contains(CLUSTER_NAME) {
        fs::remove_file(&pid_file).map_err(at(&pid_file))?;
    }
    Ok(())
}
