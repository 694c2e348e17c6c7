//! A format as one reader follows it: numbered frames, from any cursor, of a session or of one run.
//!
//! This is all of a live stream but its I/O, so every route that streams a format behaves alike.

mod brackets;
mod cursor;
mod joining;

use std::collections::BTreeMap;

use turnlog_history::held_bytes;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;

use self::brackets::Brackets;
pub use self::joining::formats_remembering;
use crate::ai_sdk;
use crate::format::Format;
pub use crate::view::Bracket;
use crate::view::View;
pub use crate::watch::{Cursor, Watch};

/// One SSE message.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Where a reader stands once it has this frame. One that only reopens something moves it nowhere.
    pub id: Option<String>,
    /// One line of JSON.
    pub data: String,
}

/// Turns a session's events into one reader's frames.
pub struct Feed {
    format: &'static Format,
    view: Box<dyn View>,
    watch: Watch,
    brackets: Brackets,
    /// About how much the view holds of each.
    open_runs: BTreeMap<String, usize>,
    held_bytes: usize,
    /// The last seq at which no run was open, and the view needed nothing of those that had ended.
    quiet_seq: u64,
    is_over: bool,
}

impl Feed {
    /// A feed of a format that is live.
    pub fn new(format: &'static Format, session_id: &str, watch: Watch) -> Feed {
        let mut view = format.start(session_id);
        view.go_live(&watch);

        let (brackets, open_runs) = Default::default();
        Feed {
            format,
            view,
            quiet_seq: watch.cursor.replay_after,
            watch,
            brackets,
            open_runs,
            held_bytes: 0,
            is_over: false,
        }
    }

    /// The feed wants the events after this seq. A feed of one run wants all from that run's start instead.
    pub fn replay_after(&self) -> u64 {
        let cursor = self.watch.cursor;
        if self.format.stateless { cursor.seq.saturating_sub(1) } else { cursor.replay_after }
    }

    /// Whether an event can make frames. One that cannot need not have its payloads resolved.
    pub fn wants(&self, event: &Event) -> bool {
        self.watch.run_id.as_ref().is_none_or(|run_id| *run_id == event.run_id)
    }

    /// Takes the next event, and gives those of its frames that the reader lacks.
    pub fn push(&mut self, event: &Event) -> Vec<Frame> {
        let cursor = self.watch.cursor;
        let made = self.make(event);
        let (replay_after, commit_time_us) = (self.quiet_seq, event.commit_time.map(to_micros));

        let mut unsent = Vec::new();
        for (frame, data) in made.into_iter().enumerate() {
            if (event.seq, frame) > (cursor.seq, cursor.frame) {
                let id = Cursor { seq: event.seq, commit_time_us, frame, replay_after }.to_id(self.format);
                unsent.push(Frame { id: Some(id), data });
            } else if !self.watch.continues {
                self.brackets.note(self.view.bracket(&data), data);
            }
        }

        let unnumbered = |data| Frame { id: None, data };
        if self.is_over && unsent.is_empty() {
            self.brackets.conclude().map(unnumbered).collect()
        } else if event.seq >= cursor.seq {
            self.brackets.reopen().map(unnumbered).chain(unsent).collect()
        } else {
            unsent
        }
    }

    /// Whether its format needs the memory that [`crate::Parsing`] tells.
    pub fn parses_json(&self) -> bool {
        self.view.parses_json()
    }

    /// About how much memory it holds of the runs that are open.
    pub fn size_bytes(&self) -> usize {
        self.held_bytes
    }

    /// Whether the run that is watched has ended, so that nothing more will come.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Whether a stock client takes this frame for the end of a turn, as at a run's ending or its pause.
    pub fn ends_turn(&self, frame: &Frame) -> bool {
        matches!(self.view.bracket(&frame.data), Bracket::Ends | Bracket::Concludes)
    }

    /// The response headers that the format's stock client expects, beyond those of SSE.
    pub fn headers(&self) -> &'static [(&'static str, &'static str)] {
        if self.is_ai_sdk() { ai_sdk::HEADERS } else { &[] }
    }

    /// The frame that holds the place of the watched run's message, while that waits for its turn.
    pub fn placeholder(&self) -> Option<Frame> {
        let run_id = self.watch.run_id.as_ref().filter(|_| self.is_ai_sdk())?;
        Some(Frame { id: None, data: ai_sdk::start(run_id, run_id, "queued").to_string() })
    }

    /// The frame that comes last when the stream closes because it is complete.
    pub fn trailer(&self) -> Option<Frame> {
        self.is_ai_sdk().then(|| Frame { id: None, data: ai_sdk::TRAILER.to_owned() })
    }

    fn is_ai_sdk(&self) -> bool {
        self.format.name == ai_sdk::FORMAT.name
    }

    fn make(&mut self, event: &Event) -> Vec<String> {
        let mut frames = Vec::new();
        if !self.wants(event) {
            return frames;
        }

        if self.open_runs.is_empty() && !self.view.depends_on_ended_runs() {
            self.quiet_seq = event.seq.saturating_sub(1);
        }
        if let Some(Body::RunStarted(_)) = event.body {
            self.open_runs.insert(event.run_id.clone(), 0);
        } else if event.ends_run() {
            self.held_bytes -= self.open_runs.remove(&event.run_id).unwrap_or(0);
            self.is_over = self.watch.run_id.is_some();
        } else if let Some(of_run) = self.open_runs.get_mut(&event.run_id).filter(|_| !self.format.stateless)
        {
            let added_bytes = held_bytes(event);
            (*of_run, self.held_bytes) = (*of_run + added_bytes, self.held_bytes + added_bytes);
        }

        self.view.push(event, &mut frames);
        frames
    }
}
