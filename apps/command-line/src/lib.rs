//! What every command shares: which server it talks to, how it prints, and how it asks a person.

mod call_preview;
pub mod connection;
pub mod consent;
pub mod display;
pub mod filter;
pub mod output;
pub mod run_filter;
pub mod shutdown;
mod terminal;

pub use terminal::{Permission, Terminal};
