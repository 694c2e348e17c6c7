//! The sources, and what each must provide.

use turnlog_core::{Fault, Reason};

use crate::sink::Sink;
use crate::{ag_ui, claude_code, codex, ksadk, opencode, recording, turnlog};

/// All sources, in the order in which they are offered an input.
pub const SOURCES: &[Source] = &[
    Source { name: "turnlog", recognise: turnlog::recognise },
    Source { name: "ksadk", recognise: ksadk::recognise },
    Source { name: "opencode", recognise: opencode::recognise },
    Source { name: "claude-code", recognise: claude_code::recognise },
    Source { name: "codex", recognise: codex::recognise },
    Source { name: "ag-ui", recognise: ag_ui::recognise },
    Source { name: "recording", recognise: recording::recognise },
];

/// A program whose output can be imported.
pub struct Source {
    pub name: &'static str,
    /// Gives the adapter for an input that has this record, if the record is plainly this source's.
    pub recognise: fn(record: &str) -> Option<Box<dyn Adapter>>,
}

/// Turns the records of one input into events.
pub trait Adapter: Send {
    /// Inputs share a dialect when they give the same events under the same ids.
    fn dialect(&self) -> &'static str;

    /// Reads one record. After a fault, the next is read as if this one had not been there, but for what could
    /// be salvaged of the ids that it needs.
    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault>;

    /// The kind of a record that could not be read, if it is none that this source reads. Such a record owes
    /// nobody a shape, so it is counted and is no problem.
    fn unknown_kind(&self, record: &str) -> Option<String>;

    /// See [`crate::Reader::lacks_run_names`].
    fn lacks_run_names(&self) -> bool {
        false
    }
}

/// The names of all sources.
pub fn names() -> impl Iterator<Item = &'static str> {
    SOURCES.iter().map(|source| source.name)
}

pub fn named(name: &str) -> Result<&'static Source, Fault> {
    let unknown = || format!("there is no source {name:?}; the sources are {}", listed());
    SOURCES.iter().find(|source| source.name == name).ok_or_else(|| Reason::UnknownSource.because(unknown()))
}

/// The names, for a message.
pub fn listed() -> String {
    names().collect::<Vec<_>>().join(", ")
}
