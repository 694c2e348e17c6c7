//! What each source must provide.

use turnlog_core::Fault;

use crate::sink::Sink;

/// The last change to the events that an adapter gives for the same input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edition {
    /// The [`turnlog_core::IMPORT_EDITION`] that made the change.
    pub number: u32,
    /// Runs may have begun at other rows before. An input has the whole of its session, in the order of time.
    pub moves_runs: bool,
}

/// Turns the records of one input into events.
pub trait Adapter: Send {
    /// Inputs share a dialect when they give the same events under the same ids.
    fn dialect(&self) -> &'static str;

    /// Reads one record. After a fault, the next is read as if this one had not been there, but for what could
    /// be salvaged of the ids that it needs.
    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault>;

    /// The kind of a record that could not be read, if it is none that this source reads. Such a record may
    /// have any shape, so it is counted as skipped and is not reported as a problem.
    fn unknown_kind(&self, record: &str) -> Option<String>;

    /// Writes what could not be written until every record had been read.
    fn finish(&mut self, _sink: &mut Sink) {}

    /// See [`crate::Reader::edition`].
    fn edition(&self) -> Edition {
        Edition::default()
    }

    /// See [`crate::Reader::lacks_run_names`].
    fn lacks_run_names(&self) -> bool {
        false
    }
}
