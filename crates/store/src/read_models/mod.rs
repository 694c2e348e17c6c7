//! The read models. Only the projector uses them, and it can make them again from the log.

mod messages;
mod projection;
mod summaries;

pub use projection::{MessageRow, Projection};
pub use summaries::SessionPosition;
