//! The read models. Only the projector uses them, and it can make them again from the log.

mod digest;
pub(crate) mod facets;
mod feedback;
mod messages;
mod projection;
mod rebuild;
mod rewinds;
mod search;
mod summaries;

pub use digest::Digest;
pub use projection::{MessageRow, Projection};
pub use rebuild::Rebuild;
pub use search::{Candidate, MessagePosition};
pub use summaries::SessionPosition;
