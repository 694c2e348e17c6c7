//! The bubblewrap sandbox: the system's programs, one writable folder, and nothing else of the host.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{getgid, getuid};
use tempfile::TempDir;
use tokio::process::Command;

use crate::DiskRoom;

/// Where the workspace appears inside the sandbox.
pub(crate) const WORKSPACE: &str = "/workspace";

const PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const PROBE_TIMEOUT: Duration = Duration::from_secs(30);

/// What programs need in order to start. The rest of `/etc` may hold the host's secrets.
const SYSTEM_PATHS: [&str; 7] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"];

const ISOLATION: &[&str] = &[
    "--unshare-all",
    // `--unshare-all` would carry on without a user namespace.
    "--unshare-user",
    "--disable-userns",
    "--die-with-parent",
    "--new-session",
    // Started by root, bubblewrap would keep its capabilities.
    "--cap-drop",
    "ALL",
    "--hostname",
    "sandbox",
];

/// The resources of a sandboxed command.
#[derive(Clone, Copy, Debug)]
pub struct SandboxLimits {
    /// The data memory of each process.
    pub memory_bytes: u64,
    /// The processor time of each process.
    pub cpu_seconds: u64,
    /// The size of any one file, unless the call has a [`DiskRoom`].
    pub file_bytes: u64,
    /// The size of `/tmp`, and of `/dev/shm`.
    pub scratch_bytes: u64,
    /// Processes and threads. Linux does not hold root to this.
    pub processes: u64,
    /// The open files of each process.
    pub open_files: u64,
}

impl Default for SandboxLimits {
    fn default() -> Self {
        Self {
            memory_bytes: 2 << 30,
            cpu_seconds: 1_800,
            file_bytes: 1 << 30,
            scratch_bytes: 256 << 20,
            processes: 512,
            open_files: 1_024,
        }
    }
}

/// Why there is no sandbox, in one line for the operator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSandbox {
    /// The program is missing.
    #[error("there is no sandbox: `{0}` was not found; install the bubblewrap package")]
    NotInstalled(String),
    /// The program is there, and could not run a command.
    #[error(
        "there is no sandbox: {0} (it needs bubblewrap 0.8 or later, prlimit, and leave to make user namespaces)"
    )]
    Unusable(String),
}

/// A sandbox that has been seen to work.
#[derive(Clone, Debug)]
pub struct Sandbox {
    bubblewrap: PathBuf,
    limits: SandboxLimits,
    /// Without a temporary folder for them, commands run all the same, as a user with no name.
    accounts: Option<Arc<TempDir>>,
}

impl Sandbox {
    /// Runs a trial command under the program `bubblewrap`, as all later ones will be run.
    pub async fn probe(bubblewrap: &Path, limits: SandboxLimits) -> Result<Self, NoSandbox> {
        let accounts = write_accounts().ok().map(Arc::new);
        let sandbox = Self { bubblewrap: bubblewrap.to_owned(), limits, accounts };
        let trial = sandbox.command(None, None, "true").kill_on_drop(true).output();
        let name = bubblewrap.display();

        let cause = match tokio::time::timeout(PROBE_TIMEOUT, trial).await {
            Ok(Ok(output)) if output.status.success() => return Ok(sandbox),
            Ok(Ok(output)) => match String::from_utf8_lossy(&output.stderr).lines().next() {
                Some(complaint) => complaint.to_owned(),
                None => format!("`{name}` ended with {}", output.status),
            },
            Ok(Err(error)) if error.kind() == ErrorKind::NotFound => {
                return Err(NoSandbox::NotInstalled(name.to_string()));
            }
            Ok(Err(error)) => format!("cannot start `{name}`: {error}"),
            Err(_) => format!("`{name}` did not finish in {PROBE_TIMEOUT:?}"),
        };
        Err(NoSandbox::Unusable(cause))
    }

    /// A command that runs `program` inside. The probe has no workspace, and gets an empty one.
    pub(crate) fn command(&self, workspace: Option<&Path>, disk: Option<DiskRoom>, program: &str) -> Command {
        let mut command = Command::new(&self.bubblewrap);

        // `--clearenv` is not enough: bubblewrap is process 1 inside, with its own environment in /proc.
        command.env_clear().envs([("PATH", PATH), ("HOME", "/tmp"), ("LANG", "C.UTF-8")]);
        command.args(ISOLATION);
        self.mount(&mut command, workspace);

        let limits = self.limits;
        command.args(["--chdir", WORKSPACE, "--", "prlimit", "--core=0"]).args([
            format!("--data={}", limits.memory_bytes),
            format!("--cpu={}", limits.cpu_seconds),
            format!("--fsize={}", disk.map_or(limits.file_bytes, |disk| disk.file_bytes)),
            format!("--nproc={}", limits.processes),
            format!("--nofile={}", limits.open_files),
        ]);
        command.args(["--", program]);
        command
    }

    fn mount(&self, command: &mut Command, workspace: Option<&Path>) {
        for path in SYSTEM_PATHS {
            command.args(["--ro-bind-try", path, path]);
        }
        if let Some(accounts) = &self.accounts {
            for name in ["passwd", "group"] {
                command.arg("--ro-bind-try").arg(accounts.path().join(name)).arg(format!("/etc/{name}"));
            }
        }
        command.args(["--proc", "/proc", "--dev", "/dev"]);
        for path in ["/tmp", "/dev/shm"] {
            command.args(["--size", &self.limits.scratch_bytes.to_string(), "--tmpfs", path]);
        }

        match workspace {
            Some(folder) => command.arg("--bind").arg(folder).arg(WORKSPACE),
            None => command.args(["--dir", WORKSPACE]),
        };

        // These two live in memory, and have no size limit.
        command.args(["--remount-ro", "/dev", "--remount-ro", "/"]);
    }
}

/// A `passwd` and a `group` that name the sandbox's user and none of the host's. Many programs look themselves up.
fn write_accounts() -> io::Result<TempDir> {
    let folder = TempDir::with_prefix("turnlog-sandbox-")?;
    let (user, group) = (getuid().as_raw(), getgid().as_raw());

    fs::write(folder.path().join("passwd"), format!("sandbox:x:{user}:{group}::/tmp:/bin/sh\n"))?;
    fs::write(folder.path().join("group"), format!("sandbox:x:{group}:\n"))?;
    Ok(folder)
}
