//! One `turnlog serve` process.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::bail;
use tempfile::TempDir;
use turnlog_local::{Process, Signal, tethered};

use crate::Service;

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// Far more than a start takes, since tests share a busy machine.
const START_LIMIT: Duration = Duration::from_secs(120);

/// What the replicas of a cluster are started with.
pub(crate) struct Launcher {
    pub binary: PathBuf,
    pub environment: BTreeMap<String, String>,
    pub folder: TempDir,
    /// Set if they speak TLS.
    pub ca_pem: Option<String>,
}

/// One `turnlog serve` process.
pub struct Replica {
    pub(crate) service: Service,
    pub(crate) index: usize,
    process: Process,
    url: String,
    log: PathBuf,
    ca_pem: Option<String>,
}

impl Replica {
    pub(crate) async fn start(
        launcher: &Launcher,
        service: Service,
        index: usize,
        listen: &str,
    ) -> anyhow::Result<Replica> {
        let log = launcher.folder.path().join(format!("{}-{index}.log", service.name()));
        let output = log.with_extension("out");

        let mut command = tethered(&launcher.binary);
        command.args(["serve", service.name()]).current_dir(&launcher.folder);
        command.envs(&launcher.environment).env("TURNLOG_LISTEN", listen);
        command.stdout(File::create(&output)?).stderr(File::options().create(true).append(true).open(&log)?);

        let (process, ca_pem) = (Process::spawn(command)?, launcher.ca_pem.clone());
        let mut replica = Replica { service, index, process, url: String::new(), log, ca_pem };
        replica.url = replica.wait_until("listening", announced_url(&output)).await?;
        replica.ready().await?;
        Ok(replica)
    }

    /// Its address, as `http://127.0.0.1:PORT` or the same with `https`. A restart keeps it.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The same as `127.0.0.1:PORT`.
    pub fn address(&self) -> &str {
        self.url.rsplit('/').next().unwrap_or_default()
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// What it has written to standard error, in all its lives.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Waits until `/readyz` answers 200.
    pub async fn ready(&self) -> anyhow::Result<()> {
        let ca =
            self.ca_pem.as_ref().map(|pem| reqwest::Certificate::from_pem(pem.as_bytes())).transpose()?;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only(ca).build()?;
        let readyz = format!("{}/readyz", self.url);

        let ready = async {
            while !http.get(&readyz).send().await.is_ok_and(|response| response.status() == 200) {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        self.wait_until("ready", ready).await
    }

    /// Ends it with SIGKILL, as a crash would.
    pub async fn kill(&self) {
        self.process.stop(Signal::KILL).await;
    }

    /// Sends SIGTERM, and waits until it has drained.
    pub async fn terminate(&self) -> ExitStatus {
        self.process.stop(Signal::TERM).await
    }

    /// Freezes it with its connections open, as a stalled machine would.
    pub fn pause(&self) {
        self.process.signal(Signal::STOP);
    }

    /// Lets it go on after a pause.
    pub fn resume(&self) {
        self.process.signal(Signal::CONT);
    }

    /// Its name, its state and its log.
    pub(crate) fn report(&self) -> String {
        let state = self.process.status().map_or("running".to_owned(), |status| status.to_string());
        format!("---- {} {} ({state}) ----\n{}", self.service.name(), self.index, self.log())
    }

    async fn wait_until<T>(&self, state: &str, condition: impl Future<Output = T>) -> anyhow::Result<T> {
        tokio::select! {
            value = condition => Ok(value),
            _ = self.process.exited() => bail!("a service exited before it was {state}\n{}", self.report()),
            () = tokio::time::sleep(START_LIMIT) => {
                bail!("a service was not {state} after {START_LIMIT:?}\n{}", self.report())
            }
        }
    }
}

impl Drop for Replica {
    /// A drain would wait for the streams that a finished test has left open.
    fn drop(&mut self) {
        self.process.signal(Signal::KILL);
    }
}

async fn announced_url(output: &Path) -> String {
    loop {
        let text = fs::read_to_string(output).unwrap_or_default();
        if let Some((url, _)) = text.strip_prefix("listening on ").and_then(|rest| rest.split_once('\n')) {
            return url.to_owned();
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
