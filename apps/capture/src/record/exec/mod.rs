//! Running a command as if nothing stood between it and its caller.

mod tee;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use serde::Serialize;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::emulate_default_handler;
use signal_hook::low_level::siginfo::Cause;
use tokio_util::sync::CancellationToken;
use turnlog_command_line::output;

use self::tee::tee;

/// How a command ended, and what it wrote. This is the `result` of its action.
#[derive(Default, Serialize)]
pub struct Outcome {
    /// As a shell gives it: 128 more than the number of a signal that ended the command.
    exit_code: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<i32>,
    stdout: String,
    stderr: String,
    duration_ms: u128,
}

impl Outcome {
    /// Ends this process in the same way. A shell stops a script only if Ctrl-C has killed its child.
    pub fn imitate(&self) -> ! {
        if let Some(signal) = self.signal {
            // A dump of this process would hold the key, and would replace the command's own.
            setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).ok();
            emulate_default_handler(signal).ok();
        }
        process::exit(self.exit_code)
    }

    /// Tells of a command that could not be started, with the status that a shell would give.
    fn not_started(command: &Command, error: &io::Error) -> Outcome {
        let message = format!("error: cannot run {}: {error}", command.get_program().display());
        output::note(&message);

        let exit_code = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
        Outcome { exit_code, stderr: message + "\n", ..Outcome::default() }
    }
}

/// Puts the command in this process's place.
pub fn become_command(words: &[OsString]) -> ! {
    let mut command = command(words);
    let error = command.exec();
    Outcome::not_started(&command, &error).imitate()
}

/// Runs the command with this process's input, output and signals.
pub async fn run(words: &[OsString]) -> Result<Outcome> {
    let (mut command, start) = (command(words), Instant::now());
    let mut child = match command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) => return Ok(Outcome::not_started(&command, &error)),
    };

    // Only now, so that the command inherits what its caller ignores, as `nohup` arranges.
    let signals = SignalsInfo::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let (stdout, stderr) =
        child.stdout.take().zip(child.stderr.take()).context("the command has no pipes")?;

    let exited = CancellationToken::new();
    let tell_of_exit = exited.clone().drop_guard();
    let waiting = tokio::task::spawn_blocking(move || {
        let _tell_of_exit = tell_of_exit;
        wait(child, signals)
    });

    let (stdout, stderr) = tokio::join!(
        tee(stdout.into(), tokio::io::stdout(), &exited),
        tee(stderr.into(), tokio::io::stderr(), &exited)
    );
    let status = waiting.await??;

    Ok(Outcome {
        exit_code: status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1),
        signal: status.signal(),
        stdout,
        stderr,
        duration_ms: start.elapsed().as_millis(),
    })
}

fn command(words: &[OsString]) -> Command {
    let mut words = words.iter();
    let mut command = Command::new(words.next().cloned().unwrap_or_default());
    command.args(words);
    command
}

/// Passes signals on until the child ends. The one thread does both, so it never signals a reused id.
fn wait(mut child: Child, mut signals: SignalsInfo<WithOrigin>) -> io::Result<ExitStatus> {
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }

        for origin in signals.wait() {
            // The terminal sends Ctrl-C to the child as well, and many programs take a second one as "abort".
            let is_from_keyboard = matches!((origin.signal, origin.cause), (SIGINT | SIGQUIT, Cause::Kernel));
            let signal = Signal::from_named_raw(origin.signal).filter(|signal| *signal != Signal::CHILD);

            if let Some(signal) = signal.filter(|_| !is_from_keyboard) {
                // A child that has become another user cannot be signaled, but must still be waited for.
                kill_process(Pid::from_child(&child), signal).ok();
            }
        }
    }
}
