//! The read models. Only the projector uses them, and it can make them again from the log.

mod activity;
mod batch;
mod cursors;
mod digest;
pub(crate) mod facets;
mod feedback;
mod index;
mod messages;
mod projection;
mod rebuild;
mod rewinds;
mod run_search;
mod search;
mod statistics;
mod summaries;

pub use activity::{RunSummary, Step};
pub use cursors::Cursor;
pub use digest::Digest;
pub use index::Unindexed;
pub use projection::{MessageRow, Projection};
pub use rebuild::Rebuild;
pub use run_search::RunPosition;
pub use search::{Candidate, MessagePosition, Search};
pub use statistics::StatisticKey;
pub use summaries::SessionPosition;
