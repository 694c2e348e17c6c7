//! Foreign agent streams turned into events. There is no I/O or clock here.
//!
//! A [`Reader`] decodes bytes, cuts them into JSON records, and hands each to the adapter of the source
//! that recognises them. Every adapter keeps three promises, which make an import safe to repeat:
//!
//! - Its output for a prefix of the input is a prefix of its output for the whole.
//! - Ids come from native ids and position, and one id always has the same content, time aside.
//! - It forgets finished turns, so its memory does not grow with the input.

mod adapter;
mod ag_ui;
mod claude_code;
mod codex;
mod content;
mod fit;
mod frame;
mod ksadk;
mod opencode;
mod reader;
mod record;
mod recording;
mod registry;
mod run;
mod sink;
mod trail;
mod turnlog;
mod unread;
mod usage;

pub use adapter::Edition;
pub use opencode::{OpencodeFollower, OpencodeSnapshot};
pub use reader::Reader;
pub use registry::names;
pub use run::RunNames;
pub use sink::Output;
