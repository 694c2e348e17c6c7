//! The read models. Only the projector uses them, and it can make them again from the log.

mod digest;
mod facets;
mod messages;
mod projection;
mod rebuild;
mod rewinds;
mod search;
mod summaries;
mod tenant_usage;
mod usage;

pub use digest::Digest;
pub use projection::{MessageRow, Projection};
pub use rebuild::Rebuild;
pub use search::{Candidate, MessagePosition};
pub use summaries::SessionPosition;
pub use usage::{UsageKey, UsageRow};
