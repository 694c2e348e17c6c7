//! A tenant at a shell: the real binary, with nothing in its environment but the tenant's settings.

use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::TryStreamExt;
use futures::future::join;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;
use turnlog_client::Client;
use turnlog_client::v1::{Event, ListRunsRequest, Run};
use turnlog_testbed::Cluster;

use crate::harness::{PATIENCE, TURNLOG};

#[derive(Clone)]
pub struct User {
    pub url: String,
    pub projector_url: String,
    pub key: String,
    pub client: Client,
}

/// What a command printed, and its exit status.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl User {
    /// A new tenant.
    pub async fn new(cluster: &Cluster) -> User {
        let tenant = cluster.tenant(&unique("tenant")).await.unwrap();
        let (url, projector_url) = (cluster.ingest_url().into(), cluster.projector_url().into());
        User { url, projector_url, key: tenant.api_key, client: tenant.client }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.configure(bare_command(arguments))
    }

    /// Runs a line of shell, in which `$TURNLOG` is the binary, with a pseudo-terminal for its output.
    pub async fn run_in_terminal(&self, line: &str) -> Outcome {
        wait(self.terminal_command(line).spawn().unwrap()).await
    }

    /// The same line as a command, whose input is typed at the terminal.
    pub fn terminal_command(&self, line: &str) -> Command {
        let mut script = self.configure(isolated("script"));
        script.args(["--quiet", "--return", "--command", line, "/dev/null"]).env("TURNLOG", TURNLOG);
        script
    }

    fn configure(&self, mut command: Command) -> Command {
        command.env("TURNLOG_URL", &self.url).env("TURNLOG_PROJECTOR_URL", &self.projector_url);
        command.env("TURNLOG_API_KEY", &self.key);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Outcome {
        finish(&mut self.command(arguments), b"").await
    }

    /// Runs `turnlog import -`.
    pub async fn import(&self, options: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        finish(self.command(&["import", "-"]).args(options), input.as_ref()).await
    }

    pub async fn export(&self, session_id: &str, format: &str) -> String {
        self.run(&["export", session_id, "--format", format]).await.success()
    }

    /// Appends events that are given as proto3 JSON. Unless they say otherwise, they are of the run `r`.
    pub async fn append(&self, session_id: &str, events: impl IntoIterator<Item = Value>) {
        let events = events.into_iter().map(|event| {
            let mut event: Event = serde_json::from_value(event).unwrap();
            if event.run_id.is_empty() && !event.body.as_ref().unwrap().is_of_session() {
                event.run_id = "r".into();
            }
            Event { event_id: unique("event"), ..event }
        });
        self.client.append(session_id, events).await.unwrap();
    }

    pub async fn runs(&self, session_id: &str) -> Vec<Run> {
        let request = ListRunsRequest { session_id: session_id.into(), page_size: 1, ..Default::default() };
        self.client.list_runs(request).try_collect().await.unwrap()
    }
}

impl Outcome {
    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    /// Checks that the command failed, and that one line of its standard error has all of `phrases`.
    #[track_caller]
    pub fn fails_with(&self, phrases: &[&str]) {
        assert_eq!(self.code, Some(1), "{self:#?}");
        let names_cause = |line: &str| phrases.iter().all(|phrase| line.contains(phrase));
        assert!(self.stderr.lines().any(names_cause), "no line has {phrases:?}: {self:#?}");
    }
}

fn unique(prefix: &str) -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    format!("{prefix}-{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

/// The binary with no settings, and no dev folder.
pub fn bare_command(arguments: &[&str]) -> Command {
    let mut command = isolated(TURNLOG);
    command.args(arguments);
    command
}

fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("XDG_DATA_HOME", env!("CARGO_TARGET_TMPDIR")).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs a command to its end on `input`.
pub async fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();

    // A command that fails early leaves its input unread.
    let feed = async move { stdin.write_all(input).await.is_ok() };
    tokio::join!(feed, wait(child)).1
}

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_raw(child.id().unwrap() as i32).unwrap(), signal).unwrap();
}

/// Waits for a command to end. The outcome has only the output that has not been read yet.
pub async fn wait(mut child: Child) -> Outcome {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let reading = join(drain(child.stdout.take(), &mut stdout), drain(child.stderr.take(), &mut stderr));

    let ended = timeout(PATIENCE, join(child.wait(), reading)).await;
    let Ok((status, _)) = ended else {
        // If it has exited, something that it started holds its pipes open.
        let exit = child.try_wait().unwrap();
        let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
        panic!("gave up waiting for a command to end\nexit: {exit:?}\nstdout: {stdout}\nstderr: {stderr}");
    };

    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: status.unwrap().code(), stdout, stderr }
}

/// Reads a pipe to its end. If that is given up, `bytes` has all that came.
async fn drain(pipe: Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) {
    let Some(mut pipe) = pipe else { return };
    while pipe.read_buf(bytes).await.unwrap() > 0 {}
}

/// Reads a running command's output up to and including `ending`, and no further.
pub async fn read_until(output: &mut Option<impl AsyncRead + Unpin>, ending: &str) -> String {
    let mut bytes = Vec::new();
    while !bytes.ends_with(ending.as_bytes()) {
        match timeout(PATIENCE, output.as_mut().unwrap().read_u8()).await {
            Ok(Ok(byte)) => bytes.push(byte),
            Ok(Err(_)) => panic!("no {ending:?} in {:?}", String::from_utf8_lossy(&bytes)),
            Err(_) => panic!("gave up waiting for {ending:?} after {:?}", String::from_utf8_lossy(&bytes)),
        }
    }
    String::from_utf8(bytes).unwrap()
}
