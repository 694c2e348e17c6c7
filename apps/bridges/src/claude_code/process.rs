//! A running `claude`, with its three pipes kept moving.

use std::fs::File;
use std::process::Stdio;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::{self, Receiver, Sender, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::Stop;

/// How long it gets to save its session and exit.
const GRACE: Duration = Duration::from_secs(10);
const BATCH_LINES: usize = 256;
const COMPLAINT_BYTES: usize = 2_048;

pub struct Process {
    child: Child,
    input: UnboundedSender<String>,
    output: Receiver<Vec<u8>>,
    complaint: JoinHandle<Vec<u8>>,
}

impl Process {
    /// The process inherits `lock`, which is then held for as long as it lives.
    pub fn start(mut command: Command, lock: &File) -> Result<Process, Stop> {
        let failed = |cause: String| Stop::backend_failed(format!("cannot run claude: {cause}"));

        // In a group of its own, a Ctrl-C at the bridge's terminal does not pass for the user's cancel.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        bind_to_bridge(&mut command, lock.try_clone().map_err(|error| failed(error.to_string()))?);
        let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((stdin, stdout), stderr) = pipes.ok_or_else(|| failed("it has no pipes".into()))?;

        let (input, unwritten) = mpsc::unbounded_channel();
        let (read, output) = mpsc::channel(BATCH_LINES);
        tokio::spawn(write_lines(unwritten, stdin));
        tokio::spawn(read_lines(stdout, read));
        Ok(Process { child, input, output, complaint: tokio::spawn(read_tail(stderr)) })
    }

    /// Writes a row. If the process has gone, the end of its output tells so.
    pub fn send(&self, row: &Value) {
        self.input.send(format!("{row}\n")).ok();
    }

    /// The lines that have gathered, or nothing once the output has ended.
    pub async fn lines(&mut self) -> Option<Vec<Vec<u8>>> {
        let mut lines = Vec::new();
        (self.output.recv_many(&mut lines, BATCH_LINES).await > 0).then_some(lines)
    }

    /// Why its output ended with no result.
    pub async fn failure(&mut self) -> Stop {
        let status = timeout(GRACE, self.child.wait()).await.ok().and_then(Result::ok);
        let complaint =
            timeout(GRACE, &mut self.complaint).await.ok().and_then(Result::ok).unwrap_or_default();

        let status = status.map_or("no exit".into(), |status| status.to_string());
        let complaint = String::from_utf8_lossy(&complaint);
        Stop::backend_failed(format!("claude gave no result ({status}): {}", complaint.trim()))
    }

    /// Ends its input, and waits for it to exit, so that the next run finds its session whole.
    pub async fn stop(self, interrupt: bool) {
        let Process { mut child, input, output, .. } = self;
        let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) else { return };

        if interrupt {
            kill_process(pid, Signal::INT).ok();
        }
        drop((input, output));
        if timeout(GRACE, child.wait()).await.is_err() {
            kill_process_group(pid, Signal::KILL).ok();
        }
    }
}

/// `claude` works on when its pipes close, so a killed bridge would leave it running tools that no log records.
/// Where the system can, it is interrupted then. The lock keeps the next bridge waiting until it has gone.
#[allow(unsafe_code, reason = "both can only be asked for between the fork and the exec")]
fn bind_to_bridge(command: &mut Command, lock: File) {
    let ask = move || {
        // The kernel watches the thread that forked. That is one of the runtime's workers, which last as long as it.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(Signal::INT))?;
        Ok(fcntl_setfd(&lock, FdFlags::empty())?)
    };

    // SAFETY: the closure only makes system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(ask) };
}

async fn write_lines(mut lines: UnboundedReceiver<String>, mut stdin: ChildStdin) {
    while let Some(line) = lines.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {}
}

/// Reads to the end even when nobody listens, since a broken pipe would keep the process from saving.
async fn read_lines(stdout: ChildStdout, lines: Sender<Vec<u8>>) {
    let mut pieces = BufReader::new(stdout).split(b'\n');
    while let Ok(Some(mut line)) = pieces.next_segment().await {
        line.push(b'\n');
        lines.send(line).await.ok();
    }
}

async fn read_tail(mut stderr: ChildStderr) -> Vec<u8> {
    let mut tail = Vec::with_capacity(2 * COMPLAINT_BYTES);
    while let Ok(1..) = stderr.read_buf(&mut tail).await {
        tail.drain(..tail.len().saturating_sub(COMPLAINT_BYTES));
    }
    tail
}
