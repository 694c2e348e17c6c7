//! What each source must provide.

use turnlog_core::Fault;

use crate::sink::Sink;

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
