//! Files that were imported apart from their related files. They must stay apart, or they would be stored twice.
//!
//! A sub-agent that is read alone is a run of its own, and actions that are read without their `session.json` are
//! a session of their own. Only the server knows whether that has happened.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use turnlog_sources::{Output, Reader};

use super::lines::InputLines;

/// A file that begins no run within this many lines is taken to have none.
const OPENING_LINES: usize = 200;

/// Clones share the set.
#[derive(Clone, Default)]
pub struct Loners(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Loners {
    /// Returns whether the path was new to the set.
    pub fn add(&self, path: &Path) -> bool {
        self.0.lock().is_ok_and(|mut paths| paths.insert(path.to_owned()))
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.lock().is_ok_and(|paths| paths.contains(path))
    }
}

/// The ids of the session and of the first run that a file gives when it is imported alone.
pub fn place_alone(path: &Path) -> Option<(Arc<str>, String)> {
    let (mut lines, mut reader) = (InputLines::new(path, true), Reader::new(None).ok()?);
    lines.refresh().ok()?;

    for _ in 0..OPENING_LINES {
        for output in reader.push(&lines.next().ok()??.bytes).ok()? {
            if let Output::Event { session_id, event, .. } = output
                && !event.run_id.is_empty()
            {
                return Some((session_id, event.run_id));
            }
        }
    }
    None
}
