//! The log turned into the shapes that clients, people and models read.
//!
//! Everything here is a pure function of a session's events. They arrive in order, with their seq and commit
//! time set and their large payloads resolved. Nothing is validated again, and nothing panics: an event that
//! makes no sense where it stands changes nothing.
//!
//! [`format()`] finds a view by its name, and [`live`] serves one to a reader who follows it.

mod a2ui;
mod ag_ui;
mod ai_sdk;
mod chat_history;
mod checkpoints;
mod events;
mod format;
mod front_end;
mod hindsight;
mod items;
mod ksadk;
pub mod live;
mod markdown;
mod messages;
mod model;
mod parsing;
pub mod recording;
mod registry;
mod surface;
mod training;
mod value;
mod view;
mod watch;

pub use checkpoints::{Checkpoint, Obstacle, checkpoints};
pub use format::Format;
pub use parsing::Parsing;
pub use registry::{FORMATS, format};
pub use view::View;
