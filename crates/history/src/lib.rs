//! The one fold from events to what a session holds: its summary, its messages, its runs, its queue and its rewinds.
//!
//! Everything here is pure. Events arrive in order, with their large payloads resolved and their files as references.
//! Nothing is validated again, and nothing panics: an event that makes no sense where it stands changes nothing.
//!
//! [`History`] is the fold. [`Transcript`] adds how each run ended, and [`OpenItems`] keeps only what is open.

mod discard;
mod ending;
mod entries;
mod fold;
mod open_items;
pub mod pairing;
mod rewind;
mod run;
mod summary;
mod title;
mod transcript;

pub use discard::is_discardable;
pub use ending::error_text;
pub use entries::{Changes, is_placeholder};
pub use fold::{History, held_bytes};
pub use open_items::OpenItems;
pub use rewind::{RewindFilter, mark_rewound};
pub use title::as_title;
pub use transcript::{RunSummary, Transcript};
