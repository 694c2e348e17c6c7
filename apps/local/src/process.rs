//! A child process that cannot outlive its parent.
//!
//! It is polled rather than tied to a runtime, so tests that each have their own can share one.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long a process may take to stop before it is killed.
const STOP_LIMIT: Duration = Duration::from_secs(30);
const SLOWEST_POLL_INTERVAL: Duration = Duration::from_millis(250);

/// A command for [`Process::spawn`] that runs `program` with an empty environment.
///
/// It gets a process group of its own, which a terminal's Ctrl-C does not reach. Its standard input is the
/// tether, and must be left as it is.
pub fn tethered(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"eval "$TETHER""#, "turnlog-tether"]).arg(program);
    // The script travels in the environment, so that `ps` shows one short line for the watcher.
    command.env_clear().env("TETHER", include_str!("tether.sh"));
    command.process_group(0).stdin(Stdio::piped());
    command
}

/// A running program. Dropping it stops the program, and waits for that.
#[derive(Debug)]
pub struct Process(Mutex<Child>);

impl Process {
    /// Starts a command made by [`tethered`], and closes this process's copies of the files given to it.
    pub fn spawn(mut command: Command) -> io::Result<Process> {
        Ok(Process(Mutex::new(command.spawn()?)))
    }

    /// The program's process id.
    pub fn pid(&self) -> u32 {
        self.child().id()
    }

    /// How it exited, or `None` while it runs.
    pub fn status(&self) -> Option<ExitStatus> {
        reap(&mut self.child())
    }

    /// Sends a signal, unless it has exited.
    pub fn signal(&self, signal: Signal) {
        let mut child = self.child();
        if reap(&mut child).is_none() {
            // The id stays this child's until it is reaped, and the lock keeps that from happening meanwhile.
            let _ = kill_process(Pid::from_child(&child), signal);
        }
    }

    /// Waits until it exits.
    pub async fn exited(&self) -> ExitStatus {
        let mut interval = POLL_INTERVAL;
        loop {
            if let Some(status) = self.status() {
                return status;
            }
            tokio::time::sleep(interval).await;
            interval = SLOWEST_POLL_INTERVAL.min(interval.mul_f32(1.1));
        }
    }

    /// Sends `signal` and waits for the exit. A process that takes too long is killed.
    pub async fn stop(&self, signal: Signal) -> ExitStatus {
        self.wake_with(signal);
        if tokio::time::timeout(STOP_LIMIT, self.exited()).await.is_err() {
            self.signal(Signal::KILL);
        }
        self.exited().await
    }

    fn wake_with(&self, signal: Signal) {
        self.signal(signal);
        self.signal(Signal::CONT);
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Once the program is gone, closing the tether ends its watcher and whatever it left in its group.
fn reap(child: &mut Child) -> Option<ExitStatus> {
    // Waiting fails only when there is no such child, as when SIGCHLD is ignored.
    let status = child.try_wait().unwrap_or(Some(ExitStatus::default()))?;
    child.stdin = None;
    Some(status)
}

impl Drop for Process {
    fn drop(&mut self) {
        self.wake_with(Signal::INT);

        let deadline = Instant::now() + STOP_LIMIT;
        while self.status().is_none() {
            if Instant::now() > deadline {
                self.signal(Signal::KILL);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}
