//! The one list of formats, and what each of them promises.

use std::sync::LazyLock;

use turnlog_core::{Fault, Reason};
use turnlog_model::providers::Provider;
use turnlog_proto::v1::{Event, Session};

use crate::live::{Bracket, Watch};

/// Every format. The table in the docs, the golden files and the leak test follow from this list.
pub static FORMATS: LazyLock<Vec<&Format>> = LazyLock::new(|| {
    let of_session = [&crate::events::FORMAT, &crate::messages::FORMAT, &crate::markdown::FORMAT];
    let of_clients = [
        &crate::ag_ui::FORMAT,
        &crate::ai_sdk::FORMAT,
        &crate::a2ui::FORMAT,
        &crate::checkpoints::FORMAT,
        &crate::ksadk::v1::FORMAT,
        &crate::ksadk::studio::FORMAT,
        &crate::ksadk::messages::FORMAT,
        &crate::ksadk::actions::FORMAT,
        &crate::recording::FORMAT,
    ];
    of_session.into_iter().chain(&*crate::model::FORMATS).chain(of_clients).collect()
});

pub(crate) const JSON: &str = "application/json";
pub(crate) const JSON_LINES: &str = "application/x-ndjson";

/// A shape in which a session can be read.
#[derive(Debug)]
pub struct Format {
    /// The name that callers ask for.
    pub name: &'static str,
    /// Grows when a promised field changes its meaning or goes away.
    pub version: u32,
    /// What it is, in a line.
    pub summary: &'static str,
    /// The media type of an export.
    pub media_type: &'static str,
    /// Each frame is one line, and comes as soon as its event does, so it can be served as SSE.
    pub live: bool,
    /// It may start at any cursor, with no replay of the events before.
    pub stateless: bool,
    /// It wants the bytes of artifacts, so the caller sets `Artifact.content` in place of each `blob_id`.
    pub inline_artifacts: bool,
    /// The JSON fields that readers can rely on, as dotted paths that pass through lists.
    pub promises: &'static [&'static str],
    pub(crate) writer: Writer,
}

/// What makes a format's frames.
#[derive(Debug)]
pub(crate) enum Writer {
    View(fn(session_id: &str) -> Box<dyn View>),
    Model(&'static Provider),
}

impl Format {
    /// A view of a session, to be given its events in order.
    pub fn start(&self, session_id: &str) -> Box<dyn View> {
        match self.writer {
            Writer::View(new_view) => new_view(session_id),
            Writer::Model(provider) => crate::model::view(provider),
        }
    }

    /// The provider whose history this is, if any. A server writes that from the model's context, with no view.
    pub fn provider(&self) -> Option<&'static Provider> {
        if let Writer::Model(provider) = self.writer { Some(provider) } else { None }
    }

    /// The export of a log that is already in memory.
    pub fn export<'a>(&self, session_id: &str, events: impl IntoIterator<Item = &'a Event>) -> String {
        let mut view = self.start(session_id);
        let mut frames = Vec::new();
        events.into_iter().for_each(|event| view.push(event, &mut frames));
        view.finish(&mut frames);

        frames.iter().flat_map(|frame| [frame, "\n"]).collect()
    }
}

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

/// The format with this name.
pub fn format(name: &str) -> Result<&'static Format, Fault> {
    FORMATS.iter().copied().find(|format| format.name == name).ok_or_else(|| {
        let known: Vec<&str> = FORMATS.iter().map(|format| format.name).collect();
        // The list comes first, because a status cuts a long message short.
        Reason::UnknownFormat.because(format!("the formats are {}; there is no {name:?}", known.join(", ")))
    })
}
