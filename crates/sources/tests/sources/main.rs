//! Every source against recordings of the real program, through the real rules and the real history.
#![allow(clippy::unwrap_used, clippy::panic, reason = "these are tests, and so are their helpers")]

mod ag_ui;
mod claude_code;
mod codex;
mod harness;
mod histories;
mod input;
mod ksadk;
mod opencode;
mod opencode_cases;
mod opencode_follower;
mod promises;
mod script;
mod tokens;
mod unknown;
