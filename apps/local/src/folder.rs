//! A server's folder, and the two locks that keep it to one server at a time.
//!
//! The owner holds `lock`. The server holds the log, through its standard output, so that lock lasts until
//! the last of its processes has gone, even when the owner was killed.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::error::{Error, at};
use crate::process::{POLL_INTERVAL, Process};

const LOG: &str = "log";
const QUOTED_LINES: usize = 20;
/// An owner that was just killed, or a child between its fork and its exec, holds the lock for a moment.
const OWNER_WAIT: Duration = Duration::from_secs(2);
/// Longer than the tether lets a server take to stop.
const SERVER_WAIT: Duration = Duration::from_secs(60);

/// A folder of private files, which one process at a time may hold.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and takes it for as long as this value lives.
    pub async fn claim(path: &Path) -> Result<Folder, Error> {
        let path = std::path::absolute(path).map_err(at(path))?;
        DirBuilder::new().recursive(true).mode(0o700).create(&path).map_err(at(&path))?;

        let lock_path = path.join("lock");
        let Some(mut lock) = lock(&lock_path, OWNER_WAIT).await.map_err(at(&lock_path))? else {
            let owner = fs::read_to_string(&lock_path).unwrap_or_default();
            return Err(Error::InUse { folder: path, owner });
        };
        lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id())).map_err(at(&lock_path))?;

        Ok(Folder { path, _lock: lock })
    }

    /// The path of a file in it.
    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// A file's text without its line end, or `None` if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<String>, Error> {
        match fs::read(self.join(name)) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).trim_end().to_owned())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(at(self.join(name))(error)),
        }
    }

    /// Replaces a file, whole or not at all, with one that only its owner can read.
    pub fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        let draft = self.join(&format!("{name}.new"));
        let write = || {
            let mut file = private().write(true).truncate(true).open(&draft)?;
            writeln!(file, "{text}")?;
            file.sync_all()?;
            fs::rename(&draft, self.join(name))
        };
        write().map_err(at(self.join(name)))
    }

    /// The secret kept under `name`, which is made on first use.
    pub fn secret(&self, name: &str) -> Result<String, Error> {
        if let Some(secret) = self.read(name)? {
            return Ok(secret);
        }
        let secret = hex::encode(rand::random::<[u8; 24]>());
        self.write(name, &secret)?;
        Ok(secret)
    }

    /// Waits until the folder's last server has gone, and begins a new log. The old one becomes `log.old`.
    pub(crate) async fn new_log(&self) -> Result<Log, Error> {
        let path = self.join(LOG);
        let Some(log) = lock(&path, SERVER_WAIT).await.map_err(at(&path))? else {
            return Err(self.failure("the server that last ran here has not stopped"));
        };
        fs::copy(&path, self.join("log.old")).and_then(|_| log.set_len(0)).map_err(at(&path))?;
        Ok(Log(log))
    }

    pub(crate) fn log_text(&self) -> String {
        self.read(LOG).ok().flatten().unwrap_or_default()
    }

    /// An error that quotes the end of the log.
    pub(crate) fn failure(&self, what: impl Into<String>) -> Error {
        let text = self.log_text();
        let lines: Vec<_> = text.lines().map(|line| format!("    {line}")).collect();
        let quote = lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n");
        Error::Failed { what: what.into(), log: self.join(LOG), quote }
    }
}

/// An empty log, locked: proof that no server runs in the folder.
pub struct Log(File);

impl Log {
    /// Starts a tethered command, and hands it the log and its lock.
    pub fn spawn(self, mut command: Command) -> Result<Process, Error> {
        let program = command.get_program().to_owned();
        let spawn = move || {
            command.current_dir("/").stdout(self.0.try_clone()?).stderr(self.0);
            Process::spawn(command)
        };
        spawn().map_err(at(program))
    }
}

async fn lock(path: &Path, wait: Duration) -> io::Result<Option<File>> {
    let file = private().append(true).open(path)?;
    let deadline = Instant::now() + wait;

    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => return Ok(None),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(POLL_INTERVAL).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).mode(0o600);
    options
}
