//! The bytes of a model request, as a function of the log.
//!
//! The runner stores a [`Recipe`] with each request, and makes the request from it. A reader does the same
//! later, and so sees what was sent although no copy was kept. [`task`] reads the verdict that a prompt has asked
//! for. Nothing here does I/O.

mod body;
pub mod mask;
mod recipe;
pub mod task;

pub use body::{Body, Format, Options, Request};
pub use recipe::{Edits, Preamble, Recipe, Summary};
pub use turnlog_redact::Redactor;

/// Why no request can be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No format has that name.
    #[error("there is no provider named {0:?}")]
    UnknownProvider(String),
    /// The options would change what is asked.
    #[error("model_options may not set `{0}`")]
    ReservedField(String),
    /// The history is not in the provider's format.
    #[error("the history cannot be written: {0}")]
    History(#[from] serde_json::Error),
}
