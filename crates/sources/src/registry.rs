//! The one list of sources.

use turnlog_core::{Fault, Reason};

use crate::adapter::Adapter;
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
