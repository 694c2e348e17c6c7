//! What each view must provide.

use turnlog_proto::v1::{Event, Session};

use crate::watch::Watch;

/// Turns one session's events into frames.
///
/// Frames have no trailing newline. An export writes each frame and a newline; SSE sends each as one `data:`.
pub trait View: Send {
    /// Takes the next event, and adds the frames that it makes.
    fn push(&mut self, event: &Event, frames: &mut Vec<String>);

    /// Adds the frames that waited for the end of the log.
    fn finish(&mut self, _frames: &mut Vec<String>) {}

    /// Says, before the first event, how the session stands after the last. A view that begins with that can then stream.
    fn foresee(&mut self, _session: &Session) {}

    /// Whether it holds on to the events so far. They count as its reader's memory until it does not.
    fn is_holding(&self) -> bool {
        true
    }

    /// Whether it parses the JSON in payloads, and so needs the memory that [`crate::Parsing`] tells.
    fn parses_json(&self) -> bool {
        true
    }

    /// Says, before the first event, that frames are wanted at once. An export may hold them back instead, to
    /// leave out what is later replaced or discarded.
    fn go_live(&mut self, _watch: &Watch) {}

    /// What one of its frames opens or closes, so that a reader who resumes can have it reopened.
    fn bracket(&self, _frame: &str) -> Bracket {
        Bracket::None
    }

    /// Whether frames to come may depend on the events so far even once their runs have ended, so that a
    /// replay cannot skip them. Once this is true it stays so.
    fn depends_on_ended_runs(&self) -> bool {
        true
    }
}

/// What a frame does to the things that a protocol wants opened before they are used.
#[derive(Debug, PartialEq)]
pub enum Bracket {
    /// Nothing.
    None,
    /// It begins a run, in which nothing is open yet.
    Begins,
    /// It is needed for as long as the thing with this key is open.
    Opens(String),
    /// It closes the thing with this key.
    Closes(String),
    /// It closes everything within the run.
    ClosesAll,
    /// It ends the run.
    Ends,
    /// It ends the run, and is how a reader who comes back afterwards is told so.
    Concludes,
}
