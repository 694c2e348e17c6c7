//! The log turned into the shapes that clients, people and models read.
//!
//! Everything here is a pure function of a session's events. They arrive in order, with their seq and commit
//! time set and their large payloads resolved. Nothing is validated again, and nothing panics: an event that
//! makes no sense where it stands changes nothing.
//!
//! [`History`] is the one fold from events to messages, [`model`] makes the next model request from it, and
//! [`format()`] finds a view by its name. [`live`] serves a view to a reader who follows it.

mod a2ui;
mod ag_ui;
mod ai_sdk;
mod checkpoints;
mod events;
mod front_end;
mod hindsight;
mod history;
mod items;
mod ksadk;
pub mod live;
mod markdown;
mod messages;
pub mod model;
mod printable;
pub mod recording;
mod registry;
pub mod screen;
mod transcript;
mod value;
mod waiting;

pub use checkpoints::{Checkpoint, Obstacle, checkpoints};
pub use history::{Changes, History, is_discardable};
pub use printable::{printable, split_unfinished};
pub use registry::{FORMATS, Format, View, format};
