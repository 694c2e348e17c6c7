//! opencode: its event bus, `opencode run --format json`, and `opencode export`.
//!
//! All three carry the same parts, and each part is an item. The bus and the export also have messages, which
//! [`sessions::Sessions`] sorts: a user message and the assistant messages that name it as their parent are a
//! run, and a child session is a scope of the run whose `task` call began it.

mod bus;
mod command;
mod export;
mod flat;
mod follower;
mod interaction;
mod part;
mod session;
mod sessions;
mod turn;
mod wire;

pub use follower::{OpencodeFollower, OpencodeSnapshot};

use crate::adapter::Adapter;

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    bus::recognise(record).or_else(|| command::recognise(record)).or_else(|| export::recognise(record))
}
