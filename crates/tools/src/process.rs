//! Runs one command to its end, and leaves nothing of it running.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::output::HeadAndTail;
use crate::{Commands, Output, Workspace};

/// The keys that the CLI itself reads. A command keeps the rest of its user's environment.
pub const HIDDEN_VARIABLES: [&str; 4] =
    ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "TURNLOG_ADMIN_KEY", "TURNLOG_API_KEY"];
/// How long to wait for the last output. A process that left its group can hold the pipe open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// A command, as a call asks for it.
pub(crate) struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
    pub timeout_seconds: Option<u64>,
}

/// Kills a process group when dropped.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // It fails only if the whole group has gone already.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

pub(crate) async fn run(
    workspace: &Workspace,
    invocation: Invocation,
    mut watch: impl FnMut(&[u8]),
) -> Result<Output, String> {
    let limits = workspace.limits;
    let time_limit = invocation.timeout_seconds.map_or(limits.default_timeout, Duration::from_secs);
    if time_limit.is_zero() || time_limit > limits.max_timeout {
        let max = limits.max_timeout.as_secs_f64();
        return Err(format!(
            "Invalid arguments: timeout_seconds must be from 1 to max_timeout, which is {max}."
        ));
    }

    let (mut child, mut pipe) = spawn(command(workspace, &invocation))
        .map_err(|error| format!("Cannot start `{}`: {error}.", invocation.program))?;
    let group = Group(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));

    let mut ends = HeadAndTail::new(limits.max_output_bytes, &workspace.cutter);
    let mut take = |bytes: &[u8]| {
        watch(bytes);
        ends.push(bytes);
    };
    let status = timeout(time_limit, async {
        tokio::select! {
            status = child.wait() => status,
            () = drain(&mut pipe, &mut take) => child.wait().await,
        }
    })
    .await;

    drop(group);
    let _ = timeout(DRAIN_TIMEOUT, drain(&mut pipe, &mut take)).await;

    let status = status.ok().transpose().map_err(|error| format!("Cannot wait for the command: {error}."))?;
    Ok(report(ends.into_text(), status, time_limit))
}

fn command(workspace: &Workspace, invocation: &Invocation) -> Command {
    let mut command = match &workspace.commands {
        Commands::Sandboxed(sandbox) => {
            sandbox.command(Some(&workspace.root), workspace.limits.disk, &invocation.program)
        }
        Commands::Direct => {
            let mut command = Command::new(&invocation.program);
            command.current_dir(&workspace.root);
            for name in HIDDEN_VARIABLES {
                command.env_remove(name);
            }
            command
        }
    };
    command.args(&invocation.arguments);
    command
}

/// Starts a command in a group of its own, with both outputs in one pipe so that they keep their order.
/// It takes the command because that holds the pipe's writing end, which must close.
fn spawn(mut command: Command) -> io::Result<(Child, pipe::Receiver)> {
    let (reader, writer) = io::pipe()?;
    let receiver = pipe::Receiver::from_owned_fd(reader.into())?;

    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    Ok((command.process_group(0).kill_on_drop(true).spawn()?, receiver))
}

async fn drain(pipe: &mut pipe::Receiver, take: &mut impl FnMut(&[u8])) {
    let mut buffer = vec![0; 16 << 10];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        take(&buffer[..count]);
    }
}

fn report(mut text: String, status: Option<ExitStatus>, time_limit: Duration) -> Output {
    let ending = match status {
        Some(status) if status.success() => {
            return Output::success(if text.is_empty() { "[no output]".to_owned() } else { text });
        }
        Some(status) => match status.code() {
            Some(code) => format!("exit code {code}"),
            None => format!("killed by signal {}", status.signal().unwrap_or_default()),
        },
        None => format!("timed out after {time_limit:?}, and was killed"),
    };

    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    Output::error(format!("{text}[{ending}]"))
}
