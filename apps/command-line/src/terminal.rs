//! Asking the person at the terminal.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;

use rustix::termios::{QueueSelector, tcflush};
use serde_json::Value;
use tokio::net::unix::pipe::Receiver;
use turnlog_client::v1::InteractionRequested;
use turnlog_core::printable;

use crate::call_preview::particulars;
use crate::display::text::one_line;
use crate::output;

/// The longest line that a terminal collects.
const LINE_BYTES: usize = 4_096;

/// Proof that there is a person to ask.
pub struct Terminal(());

/// What the person says to a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// No.
    Denied,
    /// Yes.
    Once,
    /// Yes, and to every later call to its tool.
    Always,
}

impl Terminal {
    /// The terminal, if a person can both read a question and answer it.
    pub fn open() -> Option<Terminal> {
        (io::stdin().is_terminal() && io::stderr().is_terminal()).then_some(Terminal(()))
    }

    /// Whether the person allows a call. `change` is a file's path and its text before and after, if that is known.
    pub async fn confirm(&self, asked: &InteractionRequested, change: Option<[&str; 3]>) -> bool {
        self.agrees(&format!("{}Allow {}?", particulars(asked, change), one_line(&asked.subject))).await
    }

    /// Like [`Terminal::confirm`], and the person may also allow all later calls to the tool.
    pub async fn permit(&self, asked: &InteractionRequested, change: Option<[&str; 3]>) -> Permission {
        let (call, tool) = (particulars(asked, change), one_line(&asked.subject));
        let prompt = format!("{call}(a = always allow {tool} in this session) Allow {tool}? [y/N] ");

        match self.read(prompt).await.to_lowercase().as_str() {
            "y" | "yes" => Permission::Once,
            "a" | "always" => Permission::Always,
            _ => Permission::Denied,
        }
    }

    /// The answer to a question, unless the person gives none. A number picks one of the offered answers.
    pub async fn ask(&self, asked: &InteractionRequested) -> Option<String> {
        let detail: Value = serde_json::from_str(&asked.detail).unwrap_or_default();
        let offered: Vec<&str> =
            detail["options"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let list: String = (1..)
            .zip(&offered)
            .map(|(number, answer)| format!("  {number}. {}\n", one_line(answer)))
            .collect();

        let line = self.read(format!("{}\n{list}Answer: ", printable(&asked.prompt))).await;
        let picked = line.parse::<usize>().ok().and_then(|number| offered.get(number.checked_sub(1)?));
        match picked {
            Some(answer) if !offered.contains(&line.as_str()) => Some((*answer).to_owned()),
            _ => Some(line).filter(|line| !line.is_empty()),
        }
    }

    /// Asks a question of the command's own. Anything but yes is no.
    pub async fn agrees(&self, question: &str) -> bool {
        let line = self.read(format!("{question} [y/N] ")).await;
        matches!(line.to_lowercase().as_str(), "y" | "yes")
    }

    async fn read(&self, prompt: String) -> String {
        // What was typed before the question is no answer to it: a yes that came too late for one call must not
        // allow the next.
        let _ = tcflush(io::stdin(), QueueSelector::IFlush);
        output::progress(prompt);

        let mut cursor = Cursor { is_in_prompt: true };
        let line = typed_line().await.unwrap_or_default();
        cursor.is_in_prompt = !line.ends_with(b"\n");
        String::from_utf8_lossy(&line).trim().to_owned()
    }
}

/// Ends the line of a question that got no Enter, also when it is dropped.
struct Cursor {
    is_in_prompt: bool,
}

impl Drop for Cursor {
    fn drop(&mut self) {
        if self.is_in_prompt {
            output::progress("\n");
        }
    }
}

/// Reads only once the terminal has a line. A read that was left waiting would take the next line from whoever
/// asks next.
async fn typed_line() -> io::Result<Vec<u8>> {
    let keyboard = Receiver::from_owned_fd_unchecked(io::stdin().as_fd().try_clone_to_owned()?)?;
    keyboard.readable().await?;

    let mut line = [0; LINE_BYTES];
    let count = rustix::io::read(&keyboard, &mut line)?;
    Ok(line[..count].to_vec())
}
