//! Telling Enter from a line break in a paste, where the terminal puts no brackets around one.
//!
//! Only time tells them apart: more follows at once in a paste. The editor reads ahead into a buffer of its own,
//! so the terminal cannot be asked whether more has come. Instead, Enter accepts nothing, and gives the
//! terminal's reads a time limit. Then either a key follows, and Enter was a line break, or the limit passes,
//! which the editor takes for the end of its input, and the text as it stood at Enter is the message.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::termios::{OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};
use rustyline::{
    Cmd, ConditionalEventHandler, Event, EventContext, KeyCode, KeyEvent, Modifiers, RepeatCount,
};

/// The silence that ends a paste: the shortest that a terminal can time.
pub const QUIET: Duration = Duration::from_millis(100);

/// The text at an Enter that no key has followed yet.
pub struct Entered {
    pub text: String,
    pub cursor: usize,
    breaks: usize,
    /// A line feed would only be the second half of this line ending.
    ends_in_return: bool,
}

/// Sees each key before the editor does.
#[derive(Clone, Default)]
pub struct Keys(Arc<Mutex<Option<Entered>>>);

impl Keys {
    pub fn take(&self) -> Option<Entered> {
        self.entered().take()
    }

    fn entered(&self) -> MutexGuard<'_, Option<Entered>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enter(&self, is_return: bool, context: &EventContext) -> Cmd {
        let mut entered = self.entered();
        if let Some(entered) = entered.as_mut() {
            entered.breaks += usize::from(is_return || !entered.ends_in_return);
            entered.ends_in_return = is_return;
            return Cmd::Noop;
        }

        let (text, cursor) = (context.line().to_owned(), context.pos());
        *entered = Some(Entered { text, cursor, breaks: 1, ends_in_return: is_return });
        if limit_reads(true).is_ok() { Cmd::Noop } else { Cmd::AcceptLine }
    }

    /// Inserts `text`, after the line breaks that it shows to have been pasted.
    fn insert(&self, text: &str) -> Cmd {
        let breaks = self.take().map_or(0, |entered| entered.breaks);
        if breaks > 0 {
            // It worked a moment ago, so it fails only if the terminal has gone.
            let _ = limit_reads(false);
        }
        Cmd::Insert(1, "\n".repeat(breaks) + text)
    }
}

impl ConditionalEventHandler for Keys {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let follows_enter = self.entered().is_some();

        Some(match *event.get(0)? {
            KeyEvent(KeyCode::Enter, Modifiers::NONE) => self.enter(true, context),
            KeyEvent(KeyCode::Char('J'), Modifiers::CTRL) => self.enter(false, context),
            KeyEvent(KeyCode::Enter, Modifiers::ALT) => self.insert("\n"),
            KeyEvent(KeyCode::Tab, Modifiers::NONE) => self.insert("\t"),
            _ if !follows_enter => return None,
            KeyEvent(KeyCode::Char('C'), Modifiers::CTRL) => return None,
            KeyEvent(KeyCode::Char('D'), Modifiers::CTRL) => Cmd::AcceptLine,
            KeyEvent(KeyCode::Char(character), Modifiers::NONE) => self.insert(&character.to_string()),
            _ => self.insert(""),
        })
    }
}

/// Makes a read of the terminal give up after [`QUIET`], or wait again. The editor restores all modes as it ends.
fn limit_reads(is_limited: bool) -> io::Result<()> {
    let mut modes = tcgetattr(io::stdin())?;
    modes.special_codes[SpecialCodeIndex::VMIN] = u8::from(!is_limited);
    modes.special_codes[SpecialCodeIndex::VTIME] = u8::from(is_limited);
    Ok(tcsetattr(io::stdin(), OptionalActions::Now, &modes)?)
}
