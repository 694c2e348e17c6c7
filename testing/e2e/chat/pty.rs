//! A command at a real pseudo-terminal, where Ctrl-C is a byte that the kernel makes a signal of.

use std::fs::File;
use std::io::Write;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, tcgetattr};
use tokio::io::BufReader;
use tokio::process::{Child, Command};

use crate::cli::user::read_until;
use crate::harness::soon;

pub const CTRL_C: &str = "\u{3}";
pub const CTRL_D: &str = "\u{4}";
pub const UP: &str = "\u{1b}[A";
pub const LEFT: &str = "\u{1b}[D";

/// The editor draws its prompt any number of times, but asks for bracketed pastes once, as it begins.
const EDITOR_BEGINS: &str = "\u{1b}[?2004h";

pub struct Pty {
    pub child: Child,
    keyboard: File,
    screen: Option<BufReader<tokio::fs::File>>,
}

impl Pty {
    pub fn spawn(mut command: Command) -> Pty {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(ptsname(&master, []).unwrap(), flags, Mode::empty()).unwrap();

        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(std::io::stdin())?)
        };
        // Standard input's handle is made on first use, which must not be after the fork.
        let _ = std::io::stdin();
        #[allow(unsafe_code, reason = "a process must take its terminal between fork and exec")]
        // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
        let child = unsafe { command.pre_exec(take_terminal) }.spawn().unwrap();

        let keyboard = File::from(master);
        Pty { child, screen: Some(BufReader::new(keyboard.try_clone().unwrap().into())), keyboard }
    }

    /// Like [`Pty::spawn`], and waits for the first prompt.
    pub async fn at_prompt(command: Command) -> Pty {
        let mut pty = Pty::spawn(command);
        pty.prompt().await;
        pty
    }

    pub fn press(&mut self, keys: impl AsRef<[u8]>) {
        self.keyboard.write_all(keys.as_ref()).unwrap();
    }

    /// What is shown up to and including `text`.
    pub async fn until(&mut self, text: &str) -> String {
        read_until(&mut self.screen, text).await.replace("\r\n", "\n")
    }

    /// What is shown before the next prompt.
    pub async fn prompt(&mut self) -> String {
        self.until(EDITOR_BEGINS).await.replace(EDITOR_BEGINS, "")
    }

    /// Presses keys, and gives what is shown before the next prompt.
    pub async fn exchange(&mut self, keys: impl AsRef<[u8]>) -> String {
        self.press(keys);
        self.prompt().await
    }

    /// Waits for the end, checks that the terminal is fit for a shell again, and gives the exit status.
    pub async fn exit_code(mut self) -> Option<i32> {
        let status = soon("the chat to end", self.child.wait()).await.unwrap();
        let modes = tcgetattr(&self.keyboard).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG), "{modes:?}");
        status.code()
    }
}
